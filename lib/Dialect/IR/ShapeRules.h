// Parts that the shape rules of several operators share. Each emits an error on
// `op` when it fails.

#ifndef TBE_LIB_DIALECT_IR_SHAPERULES_H
#define TBE_LIB_DIALECT_IR_SHAPERULES_H

#include "tbe/Dialect/IR/TbeOps.h"

namespace tbe {

inline std::string spell(mlir::Value tensor) { return spell(sizesOf(tensor)); }

/// Only a static 1 broadcasts. Other dims must be equal.
mlir::FailureOr<Sizes> broadcastSizes(mlir::Operation *op,
                                      llvm::ArrayRef<Size> a,
                                      llvm::ArrayRef<Size> b,
                                      Conditions &conditions);

/// The shape of `value`, if it has `axis`.
mlir::FailureOr<Sizes> sizesWithAxis(mlir::Operation *op, mlir::Value value,
                                     int64_t axis);

/// The shape that the result type states, for an operator that has no other.
mlir::FailureOr<Sizes> statedSizes(mlir::Operation *op);

/// Checks that `value` has rank 4, and that its layout, if any, calls it NCHW.
llvm::LogicalResult checkImage(mlir::Operation *op, mlir::Value value,
                               llvm::StringRef role);

/// The shape after a window slides over H and W of `image`.
mlir::FailureOr<Sizes>
slideWindow(mlir::Operation *op, llvm::ArrayRef<Size> image,
            llvm::ArrayRef<Size> window, llvm::ArrayRef<int64_t> strides,
            llvm::ArrayRef<int64_t> pads, llvm::ArrayRef<int64_t> dilations,
            Conditions &conditions);

/// Checks that all types are one, but for the i32 bias and result of i8
/// factors.
llvm::LogicalResult checkCubeTypes(mlir::Operation *op);

/// The ranges of a norm of `count` elements, with a scale and perhaps a shift.
Numerics normalize(const Magnitude &input, llvm::ArrayRef<Magnitude> parameters,
                   const Size &count, double epsilon);

/// A letter for each dim of an image in `layout`.
inline std::string_view dimNames(LayoutAttr image) {
  const Layout &layout = image.getValue();
  return layout.axes.empty() ? axisNames(layout.origin) : layout.axes;
}

/// The dims before the matrix.
inline Sizes batchOf(mlir::Value operand) {
  return Sizes(llvm::ArrayRef(sizesOf(operand)).drop_back(2));
}

} // namespace tbe

#endif // TBE_LIB_DIALECT_IR_SHAPERULES_H
