// Decides which operators run as one kernel. See docs/fusion.md.

#ifndef TBE_ANALYSIS_FUSIONPLAN_H
#define TBE_ANALYSIS_FUSIONPLAN_H

#include "tbe/Dialect/IR/TbeOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tbe {

/// Only the last member's result is used outside, so no group makes a cycle.
struct FusionGroup {
  /// CANN's name for this kind of fusion.
  llvm::StringRef rule;
  /// In the order of the function.
  llvm::SmallVector<mlir::Operation *> members;
};

/// Why a producer and its consumer stay separate kernels.
struct Refusal {
  mlir::Location producer;
  mlir::Location consumer;
  llvm::StringRef rule;
  std::string reason;
};

struct FusionPlan {
  std::vector<FusionGroup> groups;
  std::vector<Refusal> refusals;
};

/// Changes nothing, and leaves alone operators that have no kernel yet.
FusionPlan planFusion(mlir::func::FuncOp function, const Target &target);

} // namespace tbe

#endif // TBE_ANALYSIS_FUSIONPLAN_H
