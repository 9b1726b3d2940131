// Keeps each pass from reading a target's files again.

#ifndef TBE_LIB_DIALECT_IR_TARGETCACHE_H
#define TBE_LIB_DIALECT_IR_TARGETCACHE_H

#include "tbe/Dialect/IR/TbeOps.h"

#include <mutex>

struct tbe::TbeDialect::Targets {
  std::mutex mutex;
  llvm::DenseMap<TargetAttr, std::optional<Target>> loaded;
};

#endif // TBE_LIB_DIALECT_IR_TARGETCACHE_H
