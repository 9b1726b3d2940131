// Chooses the forms in which values pass between the segments of a program. See
// docs/control-flow.md.

#ifndef TBE_LIB_TRANSFORMS_ENTRYPOINTS_CROSSINGFORMS_H
#define TBE_LIB_TRANSFORMS_ENTRYPOINTS_CROSSINGFORMS_H

#include "Analysis/Formats/Boundary.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tbe {

struct SegmentPlan {
  mlir::func::FuncOp function;
  FormatPlan plan;
};

using SegmentPlanner = llvm::function_ref<mlir::FailureOr<FormatPlan>(
    mlir::func::FuncOp, const Boundary &)>;

/// Plans that agree on each value, for the segments of a program that has
/// `Crossings`. It may add segments, which convert before and after a loop.
mlir::FailureOr<std::vector<SegmentPlan>>
planSegments(mlir::func::FuncOp program, const Target &target,
             SegmentPlanner planner);

} // namespace tbe

#endif // TBE_LIB_TRANSFORMS_ENTRYPOINTS_CROSSINGFORMS_H
