// The integers from which a decoder makes its masks.

#ifndef TBE_LIB_TRANSFORMS_ENTRYPOINTS_INDEXARITHMETIC_H
#define TBE_LIB_TRANSFORMS_ENTRYPOINTS_INDEXARITHMETIC_H

#include "tbe/Target/Target.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tbe {

/// Drops the steps that change nothing, and computes in int32 what fits it and
/// would need the AI CPU in int64. No position exceeds `cacheLength`.
void simplifyIndexArithmetic(mlir::func::FuncOp function, const Target &target,
                             int64_t cacheLength);

} // namespace tbe

#endif // TBE_LIB_TRANSFORMS_ENTRYPOINTS_INDEXARITHMETIC_H
