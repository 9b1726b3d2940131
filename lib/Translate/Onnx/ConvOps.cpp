// Convolutions. The dialect has them in 2-D, to which others are reshaped.

#include "Int8Operand.h"
#include "Window.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::onnx_import;

template <typename Op>
static Expr createConv(Expr x, Expr filter, Value bias, const Window &h,
                       const Window &w) {
  Node &node = nodeOf(x);
  int64_t groups = node.countAttr("group", 1);
  return node.create<Op>(
      x.element().isInteger(8) ? node.builder.getI32Type() : x.element(), x,
      filter, bias, unlessAll(node, {h.stride, w.stride}, 1),
      padsOf(node, h, w), unlessAll(node, {h.dilation, w.dilation}, 1),
      groups == 1 ? nullptr : node.builder.getI64IntegerAttr(groups));
}

/// Gives `function` N x C x D x taps x H x W as a batch of images, whose
/// channels are those of all taps.
static Expr overDepth(Expr taps, function_ref<Expr(Expr)> function) {
  Expr result =
      function(taps.transpose({0, 2, 1, 3, 4, 5}).flatten(2, 4).flatten(0, 2));
  return result.unflatten(0, {taps.size(0), taps.size(2)})
      .transpose({0, 2, 1, 3, 4});
}

static Dims filterSizes(Node &node, Expr x, Expr filter) {
  node.require(filter.rank() == x.rank() && x.rank() > 2,
               "it needs a filter of the input's rank, which is 3 or more");
  Dims sizes(dimsOf(filter).drop_front(2));
  node.require(node.intsAttr("kernel_shape", sizes) == sizes,
               "kernel_shape is not the shape of the filter");
  return sizes;
}

static Expr convolve(Expr x, Expr filter, Value bias) {
  Windows windows =
      readPaddedWindows(nodeOf(x), x, filterSizes(nodeOf(x), x, filter));
  for (auto [i, window] : llvm::enumerate(windows))
    if (!isStatic({window.before, window.after}))
      x = takePads(x, static_cast<int64_t>(i) + 2, window, 0);
  if (windows.size() == 1)
    return createConv<ConvOp>(x.flatten(2, 2), filter.flatten(2, 2), bias, {},
                              windows[0])
        .unflatten(2, {});
  if (windows.size() == 2)
    return createConv<ConvOp>(x, filter, bias, windows[0], windows[1]);
  return overDepth(unfold(x, 2, windows[0], 0), [&](Expr images) {
    return createConv<ConvOp>(images, filter.flatten(1, 3), bias, windows[1],
                              windows[2]);
  });
}

static Expr floats(Node &node) {
  node.require(isFloat(dataTypeOf(node.input())), "it needs floats");
  return node.input();
}

static Value convertConvInteger(Node &node) {
  Int8Operand x = Int8Operand::read(node, 0, 2),
              filter = Int8Operand::read(node, 1, 3);
  Sizes channels(filter.values.rank(), 1), image = x.values.sizes();
  node.require(x.values.rank() > 2 && filter.values.rank() > 2,
               "it needs spatial dims");
  channels[0] = product(filter.zero.sizes());
  filter.zero = filter.zero.reshape(channels);
  auto multiply = [&](Expr images) {
    return filter.centered(
        [&](Expr weights) { return convolve(images, weights, {}); });
  };
  // The padding stands for the zero point, so only the taps inside take that
  // off.
  image[0] = 1;
  Expr sums = multiply(x.values);
  return x.hasZero ? sums - multiply(x.values.like(1).expand(image)) *
                                x.zero.reshape({})
                   : sums;
}

static Value convertQLinearConv(Node &node) {
  Expr x = dequantizeInputs(node, 0, 1), filter = dequantizeInputs(node, 3, 0);
  Value bias;
  if (node.hasInput(8))
    bias = node.input(8).cast(x.element()) * (node.input(1) * node.input(4));
  return quantizeWithInputs(convolve(x, filter, bias), 6);
}

static Value convertFusedConv(Node &node) {
  Expr result = convolve(floats(node), node.input(1), node.optionalInput(2));
  return applyFusedActivation(node.hasInput(3) ? result + node.input(3)
                                               : result,
                              node.floatsAttr("activation_params"));
}

/// For each slice of the result and each tap, the slice that it reads, or one
/// of zeros.
static Expr spreadDepth(Expr x, const Window &window) {
  constexpr int64_t kMostTaps = 1 << 20;
  Size length = (x.size(2) - 1) * window.stride + window.reach() -
                window.before - window.after;
  nodeOf(x).require(length.dim() > 0 && length.dim() <= kMostTaps / window.size,
                    "in 3-D, the depth must be static and not huge");
  int64_t depth = x.size(2).dim();
  Sizes picks;
  for (int64_t out = 0; out < length.dim(); ++out)
    for (int64_t tap = 0; tap < window.size; ++tap) {
      int64_t at = out + window.before.dim() - tap * window.dilation;
      picks.push_back(at >= 0 && at % window.stride == 0
                          ? std::min(at / window.stride, depth)
                          : depth);
    }
  return x.pad(2, 0, 1).gather(
      nodeOf(x).ints(picks, {length.dim(), window.size}), 2);
}

static Value convertConvTranspose(Node &node) {
  Expr x = floats(node), filter = node.input(1);
  Windows windows = readWindows(node, x, filterSizes(node, x, filter));
  std::optional<bool> oddGoesLast = readAutoPad(node);
  Dims extra = node.intsAttr("output_padding", Dims(windows.size())),
       given = node.intsAttr("output_shape");
  node.require(extra.size() == windows.size() &&
                   (given.empty() || given.size() >= windows.size()),
               "output_padding or output_shape is invalid");
  // The operator can only cut, so zeros are added after it.
  Windows grown(windows.size());
  for (auto [i, window] : llvm::enumerate(windows)) {
    Size size = x.sizes()[2 + i],
         full = (size - 1) * window.stride + window.reach() + extra[i];
    if (!given.empty() || oddGoesLast) {
      Size total =
          full - (given.empty() ? size * window.stride
                                : given[given.size() - windows.size() + i]);
      node.require(total.isStatic(), "output_shape needs a static input");
      window.splitPadding(maxOf(total, 0), oddGoesLast.value_or(false));
      window.after = window.after + minOf(total, 0);
    }
    window.after = window.after - extra[i];
    if (windows.size() < 3 || i != 0) {
      grown[i].after = maxOf(0 - window.after, 0);
      window.after = maxOf(window.after, 0);
    }
  }
  bool grows = llvm::any_of(
      grown, [](const Window &window) { return window.after != 0; });
  Value bias = grows ? Value() : node.optionalInput(2);
  auto create = [&](Expr images, Expr weights) {
    return createConv<ConvTransposeOp>(
        images, weights, bias,
        windows.size() == 1 ? Window() : windows.end()[-2], windows.back());
  };
  Expr result =
      windows.size() == 1
          ? create(x.flatten(2, 2), filter.flatten(2, 2)).unflatten(2, {})
      : windows.size() == 2
          ? create(x, filter)
          : overDepth(spreadDepth(x, windows[0]), [&](Expr images) {
              return create(images,
                            filter.transpose({0, 2, 1, 3, 4}).flatten(0, 2));
            });
  for (auto [i, window] : llvm::enumerate(grown))
    result = takePads(result, static_cast<int64_t>(i) + 2, window, 0);
  if (bias || !node.hasInput(2))
    return result;
  Sizes channels(result.rank() - 1, 1);
  channels[0] = result.size(1);
  return result + node.input(2).reshape(channels);
}

void onnx_import::addConvConverters(Converters &converters) {
  converters["Conv"] = {[](Node &node) {
                          return convolve(floats(node), node.input(1),
                                          node.optionalInput(2));
                        },
                        "1-D to 3-D"};
  converters["ConvTranspose"] = {convertConvTranspose,
                                 "1-D to 3-D, with a static depth"};
  converters["ConvInteger"] = {convertConvInteger, "1-D to 3-D"};
  converters["QLinearConv"] = {convertQLinearConv, "1-D to 3-D"};
  converters["com.microsoft.FusedConv"] = {convertFusedConv};
}
