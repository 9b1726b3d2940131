// Collects the rows of one operator for one compute type.

#ifndef TBE_LIB_DIALECT_IR_ROWBUILDER_H
#define TBE_LIB_DIALECT_IR_ROWBUILDER_H

#include "tbe/Dialect/IR/TbeOps.h"

namespace tbe {

class RowBuilder {
public:
  /// Ports with the element type of the result take `dtype`; others keep
  /// theirs.
  RowBuilder(mlir::Operation *op, const Target &target, DataType dtype)
      : op(op), target(target), dtype(dtype) {}

  /// With the chip's usual C0 unless one is given.
  LayoutAttr layout(Format origin, Format storage,
                    std::optional<int64_t> c0 = {}, int64_t groups = 1) const;
  LayoutAttr fiveHD(Format origin = Format::NCHW) const {
    return layout(origin, Format::NC1HWC0);
  }
  LayoutAttr nz() const { return layout(Format::ND, Format::FRACTAL_NZ); }

  /// Adds a row with these operand and result layouts, if the chip has the
  /// kernel. Operands past `operands` are row-major. The pointer is null if
  /// nothing was added, and lasts until the next row is.
  Row *add(llvm::StringRef type, llvm::ArrayRef<LayoutAttr> operands,
           LayoutAttr result);

  /// The same for a view, which every chip can do.
  Row &addView(LayoutAttr operand, LayoutAttr result);

  void addRowMajor(llvm::StringRef type) { add(type, {}, {}); }

  /// For a kernel that never mixes lanes, so that the result's padding is no
  /// worse than that of the operands. All of them have `blocking`.
  void addLanewise(llvm::StringRef type, LayoutAttr blocking);

  Rows take() { return std::move(rows); }

private:
  Row &append(Engine engine, llvm::StringRef type,
              llvm::ArrayRef<LayoutAttr> operands, LayoutAttr result);

  mlir::Operation *op;
  const Target &target;
  DataType dtype;
  Rows rows;
};

} // namespace tbe

#endif // TBE_LIB_DIALECT_IR_ROWBUILDER_H
