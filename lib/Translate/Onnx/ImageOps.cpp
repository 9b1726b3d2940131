// Convolution and pooling. The dialect has both in 2-D, to which others are
// reshaped.

#include "Node.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::onnx_import;
using enum ElementwiseKind;

namespace {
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

using Windows = SmallVector<Window, 3>;
} // namespace

/// One for each dim of `x` after the channels, without automatic padding.
static Windows readWindows(Node &node, Expr x, Dims defaultSizes) {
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

/// Whether odd padding goes last. Empty unless the padding is automatic.
static std::optional<bool> readAutoPad(Node &node) {
  std::string mode = node.stringAttr("auto_pad", "NOTSET");
  node.require(llvm::is_contained(
                   {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER", ""}, mode),
               "auto_pad '" + mode + "' is unknown");
  return mode.starts_with("SAME") ? std::optional(mode == "SAME_UPPER")
                                  : std::nullopt;
}

static Windows readPaddedWindows(Node &node, Expr x, Dims defaultSizes) {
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

/// Moves the pads of `window` into `x`.
static Expr takePads(Expr x, int64_t axis, Window &window, double value) {
  return x.pad(axis, std::exchange(window.before, 0),
               std::exchange(window.after, 0), value);
}

/// Puts the elements under each window on a new axis after `axis`.
static Expr unfold(Expr x, int64_t axis, Window window, double padding) {
  x = takePads(x, axis, window, padding);
  Expr starts = x.node->range(0, window.steps(x.size(axis)), window.stride);
  return x.gather(starts.flatten(1, 1) +
                      x.node->range(0, window.size, window.dilation),
                  axis);
}

/// Null, and so left out of the IR, if all values are `usual`.
static DenseI64ArrayAttr unlessAll(Node &node, ArrayRef<int64_t> values,
                                   int64_t usual) {
  return llvm::count(values, usual) == std::ssize(values)
             ? nullptr
             : node.builder.getDenseI64ArrayAttr(values);
}

static DenseI64ArrayAttr padsOf(Node &node, const Window &h, const Window &w) {
  return unlessAll(
      node, {h.before.dim(), w.before.dim(), h.after.dim(), w.after.dim()}, 0);
}

template <typename Op>
static Expr createConv(Expr x, Expr filter, Value bias, const Window &h,
                       const Window &w) {
  Node &node = *x.node;
  int64_t groups = node.countAttr("group", 1);
  return node.create<Op>(
      x.element(), x, filter, bias, unlessAll(node, {h.stride, w.stride}, 1),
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
  node.require(
      isFloat(dataTypeOf(x)) && filter.rank() == x.rank() && x.rank() > 2,
      "it needs floats, and a filter of the input's rank, which is 3 or more");
  Dims sizes(dimsOf(filter).drop_front(2));
  node.require(node.intsAttr("kernel_shape", sizes) == sizes,
               "kernel_shape is not the shape of the filter");
  return sizes;
}

static Expr convolve(Expr x, Expr filter, Value bias) {
  Windows windows =
      readPaddedWindows(*x.node, x, filterSizes(*x.node, x, filter));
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

static Value convertQLinearConv(Node &node) {
  Expr x = dequantizeInputs(node, 0, 1), filter = dequantizeInputs(node, 3, 0);
  Value bias;
  if (node.hasInput(8))
    bias = node.input(8).cast(x.element()) * (node.input(1) * node.input(4));
  return quantizeWithInputs(convolve(x, filter, bias), 6);
}

static Value convertFusedConv(Node &node) {
  Expr result = convolve(node.input(0), node.input(1), node.optionalInput(2));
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
  x.node->require(length.dim() > 0 && length.dim() <= kMostTaps / window.size,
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
  return x.pad(2, 0, 1).gather(x.node->ints(picks, {length.dim(), window.size}),
                               2);
}

static Value convertConvTranspose(Node &node) {
  Expr x = node.input(), filter = node.input(1);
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

/// What `ceil_mode` adds to the end: room for one more window, if that starts
/// before the padding does.
static Size ceilPadding(Node &node, const Window &window, const Size &size) {
  if (!node.intAttr("ceil_mode", 0))
    return 0;
  Window most = window;
  most.after = maxOf(window.after, minOf(window.after + (window.stride - 1),
                                         window.reach() - 1));
  if (!size.isStatic())
    return most.after - window.after;
  return maxOf((most.steps(size) - 1) * window.stride + window.reach() - size -
                   window.before - window.after,
               0);
}

static Expr reduceWindows(Expr x, int64_t axis, const Window &window,
                          ReduceKind kind) {
  return unfold(x, axis, window, kind == ReduceKind::Max ? x.lowest() : 0)
      .reduce(kind, axis + 1)
      .unflatten(axis + 1, {});
}

static Expr createPool(Expr x, PoolKind kind, const Window &h, const Window &w,
                       bool countPads) {
  Node &node = *x.node;
  return node.create<PoolOp>(
      x.element(), node.builder.getAttr<PoolKindAttr>(kind), x,
      node.builder.getDenseI64ArrayAttr({h.size, w.size}),
      unlessAll(node, {h.stride, w.stride}, 1), padsOf(node, h, w),
      countPads ? node.builder.getUnitAttr() : nullptr);
}

/// The limits of CANN's pools.
static constexpr int64_t kMostPoolTaps = 255, kLongestPoolStride = 63;

static bool fitsPoolOp(const Window &window) {
  return window.dilation == 1 && isStatic({window.before, window.after}) &&
         window.size <= kMostPoolTaps && window.stride <= kLongestPoolStride &&
         std::max(window.before.dim(), window.after.dim()) < window.size;
}

static bool coversOnce(const Window &window, const Size &size) {
  return size == window.size && window.dilation == 1 && window.before == 0 &&
         window.after == 0;
}

static ReduceKind reductionOf(PoolKind kind) {
  return kind == PoolKind::Max ? ReduceKind::Max : ReduceKind::Mean;
}

static Dims spatialAxes(Expr x) {
  x.node->require(x.rank() >= 3, "the input has no spatial dims");
  return llvm::to_vector(llvm::seq<int64_t>(2, x.rank()));
}

/// A pool over several dims is one over each in turn.
static Expr poolAxis(Expr x, int64_t axis, PoolKind kind, const Window &window,
                     bool countPads) {
  Sizes sizes = x.sizes();
  if (fitsPoolOp(window)) {
    Expr result = createPool(x.flatten(axis + 1, x.rank()).flatten(1, axis),
                             kind, window, {}, countPads);
    sizes[axis] = result.size(2);
    return result.reshape(sizes);
  }
  if (kind == PoolKind::Max || countPads)
    return reduceWindows(x, axis, window, reductionOf(kind));
  Sizes line(x.rank(), 1);
  line[axis] = sizes[axis];
  return reduceWindows(x, axis, window, ReduceKind::Sum) /
         reduceWindows(x.like(1).expand(line), axis, window, ReduceKind::Sum);
}

static Value convertPool(Node &node, PoolKind kind) {
  Expr x = node.input();
  Windows windows = readPaddedWindows(node, x, {});
  bool countPads =
      kind == PoolKind::Average && node.intAttr("count_include_pad", 0);
  node.require(kind == PoolKind::Max || isFloat(dataTypeOf(x)),
               "only floats can be averaged");
  // It concerns only the output of indices.
  node.has("storage_order");
  Sizes extra;
  for (auto [i, window] : llvm::enumerate(windows))
    extra.push_back(ceilPadding(node, window, x.sizes()[2 + i]));
  // The stated pads count towards an average, but the extra ones never do.
  bool padsFirst = countPads && llvm::count(extra, 0) != std::ssize(extra);
  for (auto [i, window] : llvm::enumerate(windows)) {
    if (padsFirst)
      x = takePads(x, static_cast<int64_t>(i) + 2, window, 0);
    window.after = window.after + extra[i];
  }
  countPads &= !padsFirst;
  if (windows.size() == 2 && llvm::all_of(windows, fitsPoolOp) &&
      windows[0].size * windows[1].size <= kMostPoolTaps)
    return createPool(x, kind, windows[0], windows[1], countPads);
  if (llvm::equal(windows, ArrayRef(x.sizes()).drop_front(2), coversOnce))
    return x.reduce(reductionOf(kind), spatialAxes(x));
  for (auto [i, window] : llvm::enumerate(windows))
    x = poolAxis(x, static_cast<int64_t>(i) + 2, kind, window, countPads);
  return x;
}

static Value convertLpPool(Node &node, bool isGlobal) {
  auto p = static_cast<double>(node.countAttr("p", 2));
  if (isGlobal && p == 2)
    return node.input().rootOfSquares(ReduceKind::Sum,
                                      spatialAxes(node.input()));
  Expr x = node.input().apply(Abs).apply(Pow, node.input().like(p));
  if (isGlobal)
    return x.reduce(ReduceKind::Sum, spatialAxes(x)).apply(Pow, x.like(1 / p));
  int64_t axis = 2;
  for (Window &window : readPaddedWindows(node, x, {})) {
    window.after = window.after + ceilPadding(node, window, x.size(axis));
    x = reduceWindows(x, axis++, window, ReduceKind::Sum);
  }
  return x.apply(Pow, x.like(1 / p));
}

void onnx_import::addImageConverters(Converters &converters) {
  converters["Conv"] = {[](Node &node) {
                          return convolve(node.input(0), node.input(1),
                                          node.optionalInput(2));
                        },
                        "1-D to 3-D"};
  converters["ConvTranspose"] = {convertConvTranspose,
                                 "1-D to 3-D, with a static depth"};
  converters["QLinearConv"] = {convertQLinearConv, "1-D to 3-D"};
  converters["com.microsoft.FusedConv"] = {convertFusedConv};
  converters["MaxPool"] = {
      [](Node &node) { return convertPool(node, PoolKind::Max); },
      "1-D to 3-D, no output of indices"};
  converters["AveragePool"] = {
      [](Node &node) { return convertPool(node, PoolKind::Average); },
      "1-D to 3-D"};
  converters["LpPool"] = {
      [](Node &node) { return convertLpPool(node, /*isGlobal=*/false); },
      "1-D to 3-D"};
  converters["GlobalLpPool"] = {
      [](Node &node) { return convertLpPool(node, /*isGlobal=*/true); }};
  converters["GlobalMaxPool"] = {[](Node &node) {
    return node.input().reduce(ReduceKind::Max, spatialAxes(node.input()));
  }};
  converters["GlobalAveragePool"] = {[](Node &node) {
    return node.input().reduce(ReduceKind::Mean, spatialAxes(node.input()));
  }};
}
