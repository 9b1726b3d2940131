// FRACTAL_NZ with its rows before the heads. See docs/formats.md.

#ifndef TBE_LIB_DIALECT_IR_HEADS_H
#define TBE_LIB_DIALECT_IR_HEADS_H

#include "tbe/Dialect/IR/TbeAttributes.h"

namespace tbe {

/// The dim of a FRACTAL_NZ tensor of `rank` that counts the rows of its tiles.
inline size_t rowAxisOf(const Layout &layout, size_t rank) {
  return layout.origin == Format::ND && !layout.axes.empty()
             ? layout.axes.find('N')
             : rank - 2;
}

/// No descriptor can state such a layout, so only views read and write it.
inline bool hasHeads(LayoutAttr layout) {
  return layout && layout.getValue().origin == Format::ND &&
         !layout.getValue().axes.empty();
}

/// `nz` for a tensor of `rank`, whose dims between `rows` and the last are
/// stored as batches.
inline LayoutAttr withHeads(LayoutAttr nz, size_t rank, size_t rows) {
  Layout layout = nz.getValue();
  layout.axes = std::string(rank - 1, 'B') + 'C';
  layout.axes[rows] = 'N';
  return LayoutAttr::get(nz.getContext(), layout);
}

} // namespace tbe

#endif // TBE_LIB_DIALECT_IR_HEADS_H
