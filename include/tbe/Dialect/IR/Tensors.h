// Builtin tensor types, read in CANN's terms.

#ifndef TBE_DIALECT_IR_TENSORS_H
#define TBE_DIALECT_IR_TENSORS_H

#include "tbe/Dialect/IR/TbeAttributes.h"

#include "mlir/IR/Value.h"

namespace tbe {

/// A shape as MLIR spells it, with ShapedType::kDynamic for an unknown dim.
using Dims = llvm::SmallVector<int64_t>;

/// What the padding of a blocked tensor may hold, from best to worst.
enum class Padding : uint8_t { Zero, Finite, Anything };

inline constexpr Padding kPaddings[] = {Padding::Zero, Padding::Finite,
                                        Padding::Anything};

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

/// The same with the formulas, where the type has them.
Sizes sizesOf(mlir::Type tensor);
inline Sizes sizesOf(mlir::Value tensor) { return sizesOf(tensor.getType()); }
/// Whether it is a tensor with a number or a formula for every dim.
bool hasKnownSizes(mlir::Type type);
/// Whether those all have an upper bound.
bool isBounded(mlir::Value tensor);
ShapeRange rangeOf(llvm::ArrayRef<Size> sizes);
/// `layout` may be null.
mlir::RankedTensorType getTensorType(llvm::ArrayRef<Size> sizes,
                                     mlir::Type element,
                                     LayoutAttr layout = {});

/// The layout that is written on a tensor, if any, without its sizes.
LayoutAttr layoutOf(mlir::Type tensor);
/// The layout without its range. Null if the tensor is stored row-major.
LayoutAttr blockingOf(mlir::Value tensor);

/// The most bytes that a tensor of `sizes` takes, with null as row-major, and
/// with unbounded symbols at a typical value. Empty where the layout does not
/// fit.
std::optional<int64_t> storageBytes(llvm::ArrayRef<Size> sizes, DataType dtype,
                                    LayoutAttr blocking);
int64_t storageBytes(mlir::Value tensor);

/// Whether there is padding at any value of the symbols.
bool hasPadding(llvm::ArrayRef<Size> sizes, LayoutAttr blocking);
/// Whether packing leaves every byte where it is, at all their values.
bool packingKeepsBytes(llvm::ArrayRef<Size> sizes, const Layout &layout);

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
