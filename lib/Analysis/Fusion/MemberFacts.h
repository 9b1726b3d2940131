// What the fusion rules ask of an operator each time that its group grows.

#ifndef TBE_LIB_ANALYSIS_FUSION_MEMBERFACTS_H
#define TBE_LIB_ANALYSIS_FUSION_MEMBERFACTS_H

#include "tbe/Dialect/IR/TbeOps.h"

namespace tbe {

struct MemberFacts {
  /// Most rules concern only groups in which some member has a certain trait.
  enum Trait : uint16_t {
    Unranked = 1 << 0,
    UnknownSizes = 1 << 1,
    Dynamic = 1 << 2,
    NotElementwise = 1 << 3,
    /// Its result is not of the type of every operand.
    ChangesType = 1 << 4,
    ReadsView = 1 << 5,
    Atomic = 1 << 6,
    OnStream = 1 << 7,
    /// Its engine or its layouts break a rule in any group.
    Unfit = 1 << 8,
  };

  /// Without `Unfit`, which is for the rules to say.
  static MemberFacts of(mlir::Operation *op);

  unsigned traits = 0;
  /// Of one element of each operand and result.
  int64_t elementBytes = 0;
  /// One for each operand, as `producerOf` gives it.
  llvm::SmallVector<mlir::Operation *, 2> producers;
  /// Each once, through views and out of its group.
  llvm::SmallVector<mlir::Operation *, 2> readers;
};

} // namespace tbe

#endif // TBE_LIB_ANALYSIS_FUSION_MEMBERFACTS_H
