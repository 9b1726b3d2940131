// Places every tensor of a function in memory. See docs/memory.md.

#ifndef TBE_ANALYSIS_MEMORYPLAN_H
#define TBE_ANALYSIS_MEMORYPLAN_H

#include "tbe/Dialect/IR/TbeOps.h"

#include "tbe/Analysis/LaunchOrder.h"

namespace tbe {

/// Where the room for `bytes` at `offset` of a shared buffer ends: after CANN's
/// spare block, at its alignment of 512 bytes.
inline int64_t slotEnd(int64_t offset, int64_t bytes) {
  return static_cast<int64_t>(llvm::alignTo(offset + reservedSize(bytes), 512));
}

/// The operands that an op would overwrite in place, although they are not its
/// own to lose.
llvm::SmallVector<mlir::OpOperand *> findOperandsToCopy(mlir::Block &block);

/// The returned values that no kernel can write straight into the caller's
/// buffer: inputs, constants, parts, and tensors that are already returned. The
/// same for a state that is not updated in place.
llvm::SmallVector<mlir::OpOperand *> findResultsToCopy(mlir::Block &block);

struct MemoryPlan {
  LaunchOrder order;
  /// For each result of a kernel, a group, or a member of a group.
  llvm::DenseMap<mlir::Value, SlotAttr> slots;
  int64_t arenaBytes = 0;
  /// The most arena bytes that are live at once, in this order of launches.
  int64_t lowerBound = 0;
};

/// Changes nothing. The function must pass `verifyPlannedGraph`, and have no
/// operands or results to copy.
mlir::FailureOr<MemoryPlan> planMemory(mlir::Block &block);

/// Replays the `tbe.slots` of such a function, and emits an error if a tensor
/// is overwritten while it is live. It shares no code with the planner.
llvm::LogicalResult verifyMemoryPlan(mlir::Block &block);

/// The slot that holds the bytes of `value`. Null for an input, a constant, or
/// a state that is only read.
SlotAttr slotOf(mlir::Value value);

/// Whether the operands of `op` already lie where its result has them.
bool isJoinedInPlace(KernelOpInterface op);

} // namespace tbe

#endif // TBE_ANALYSIS_MEMORYPLAN_H
