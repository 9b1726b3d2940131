// Collects the rows of one operator for one compute type.

#ifndef TBE_LIB_BACKEND_GE_ROWBUILDER_H
#define TBE_LIB_BACKEND_GE_ROWBUILDER_H

#include "Dialect/IR/ShapeRules.h"
#include "Operators.h"

namespace tbe {

inline int64_t channelAxis(LayoutAttr image) {
  return static_cast<int64_t>(dimNames(image).find('C'));
}

/// The place of `axis` in the descriptor of `value`, which has all four axes of
/// an image.
inline int64_t describedAxis(mlir::Value value, int64_t axis) {
  LayoutAttr image = blockingOf(value);
  if (!image || image.getValue().axes.empty())
    return axis;
  return static_cast<int64_t>(
      axisNames(image.getValue().origin).find(dimNames(image)[axis]));
}

/// CANN's scalars, which stay row-major beside blocked operands.
inline bool isScalar(mlir::Value value) {
  return dimsOf(value).empty() || dimsOf(value) == llvm::ArrayRef<int64_t>{1};
}

/// The blocked layouts that GE's selectors allow an operator whose operands
/// broadcast. Its kernel broadcasts storage shapes, so tiled dims must agree.
llvm::SmallVector<LayoutAttr>
broadcastLayouts(mlir::Operation *op, const Target &target, DataType dtype);

/// The one row of an operator that knows no blocked layout, if the chip has it.
Rows rowMajorRows(KernelOpInterface op, const Target &target, DataType dtype);

class RowBuilder {
public:
  /// Ports with the element type of the result take `dtype`; others keep
  /// theirs.
  /// `plain` is what the operator calls a row-major tensor.
  RowBuilder(mlir::Operation *op, const Target &target, DataType dtype,
             Format plain = Format::ND)
      : op(op), target(target), dtype(dtype), plain(plain) {}

  /// With the chip's usual C0 unless one is given.
  LayoutAttr layout(Format origin, Format storage,
                    std::optional<int64_t> c0 = {}, int64_t groups = 1) const;
  /// Each way in which NC1HWC0 can hold a tensor of `rank`: with the channels
  /// before or after the pixels and, below rank 4, each choice of axes.
  llvm::SmallVector<LayoutAttr> images(size_t rank) const;
  LayoutAttr nz() const { return layout(Format::ND, Format::FRACTAL_NZ); }
  /// Whether a matrix product could have a use for that in this type. Where the
  /// cube has no float32, it writes its sums so.
  bool wantsNz() const {
    return bitWidth(dtype) == 16 ||
           (dtype == DataType::Float32 && !target.chip().hasFloat32Cube());
  }

  /// Adds a row with these operand and result layouts, if the chip has the
  /// kernel. Operands past `operands` are row-major. The pointer is null if
  /// nothing was added, and lasts until the next row is.
  Row *add(llvm::StringRef type, llvm::ArrayRef<LayoutAttr> operands,
           LayoutAttr result);

  /// The same without asking the chip. Results after the first are row-major.
  Row &append(Engine engine, llvm::StringRef type,
              llvm::ArrayRef<LayoutAttr> operands, LayoutAttr result);

  /// Views, which every chip can do, for each kind of padding.
  void addViews(LayoutAttr operand, LayoutAttr result);

  void addRowMajor(llvm::StringRef type) { add(type, {}, {}); }

  /// For a kernel that never mixes lanes, so that the result's padding is no
  /// worse than that of the operands. All of them have `blocking`.
  void addLanewise(llvm::StringRef type, LayoutAttr blocking);

  Rows take() { return std::move(rows); }

private:
  mlir::Operation *op;
  const Target &target;
  DataType dtype;
  Format plain;
  Rows rows;
};

} // namespace tbe

#endif // TBE_LIB_BACKEND_GE_ROWBUILDER_H
