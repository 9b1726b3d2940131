// One builder for each family of GE operators that the dialect has an op for.
// It may assume a ranked first input, and as many ranked outputs as its family
// has, and gives null if the op cannot say what the node does. The caller
// verifies what it builds.

#ifndef TBE_LIB_TRANSLATE_GE_BUILDERS_H
#define TBE_LIB_TRANSLATE_GE_BUILDERS_H

#include "Node.h"

namespace tbe::ge {

inline int64_t rankOf(mlir::Value value) { return std::ssize(dimsOf(value)); }

inline int64_t fromFront(int64_t axis, mlir::Value value) {
  return axis < 0 ? axis + rankOf(value) : axis;
}

inline bool isModest(llvm::ArrayRef<int64_t> values) {
  return llvm::all_of(
      values, [](int64_t value) { return value >= 0 && value <= INT32_MAX; });
}

/// The order of the axes of a rank-4 input. The descriptor decides, since
/// `data_format` can be stale. It is only used where that says ND.
std::optional<Format> imageFormat(const Node &node, size_t index);

// ImageBuilders.cpp
mlir::Value buildConv(Node &node);
mlir::Value buildConvTranspose(Node &node);
mlir::Value buildPool(Node &node);
mlir::Value buildResize(Node &node);
mlir::Value buildLrn(Node &node);
mlir::Value buildFullyConnection(Node &node);

// MovementBuilders.cpp
mlir::Value buildTransData(Node &node);
mlir::Value buildReshape(Node &node);
mlir::Value buildTranspose(Node &node);
mlir::Value buildConcat(Node &node);
mlir::Value buildSlice(Node &node);
mlir::Value buildPad(Node &node);
mlir::Value buildGather(Node &node);
mlir::Value buildExpand(Node &node);
mlir::Value buildGatherElements(Node &node);
mlir::Value buildScatter(Node &node);

// ArithmeticBuilders.cpp
mlir::Value buildMatMul(Node &node);
mlir::Value buildElementwise(Node &node);
mlir::Value buildCast(Node &node);
mlir::Value buildReduce(Node &node);
mlir::Value buildSoftmax(Node &node);
mlir::Value buildAlongAxis(Node &node);
mlir::Value buildNorm(Node &node);
mlir::Value buildTopK(Node &node);
mlir::Value buildRange(Node &node);
mlir::Value buildQuant(Node &node);
mlir::Value buildDequant(Node &node);

} // namespace tbe::ge

#endif // TBE_LIB_TRANSLATE_GE_BUILDERS_H
