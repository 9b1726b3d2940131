// How a group of operators runs as one kernel of ours. See docs/kernels.md.

#ifndef TBE_LIB_BACKEND_ASCENDC_KERNELPLAN_H
#define TBE_LIB_BACKEND_ASCENDC_KERNELPLAN_H

#include "Arithmetic.h"
#include "Dialect/IR/KernelSource.h"
#include "Target/VectorUnit.h"

namespace tbe::ascendc {

/// Whether `op` is of a kind that a generated kernel can have.
bool isVectorOp(mlir::Operation *op);
/// Such as "Sigmoid" or "softmax".
llvm::StringRef labelOf(mlir::Operation *op);
/// For a result of a tbe.fused, what it yields.
mlir::Value innerValueOf(mlir::Value value);

/// The operators of a kernel, and its arguments.
struct Group {
  /// `members` are in order, and may have views between them.
  explicit Group(llvm::ArrayRef<mlir::Operation *> members);
  explicit Group(FusedOp fused);

  /// Whether the kernel computes `value`.
  bool computes(mlir::Value value) const;
  /// Equal for groups that have the same kernel.
  uint64_t digest() const;
  /// The start of its kernel's name, such as "cast_trans_data".
  std::string stem() const;

  llvm::SmallVector<mlir::Operation *> members;
  /// The arguments, in this order. A constant of one number is in the code, and
  /// a result that nothing reads is not written, but for a cast's.
  llvm::SmallVector<mlir::Value> inputs, outputs;
  Sizes symbols;
  /// For each output, whether the bytes after it belong to someone else.
  llvm::SmallVector<bool> isExact;
};

struct Store : Access {
  NodeId value;
  /// If not 0, zeros fill each row up to so many elements. `padded` is the loop
  /// along it, unless it has one element.
  int64_t lanes = 0;
  std::optional<LoopId> padded;
  /// The address moves by `stride` for each unit of this integer.
  std::optional<Access> position;
  Size stride;
  /// Whether its tensor has a spare block after it, and whether it writes all
  /// of a row-major one.
  bool hasSpare = false, isAll = false;
};

/// Loops over tiles, and the stores of each.
struct Nest {
  std::optional<LoopId> loopAs(Loop::Role role,
                               llvm::ArrayRef<LoopId> among) const;
  /// The elements between the rows of a tile that has `column`.
  int64_t pitchOf(LoopId column) const;
  /// Whether the cores share out the tiles of `loop`. The others run inside
  /// those, so that a reduction is computed once.
  bool isShared(LoopId loop) const;

  std::vector<Loop> loops;
  /// Those that no reduction binds, outermost first.
  llvm::SmallVector<LoopId> own;
  Formula formula;
  llvm::SmallVector<Store, 1> stores;
  /// What a row of every type that it moves must be a multiple of.
  int64_t alignment = 8;
};

struct KernelPlan {
  std::vector<Nest> nests;
  /// As `costOf` counts, without the launch.
  int64_t cost = 0;
  /// Why there is no such kernel, or empty.
  std::string refusal;
};

/// Changes nothing.
KernelPlan planKernel(const Group &group, const VectorUnit &unit,
                      Arithmetic &arithmetic);

} // namespace tbe::ascendc

#endif // TBE_LIB_BACKEND_ASCENDC_KERNELPLAN_H
