// A launch names the origin axes of a reduction, and a request those of its
// storage: GE rewrites them before the op compiler sees them.

#ifndef TBE_LIB_TRANSLATE_JSON_REDUCEDAXES_H
#define TBE_LIB_TRANSLATE_JSON_REDUCEDAXES_H

#include "tbe/Dialect/IR/TbeOps.h"

namespace tbe::op_json {

/// The attributes of `launch`, with any reduced axes as they are stored.
llvm::SmallVector<CallAttribute> storageAttributes(LaunchOp launch);

/// The inverse, for an operator `type` on `inputs`.
void restoreOriginAxes(llvm::StringRef type, llvm::ArrayRef<LaunchParam> inputs,
                       llvm::MutableArrayRef<CallAttribute> attributes);

} // namespace tbe::op_json

#endif // TBE_LIB_TRANSLATE_JSON_REDUCEDAXES_H
