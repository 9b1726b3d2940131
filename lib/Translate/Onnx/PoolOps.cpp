// Pools, and their inverses. The dialect has them in 2-D, to which others are
// reshaped.

#include "Window.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::onnx_import;
using enum ElementwiseKind;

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
  Node &node = nodeOf(x);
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
  nodeOf(x).require(x.rank() >= 3, "the input has no spatial dims");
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

/// Where in all of `x` the first largest element of each window is.
static Expr placesOfLargest(Expr x, ArrayRef<Window> windows) {
  Node &node = nodeOf(x);
  Dims order = llvm::to_vector(llvm::seq(x.rank()));
  if (node.intAttr("storage_order", 0))
    std::reverse(order.begin() + 2, order.end());
  Sizes stored =
      llvm::map_to_vector<4>(order, [&](int64_t axis) { return x.size(axis); });
  auto taps = [&](Expr all, double padding) {
    Dims steps = {0, 1}, inside;
    for (const Window &window : windows) {
      auto axis = static_cast<int64_t>(2 + 2 * inside.size());
      all = unfold(all, axis, window, padding);
      steps.push_back(axis);
      inside.push_back(axis + 1);
    }
    steps.append(inside);
    return all.transpose(steps).flatten(x.rank(), all.rank());
  };
  Expr places =
      taps(node.range(0, product(stored)).reshape(stored).transpose(order), -1);
  Expr largest = node.create<ArgExtremeOp>(
      places.element(), taps(x, x.lowest()), x.rank(), false);
  return node
      .create<GatherElementsOp>(places.element(), places,
                                largest.flatten(x.rank(), x.rank()), x.rank())
      .unflatten(x.rank(), {});
}

static Expr convertPool(Expr x, PoolKind kind) {
  Node &node = nodeOf(x);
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
  if (kind == PoolKind::Max && node.hasOutput(1))
    node.moreResults = {placesOfLargest(x, windows)};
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

static Value convertMaxUnpool(Node &node) {
  Expr x = node.input();
  Sizes sizes = x.sizes();
  for (auto [i, window] : llvm::enumerate(readWindows(node, x, {})))
    sizes[2 + i] = (sizes[2 + i] - 1) * window.stride + window.size -
                   window.before - window.after;
  node.require(!node.hasInput(2) || node.constantSizes(2) == sizes,
               "an output_shape other than " + spell(sizes) +
                   " is ambiguous: ONNX and onnxruntime differ");
  return node
      .create<ScatterOp>(x.element(), ScatterKind::Replace,
                         x.like(0).expand(product(sizes)),
                         node.input(1, x.rank()).flatten(0, x.rank()),
                         x.flatten(0, x.rank()), 0)
      .reshape(sizes);
}

/// Adds each element of each block into its place in the padded image.
static Value convertCol2Im(Node &node) {
  Expr x = node.input(0, 3);
  Sizes image = node.constantSizes(1), padded, shape = {1, 1};
  shape.append(image);
  Windows windows =
      readWindows(node, x.like(0).expand(shape), node.constantInts(2));
  int64_t count = std::ssize(windows);
  Expr places = node.ints(Size(0), {});
  for (auto [axis, window] : llvm::enumerate(windows)) {
    padded.push_back(image[axis] + window.before + window.after);
    Sizes ofTaps(2 * count - axis, 1), ofSteps(count - axis, 1);
    ofTaps[0] = window.size;
    ofSteps[0] = window.steps(image[axis]);
    places = places * node.ints(padded.back(), {}) +
             node.range(0, window.size, window.dilation).reshape(ofTaps) +
             node.range(0, ofSteps[0], window.stride).reshape(ofSteps);
  }
  Expr blocks =
      x.unflatten(1, {Size::unknown(),
                      product(ArrayRef(places.sizes()).take_front(count))})
          .flatten(2, 4);
  Expr sums =
      node.create<ScatterOp>(
              x.element(), ScatterKind::Add,
              x.like(0).expand({x.size(0), blocks.size(1), product(padded)}),
              places.reshape({1, 1, blocks.size(2)}).expand(blocks.sizes()),
              blocks, 2)
          .unflatten(2, padded);
  for (auto [axis, window] : llvm::enumerate(windows))
    sums =
        sums.slice(static_cast<int64_t>(axis) + 2, window.before, image[axis]);
  return sums;
}

void onnx_import::addPoolConverters(Converters &converters) {
  converters["MaxPool"] = {
      [](Node &node) { return convertPool(node.input(), PoolKind::Max); },
      "1-D to 3-D"};
  converters["AveragePool"] = {
      [](Node &node) { return convertPool(node.input(), PoolKind::Average); },
      "1-D to 3-D"};
  converters["com.microsoft.QLinearAveragePool"] = {
      [](Node &node) {
        node.require(!node.intAttr("channels_last", 0),
                     "channels_last is not supported");
        return quantizeWithInputs(
            convertPool(dequantizeInputs(node, 0, 1), PoolKind::Average), 3);
      },
      "channels first"};
  converters["Col2Im"] = {convertCol2Im, "1-D to 3-D"};
  converters["MaxUnpool"] = {convertMaxUnpool,
                             "no output_shape of another size"};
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
