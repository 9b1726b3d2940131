// Rewrites a function as its plan of formats says.

#ifndef TBE_LIB_TRANSFORMS_APPLYFORMATS_H
#define TBE_LIB_TRANSFORMS_APPLYFORMATS_H

#include "tbe/Transforms/Passes.h"

namespace tbe {

/// Sets the kernels and types, and adds the conversions.
llvm::LogicalResult applyFormats(mlir::func::FuncOp function, FormatPlan &plan);

/// The same for the plan that stands, whose reasons go to remarks and to
/// `decisions`, if there are any.
llvm::LogicalResult carryOutFormats(mlir::func::FuncOp function,
                                    FormatPlan &plan, const Target &target,
                                    PrecisionMode mode, Decisions *decisions);

} // namespace tbe

#endif // TBE_LIB_TRANSFORMS_APPLYFORMATS_H
