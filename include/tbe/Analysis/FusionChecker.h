// Whether a chip can run a set of operators as one kernel. See docs/fusion.md.

#ifndef TBE_ANALYSIS_FUSIONCHECKER_H
#define TBE_ANALYSIS_FUSIONCHECKER_H

#include "tbe/Analysis/Breach.h"
#include "tbe/Dialect/IR/TbeOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tbe {

class KernelGraph;
struct MemberFacts;

struct Violation {
  mlir::Operation *op;
  Breach rule;
  std::string reason;
};

struct FusionVerdict {
  /// CANN's name for the fusion that the operators match, if any.
  llvm::StringRef pattern;
  llvm::SmallVector<Violation, 1> violations;

  bool isLegal() const { return violations.empty(); }
};

class FusionChecker {
public:
  /// Counts the groups that `block` has, which must not change while this
  /// lives. Emits an error if its tokens make a cycle.
  static mlir::FailureOr<FusionChecker> create(mlir::Block &block,
                                               const Target &target);
  static mlir::FailureOr<FusionChecker> create(mlir::func::FuncOp function,
                                               const Target &target) {
    return create(function.front(), target);
  }
  FusionChecker(FusionChecker &&) noexcept;
  ~FusionChecker();

  /// Every rule that `members` break. Views among them are ignored. If `quick`,
  /// it stops at the first, and assumes a cycle where a long search would be
  /// needed to rule one out.
  FusionVerdict check(llvm::ArrayRef<mlir::Operation *> members,
                      bool quick = false) const;

  /// The same for a group of the function, which may have L1 fusion.
  llvm::SmallVector<Violation, 1> check(FusedOp group) const;

  /// Makes later checks count `members` as one kernel, unless they make a
  /// cycle.
  void commit(llvm::ArrayRef<mlir::Operation *> members);

  /// The operators that are one kernel with `op` so far, in order.
  llvm::ArrayRef<mlir::Operation *> groupOf(mlir::Operation *op) const;

private:
  FusionChecker(std::unique_ptr<KernelGraph> built, Target chip);

  std::unique_ptr<KernelGraph> graph;
  Target target;
  std::vector<MemberFacts> facts;
};

/// The rules that a group with L1 fusion breaks as a whole, before it has
/// slices.
llvm::SmallVector<Violation, 1> checkL1Group(FusedOp group, const Chip &chip);

/// The rules that the `slices` of a launch break: its windows, halos and use of
/// L1.
llvm::SmallVector<Violation> checkSlices(LaunchOp group, const Chip &chip);

} // namespace tbe

#endif // TBE_ANALYSIS_FUSIONCHECKER_H
