// Matches operators against the chains that a chip fuses.

#ifndef TBE_LIB_ANALYSIS_FUSION_FUSIONPATTERNS_H
#define TBE_LIB_ANALYSIS_FUSION_FUSIONPATTERNS_H

#include "tbe/Dialect/IR/TbeOps.h"

namespace tbe {

/// CANN's limits for automatic fusion.
inline constexpr size_t kMostMembers = 29, kMostUsers = 6;

/// The GE operator of a kernel, or the one that it would have by default.
llvm::StringRef operatorOf(mlir::Operation *op);

inline bool isElementwise(mlir::Operation *op) {
  return llvm::cast<KernelOpInterface>(op).isElementwise();
}

struct ChainMatch {
  const FusionRule *rule;
  /// The one that each member takes.
  llvm::SmallVector<const FusionStep *> steps;
};

/// The first rule whose steps `members` take in order.
std::optional<ChainMatch> matchChain(llvm::ArrayRef<mlir::Operation *> members,
                                     const Target &target);

/// How many of `members`, from the first on, the start of some rule can take.
size_t longestPrefix(llvm::ArrayRef<mlir::Operation *> members,
                     const Target &target);

} // namespace tbe

#endif // TBE_LIB_ANALYSIS_FUSION_FUSIONPATTERNS_H
