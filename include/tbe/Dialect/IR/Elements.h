// Converts between dense attributes and the bytes that a device holds. Element
// types must be castable.

#ifndef TBE_DIALECT_IR_ELEMENTS_H
#define TBE_DIALECT_IR_ELEMENTS_H

#include "tbe/Dialect/IR/Tensors.h"

namespace tbe {

/// A bool takes a byte, and a splat is written out.
std::vector<std::byte> toBytes(mlir::DenseElementsAttr elements);

mlir::DenseElementsAttr toElements(mlir::RankedTensorType type,
                                   llvm::ArrayRef<std::byte> bytes);

/// Every element is `value`, rounded, saturated or truncated to the element
/// type.
mlir::DenseElementsAttr getSplat(mlir::RankedTensorType type, double value);

} // namespace tbe

#endif // TBE_DIALECT_IR_ELEMENTS_H
