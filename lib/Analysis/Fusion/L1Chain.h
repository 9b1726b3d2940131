// How a group with L1 fusion is cut into slices, and where they lie in L1.

#ifndef TBE_LIB_ANALYSIS_FUSION_L1CHAIN_H
#define TBE_LIB_ANALYSIS_FUSION_L1CHAIN_H

#include "tbe/Dialect/IR/TbeOps.h"

namespace tbe {

/// A convolution or pool, and the elementwise operators on its result.
struct L1Stage {
  llvm::SmallVector<KernelOpInterface> members;

  /// Empty unless `kernels` are such stages on NC1HWC0, each with one result.
  static std::vector<L1Stage> split(llvm::ArrayRef<KernelOpInterface> kernels);

  mlir::Value input() const { return members.front()->getOperand(0); }
  mlir::Value result() const { return members.back()->getResult(0); }
  RowWindow window() const;

  /// Whether an operand other than the input has a row for each of the result.
  bool isSliced(mlir::OpOperand &operand) const;

  /// The L1 that its own tiles need: a slab of the filter and, unless the input
  /// is there already, the rows under the window.
  int64_t workspaceBytes(bool inputInL1) const;
};

struct RowRange {
  int64_t begin, end;

  int64_t size() const { return end - begin; }
};

/// The size of some rows of an image.
int64_t rowBytes(mlir::Value image, int64_t rows);

/// Stages of which each reads the one before, cut into slices of the last
/// result.
struct L1Chain {
  L1Chain(llvm::ArrayRef<L1Stage> stages, int64_t rows);

  /// For each slice, the rows that it needs of the first input and of each
  /// stage's result. They overlap by the halos.
  std::vector<llvm::SmallVector<RowRange>> slices;
  /// Where each result but the last lies. Two areas take turns.
  llvm::SmallVector<int64_t> offsets;
  int64_t l1Bytes = 0;
  int64_t ddrBytes = 0;
};

/// Each slice's reads from DDR are arguments of the kernel, which has few.
int64_t mostSlices(llvm::ArrayRef<L1Stage> stages);

} // namespace tbe

#endif // TBE_LIB_ANALYSIS_FUSION_L1CHAIN_H
