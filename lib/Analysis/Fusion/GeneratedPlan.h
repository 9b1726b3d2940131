// Decides which operators run as a kernel of ours. See docs/kernels.md.

#ifndef TBE_LIB_ANALYSIS_FUSION_GENERATEDPLAN_H
#define TBE_LIB_ANALYSIS_FUSION_GENERATEDPLAN_H

#include "tbe/Analysis/FusionChecker.h"
#include "tbe/Analysis/FusionPlan.h"

namespace tbe {

/// Joins vector operators, and the groups of them that `block` has. It changes
/// nothing. There is a refusal for each two of them that it leaves apart.
mlir::FailureOr<FusionPlan> planGeneratedKernels(mlir::Block &block,
                                                 const Target &target);

/// Why `group`, of the rule "AscendC", cannot be generated.
std::optional<Violation> checkGenerated(FusedOp group, const Chip &chip);

} // namespace tbe

#endif // TBE_LIB_ANALYSIS_FUSION_GENERATEDPLAN_H
