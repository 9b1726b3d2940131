// Builtin tensor types, read in CANN's terms.

#ifndef TBE_DIALECT_IR_TENSORS_H
#define TBE_DIALECT_IR_TENSORS_H

#include "tbe/Dialect/IR/TbeAttributes.h"

#include "mlir/IR/Value.h"

namespace tbe {

/// A shape as MLIR spells it, with ShapedType::kDynamic for an unknown dim.
using Dims = llvm::SmallVector<int64_t>;

Shape toShape(llvm::ArrayRef<int64_t> dims);
Dims toDims(ShapeRef shape);

/// Empty for an element type that CANN lacks.
std::optional<DataType> toDataType(mlir::Type element);
mlir::Type toElementType(mlir::MLIRContext *context, DataType dtype);

/// The rest take tensors that pass this check, as the operands of a tbe op do.
llvm::LogicalResult verifyTensorType(mlir::TensorType type,
                                     EmitErrorFn emitError);

DataType dataTypeOf(mlir::Value tensor);

/// Needs a rank.
llvm::ArrayRef<int64_t> dimsOf(mlir::Value tensor);

/// The layout without its range. Null if the tensor is stored row-major.
LayoutAttr blockingOf(mlir::Value tensor);

/// The size of `dims` in storage, with null as row-major. Empty for unknown
/// dims, and where the layout does not fit them.
std::optional<int64_t> storageBytes(llvm::ArrayRef<int64_t> dims,
                                    DataType dtype, LayoutAttr blocking);

/// Needs a static shape.
int64_t storageBytes(mlir::Value tensor);

bool hasPadding(llvm::ArrayRef<int64_t> dims, LayoutAttr blocking);

/// The source nodes that `loc` names, or else its place in a file.
llvm::SmallVector<std::string> sourceNames(mlir::Location loc);

/// The same, joined by commas.
std::string sourceName(mlir::Location loc);

/// The message of a status, for a diagnostic.
inline std::string messageOf(const absl::Status &status) {
  return std::string(status.message());
}

} // namespace tbe

#endif // TBE_DIALECT_IR_TENSORS_H
