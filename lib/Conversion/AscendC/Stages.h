// The stages from a group of operators to its source. See docs/kernels.md.

#ifndef TBE_LIB_CONVERSION_ASCENDC_STAGES_H
#define TBE_LIB_CONVERSION_ASCENDC_STAGES_H

#include "AscendCOps.h"
#include "Backend/AscendC/KernelPlan.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tbe::ascendc {

/// The loops, copies and calls of `plan`, at the steps that it has now.
mlir::OwningOpRef<mlir::func::FuncOp> buildKernel(const Group &group,
                                                  const KernelPlan &plan,
                                                  const VectorUnit &unit,
                                                  llvm::StringRef name);

int64_t bytesOf(mlir::Value tile);

/// Where each tile of a kernel lies.
struct BufferPlan {
  /// Empty if more loaded tiles are live than there are queues.
  static std::optional<BufferPlan> of(mlir::func::FuncOp kernel,
                                      const VectorUnit &unit);
  /// Of the Unified Buffer.
  int64_t bytes() const;

  struct Queues {
    /// Of one buffer of each.
    llvm::SmallVector<int64_t, 4> bytes;
    llvm::DenseMap<mlir::Value, size_t> ofTile;
  } inputs, outputs;
  /// Of every other tile, among the intermediates.
  llvm::DenseMap<mlir::Value, int64_t> offsets;
  int64_t workBytes = 0;
  /// The op in its own block that is the last to use each tile.
  llvm::DenseMap<mlir::Value, mlir::Operation *> lastUses;
};

/// Also adds the waits between the pipes.
void assignBuffers(mlir::func::FuncOp kernel, const BufferPlan &plan);

/// Builds an emitc.file before `kernel`, whose buffers are assigned.
mlir::FailureOr<mlir::Operation *> convertToEmitC(mlir::func::FuncOp kernel,
                                                  const VectorUnit &unit);
mlir::FailureOr<std::string> printSource(mlir::Operation *file);

/// The definitions of these helpers for `unit`, after those that they call.
std::string defineHelpers(llvm::ArrayRef<llvm::StringRef> names,
                          const VectorUnit &unit);

} // namespace tbe::ascendc

#endif // TBE_LIB_CONVERSION_ASCENDC_STAGES_H
