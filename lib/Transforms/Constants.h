// Evaluates constants, now or when the weights are written.

#ifndef TBE_LIB_TRANSFORMS_CONSTANTS_H
#define TBE_LIB_TRANSFORMS_CONSTANTS_H

#include "tbe/Dialect/IR/TbeOps.h"

namespace tbe {

/// A tensor of more elements is a weight, which no pass copies.
inline constexpr int64_t kSmallConstantElements = 4096;

/// The bytes of a constant in storage order.
struct ConstantBytes {
  llvm::ArrayRef<std::byte> bytes;
  /// Null if they belong to an attribute.
  std::shared_ptr<const void> owner;

  static ConstantBytes own(std::vector<std::byte> bytes);
};

/// Runs the kernel of `op`, or its default one, on operands that `values` has.
mlir::FailureOr<llvm::SmallVector<ConstantBytes, 1>>
evaluateOperator(KernelOpInterface op,
                 const llvm::DenseMap<mlir::Value, ConstantBytes> &values);

/// Runs constants and operators with one result in order, and gives the last
/// result. `values` has the operands that no step makes.
mlir::FailureOr<ConstantBytes>
evaluateSteps(llvm::ArrayRef<mlir::Operation *> steps,
              llvm::DenseMap<mlir::Value, ConstantBytes> values);

/// Whether `op` multiplies a row-major float32 tensor by a factor for each
/// index of its first dim, as a norm that is folded into a filter does.
bool scalesRows(mlir::Operation *op);

/// Runs the steps of a value for which `isConstant` holds.
mlir::FailureOr<ConstantBytes> evaluateConstant(mlir::Value constant);

/// The result of `op` if it and its operands are small, and they are constants;
/// else null. Fails if the kernel does.
mlir::FailureOr<mlir::DenseElementsAttr> evaluateIfSmall(mlir::Operation *op);

/// The elements of a tbe.shape, of a cast of one, or of a small constant of
/// whole numbers.
std::optional<Sizes> readSizes(mlir::Value value);
/// The reverse, for a `type` of static shape.
mlir::Value createSizes(mlir::OpBuilder &builder, mlir::Location loc,
                        llvm::ArrayRef<Size> values,
                        mlir::RankedTensorType type);
/// If `op` is arithmetic on a tbe.shape, what it gives, built before it. Else
/// null.
mlir::Value foldShapeArithmetic(mlir::Operation *op);

/// Replaces each operator on constants that has no kernel yet by a tbe.constant
/// or a tbe.deferred, and erases unused constants. Says whether it changed
/// anything.
mlir::FailureOr<bool> foldConstants(mlir::Block &block);

} // namespace tbe

#endif // TBE_LIB_TRANSFORMS_CONSTANTS_H
