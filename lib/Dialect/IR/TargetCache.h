// The operators that a context has registered, and its targets, so that each
// pass need not read their files again.

#ifndef TBE_LIB_DIALECT_IR_TARGETCACHE_H
#define TBE_LIB_DIALECT_IR_TARGETCACHE_H

#include "tbe/Dialect/IR/TbeOps.h"

#include <mutex>

struct tbe::TbeDialect::Targets {
  std::mutex mutex;
  Repertoire registered;
  llvm::StringMap<FusionPattern> patterns;
  llvm::DenseMap<TargetAttr, std::optional<Target>> loaded;
};

#endif // TBE_LIB_DIALECT_IR_TARGETCACHE_H
