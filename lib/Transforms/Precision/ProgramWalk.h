// Follows a program while compiling, as the runtime would.

#ifndef TBE_LIB_TRANSFORMS_PRECISION_PROGRAMWALK_H
#define TBE_LIB_TRANSFORMS_PRECISION_PROGRAMWALK_H

#include "tbe/Layout/Array.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tbe {

using Arrays = std::vector<Array>;
using SegmentRunner =
    llvm::function_ref<mlir::FailureOr<Arrays>(mlir::func::FuncOp, Arrays)>;

/// The outputs of a program that has `Crossings`. Emits an error if `inputs` do
/// not fit it, or if a run would fail on them.
mlir::FailureOr<Arrays> walkProgram(mlir::func::FuncOp program,
                                    const Arrays &inputs, SegmentRunner runner);

} // namespace tbe

#endif // TBE_LIB_TRANSFORMS_PRECISION_PROGRAMWALK_H
