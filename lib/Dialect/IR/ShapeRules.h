// Parts that the shape rules of several operators share. Each emits an error on
// `op` when it fails.

#ifndef TBE_LIB_DIALECT_IR_SHAPERULES_H
#define TBE_LIB_DIALECT_IR_SHAPERULES_H

#include "tbe/Dialect/IR/TbeOps.h"

namespace tbe {

inline bool isUnknown(int64_t dim) { return mlir::ShapedType::isDynamic(dim); }

inline bool mayEqual(int64_t a, int64_t b) {
  return a == b || isUnknown(a) || isUnknown(b);
}

inline std::string spell(llvm::ArrayRef<int64_t> dims) {
  return stringifyShape(toShape(dims));
}

mlir::FailureOr<Dims> broadcastDims(mlir::Operation *op,
                                    llvm::ArrayRef<int64_t> a,
                                    llvm::ArrayRef<int64_t> b);

llvm::LogicalResult checkAxis(mlir::Operation *op, int64_t axis, size_t rank);

/// Checks that `value` has rank 4, and that its layout, if any, calls it NCHW.
llvm::LogicalResult checkImage(mlir::Operation *op, mlir::Value value,
                               llvm::StringRef role);

/// The shape after a window slides over H and W of `image`.
mlir::FailureOr<Dims>
slideWindow(mlir::Operation *op, llvm::ArrayRef<int64_t> image,
            llvm::ArrayRef<int64_t> window, llvm::ArrayRef<int64_t> strides,
            llvm::ArrayRef<int64_t> pads, llvm::ArrayRef<int64_t> dilations);

/// A pair for H and W as GE wants it: with a 1 for N and for C.
inline Dims withUnitNC(llvm::ArrayRef<int64_t> pair) {
  return {1, 1, pair[0], pair[1]};
}

/// GE orders pads as top, bottom, left, right.
inline Dims toGePads(llvm::ArrayRef<int64_t> pads) {
  return {pads[0], pads[2], pads[1], pads[3]};
}

/// Whether nothing has been decided for `op` yet, so that a rewrite may replace
/// it: it has static shapes, and no kernel, layout, stream or token.
bool isUndecided(KernelOpInterface op);

} // namespace tbe

#endif // TBE_LIB_DIALECT_IR_SHAPERULES_H
