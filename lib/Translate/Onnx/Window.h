// The sliding windows that convolutions and pools share.

#ifndef TBE_LIB_TRANSLATE_ONNX_WINDOW_H
#define TBE_LIB_TRANSLATE_ONNX_WINDOW_H

#include "Node.h"

namespace tbe::onnx_import {

/// A sliding window along one spatial dim.
struct Window {
  int64_t size = 1, stride = 1, dilation = 1;
  Size before, after;

  int64_t reach() const { return (size - 1) * dilation + 1; }
  Size steps(const Size &length) const {
    return floorDiv(length + before + after - reach(), stride) + 1;
  }
  void splitPadding(const Size &total, bool oddGoesLast) {
    before = floorDiv(total + (oddGoesLast ? 0 : 1), 2);
    after = total - before;
  }
};

using Windows = llvm::SmallVector<Window, 3>;

/// One for each dim of `x` after the channels, without automatic padding.
Windows readWindows(Node &node, Expr x, Dims defaultSizes);

/// Whether odd padding goes last. Empty unless the padding is automatic.
std::optional<bool> readAutoPad(Node &node);

/// The windows with that padding.
Windows readPaddedWindows(Node &node, Expr x, Dims defaultSizes);

/// Moves the pads of `window` into `x`.
Expr takePads(Expr x, int64_t axis, Window &window, double value);

/// Puts the elements under each window on a new axis after `axis`.
Expr unfold(Expr x, int64_t axis, Window window, double padding);

/// Null, and so left out of the IR, if all values are `usual`.
mlir::DenseI64ArrayAttr unlessAll(Node &node, llvm::ArrayRef<int64_t> values,
                                  int64_t usual);

mlir::DenseI64ArrayAttr padsOf(Node &node, const Window &h, const Window &w);

} // namespace tbe::onnx_import

#endif // TBE_LIB_TRANSLATE_ONNX_WINDOW_H
