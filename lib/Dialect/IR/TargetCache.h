// What a context has registered, and its targets, so that each
// pass need not read their files again.

#ifndef TBE_LIB_DIALECT_IR_TARGETCACHE_H
#define TBE_LIB_DIALECT_IR_TARGETCACHE_H

#include "tbe/Dialect/IR/TbeOps.h"

#include <mutex>

namespace tbe {
class Backend;
} // namespace tbe

struct tbe::TbeDialect::Targets {
  /// What a store cannot say of a registered operator.
  struct Traits {
    FusionPattern pattern;
    Padding padding;
  };

  std::mutex mutex;
  Repertoire registered;
  std::vector<std::shared_ptr<const Backend>> backends;
  llvm::StringMap<Traits> traits;
  llvm::DenseMap<TargetAttr, std::optional<Target>> loaded;
};

#endif // TBE_LIB_DIALECT_IR_TARGETCACHE_H
