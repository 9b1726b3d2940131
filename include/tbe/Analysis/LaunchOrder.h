// The orders in which a function's kernels and groups can run.

#ifndef TBE_ANALYSIS_LAUNCHORDER_H
#define TBE_ANALYSIS_LAUNCHORDER_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tbe {

/// The operations of a function's body that are launched.
using LaunchOrder = std::vector<mlir::Operation *>;

/// As close to the order of `function` as operands and tokens allow, which the
/// function itself need not respect. Emits an error for a cycle.
mlir::FailureOr<LaunchOrder> dependenceOrder(mlir::func::FuncOp function);

/// That order, and then others that may keep fewer bytes live.
mlir::FailureOr<std::vector<LaunchOrder>>
candidateOrders(mlir::func::FuncOp function);

} // namespace tbe

#endif // TBE_ANALYSIS_LAUNCHORDER_H
