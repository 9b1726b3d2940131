// Places every tensor of a function in memory. See docs/memory.md.

#ifndef TBE_ANALYSIS_MEMORYPLAN_H
#define TBE_ANALYSIS_MEMORYPLAN_H

#include "tbe/Dialect/IR/TbeOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tbe {

/// The room that a tensor takes in a shared buffer: CANN's spare block, rounded
/// up to its alignment of 512 bytes.
inline int64_t slotSize(mlir::Value tensor) {
  return static_cast<int64_t>(
      llvm::alignTo(reservedSize(storageBytes(tensor)), 512));
}

/// The returned values that no kernel can write straight into the caller's
/// buffer: inputs, constants, and tensors that are already returned.
llvm::SmallVector<mlir::OpOperand *>
findResultsToCopy(mlir::func::FuncOp function);

struct MemoryPlan {
  /// For each result of a kernel, a group, or a member of a group.
  llvm::DenseMap<mlir::Value, SlotAttr> slots;
  int64_t arenaBytes = 0;
  /// The most arena bytes that are live at once, in this order of launches.
  int64_t lowerBound = 0;
};

/// Changes nothing. The function must pass `verifyPlannedGraph`, and have no
/// results to copy.
MemoryPlan planMemory(mlir::func::FuncOp function);

} // namespace tbe

#endif // TBE_ANALYSIS_MEMORYPLAN_H
