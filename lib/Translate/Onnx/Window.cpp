#include "Window.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::onnx_import;

Windows onnx_import::readWindows(Node &node, Expr x, Dims defaultSizes) {
  node.require(x.rank() >= 3 && x.rank() <= 5,
               "it needs one to three spatial dims, but the input has rank " +
                   Twine(x.rank()));
  size_t count = x.rank() - 2;
  auto read = [&](StringRef name, Dims fallback, size_t length, int64_t least) {
    Dims values = node.intsAttr(name, std::move(fallback));
    node.require(values.size() == length &&
                     llvm::all_of(values,
                                  [&](int64_t value) {
                                    return value >= least && value <= INT32_MAX;
                                  }),
                 name + " is invalid");
    return values;
  };
  Dims sizes = read("kernel_shape", std::move(defaultSizes), count, 1),
       strides = read("strides", Dims(count, 1), count, 1),
       dilations = read("dilations", Dims(count, 1), count, 1),
       pads = read("pads", Dims(2 * count, 0), 2 * count, 0);
  if (node.stringAttr("auto_pad", "") == "VALID")
    pads.assign(2 * count, 0);
  Windows windows;
  for (size_t i = 0; i < count; ++i)
    windows.push_back(
        {sizes[i], strides[i], dilations[i], pads[i], pads[count + i]});
  return windows;
}

std::optional<bool> onnx_import::readAutoPad(Node &node) {
  std::string mode = node.stringAttr("auto_pad", "NOTSET");
  node.require(llvm::is_contained(
                   {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER", ""}, mode),
               "auto_pad '" + mode + "' is unknown");
  return mode.starts_with("SAME") ? std::optional(mode == "SAME_UPPER")
                                  : std::nullopt;
}

Windows onnx_import::readPaddedWindows(Node &node, Expr x, Dims defaultSizes) {
  Windows windows = readWindows(node, x, std::move(defaultSizes));
  if (std::optional<bool> oddGoesLast = readAutoPad(node))
    for (auto [window, size] :
         llvm::zip(windows, ArrayRef(x.sizes()).drop_front(2).vec()))
      window.splitPadding(
          maxOf((ceilDiv(size, window.stride) - 1) * window.stride +
                    window.reach() - size,
                0),
          *oddGoesLast);
  return windows;
}

Expr onnx_import::takePads(Expr x, int64_t axis, Window &window, double value) {
  return x.pad(axis, std::exchange(window.before, 0),
               std::exchange(window.after, 0), value);
}

Expr onnx_import::unfold(Expr x, int64_t axis, Window window, double padding) {
  x = takePads(x, axis, window, padding);
  Expr starts = nodeOf(x).range(0, window.steps(x.size(axis)), window.stride);
  return x.gather(starts.flatten(1, 1) +
                      nodeOf(x).range(0, window.size, window.dilation),
                  axis);
}

DenseI64ArrayAttr onnx_import::unlessAll(Node &node, ArrayRef<int64_t> values,
                                         int64_t usual) {
  return llvm::count(values, usual) == std::ssize(values)
             ? nullptr
             : node.builder.getDenseI64ArrayAttr(values);
}

DenseI64ArrayAttr onnx_import::padsOf(Node &node, const Window &h,
                                      const Window &w) {
  return unlessAll(
      node, {h.before.dim(), w.before.dim(), h.after.dim(), w.after.dim()}, 0);
}
