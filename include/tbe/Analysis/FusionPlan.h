// Decides which operators run as one kernel. See docs/fusion.md.

#ifndef TBE_ANALYSIS_FUSIONPLAN_H
#define TBE_ANALYSIS_FUSIONPLAN_H

#include "tbe/Analysis/Breach.h"
#include "tbe/Dialect/IR/TbeOps.h"

namespace tbe {

struct FusionGroup {
  /// CANN's name for this kind of fusion.
  llvm::StringRef rule;
  /// In the order of the function.
  llvm::SmallVector<mlir::Operation *> members;
  /// As tbe.fused has them.
  std::optional<L1Fusion> l1;
  std::optional<int64_t> rows;
};

/// Why a producer and its consumer stay separate kernels.
struct Refusal {
  mlir::Location producer;
  mlir::Location consumer;
  Breach rule;
  std::string reason;
};

struct FusionPlan {
  std::vector<FusionGroup> groups;
  std::vector<Refusal> refusals;
};

/// Both change nothing, and need a function that passes `verifyPlannedGraph`.
/// This one leaves alone the groups that it has, and gives refusals only if it
/// is to `explain`.
mlir::FailureOr<FusionPlan> planFusion(mlir::Block &block, const Target &target,
                                       bool explain = true);

/// Joins kernels, groups among them, whose tensors can stay in L1.
mlir::FailureOr<FusionPlan> planL1Fusion(mlir::Block &block,
                                         const Target &target);

} // namespace tbe

#endif // TBE_ANALYSIS_FUSIONPLAN_H
