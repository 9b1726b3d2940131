// The orders in which a function's kernels and groups can run.

#ifndef TBE_ANALYSIS_LAUNCHORDER_H
#define TBE_ANALYSIS_LAUNCHORDER_H

#include "mlir/IR/Operation.h"

namespace tbe {

/// The operations of a function's body that are launched.
using LaunchOrder = std::vector<mlir::Operation *>;

/// As close to the order of `block` as operands and tokens allow, which the
/// function itself need not respect. Emits an error for a cycle.
mlir::FailureOr<LaunchOrder> dependenceOrder(mlir::Block &block);

/// That order, and then others that may keep fewer bytes live.
mlir::FailureOr<std::vector<LaunchOrder>> candidateOrders(mlir::Block &block);

} // namespace tbe

#endif // TBE_ANALYSIS_LAUNCHORDER_H
