// Operators that read an image between its pixels.

#include "Node.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::onnx_import;
using enum ElementwiseKind;

namespace {
enum class Interpolation : uint8_t { Nearest, Linear, Cubic };
enum class Outside : uint8_t { Zeros, Border, MirrorAtCentres, MirrorAtEdges };

/// The pixels around each point, and their shares. Both are batch x points x
/// taps.
struct Taps {
  Expr indices, weights;
};
} // namespace

static Type indexType(Node &node) { return node.builder.getI32Type(); }

static Expr number(Node &node, const Size &size, Type element) {
  return node.ints(size, {}).cast(element);
}

/// Keys' kernel, with the parameter -0.75.
static Expr cubicWeights(Expr distance) {
  Expr near = (distance * 1.25 - 2.25) * distance * distance + 1,
       far = ((distance * -0.75 + 3.75) * distance - 6) * distance + 3;
  return distance.apply(LessEqual, distance.like(1)).apply(Select, {near, far});
}

/// For points at `places`, batch x points, along an axis of `size` pixels.
static Taps tapsAlong(Expr places, const Size &size, Interpolation kind,
                      Outside outside) {
  Node &node = nodeOf(places);
  places = places.apply(Clip, {places.like(-0x1p23), places.like(0x1p23)})
               .flatten(2, 2);
  Expr pixels = kind == Interpolation::Nearest
                    ? places.apply(Round)
                    : places.apply(Floor) + (kind == Interpolation::Linear
                                                 ? node.range(0, 2)
                                                 : node.range(-1, 4))
                                                .cast(places.element());
  Expr distance = (places - pixels).apply(Abs);
  Expr weights = kind == Interpolation::Nearest
                     ? places.like(1).expand(places.sizes())
                 : kind == Interpolation::Linear ? places.like(1) - distance
                                                 : cubicWeights(distance);
  if (outside >= Outside::MirrorAtCentres) {
    bool repeatsEdge = outside == Outside::MirrorAtEdges;
    Expr period = number(node, repeatsEdge ? size * 2 : maxOf(size * 2 - 2, 1),
                         places.element());
    Expr phase = pixels - ((pixels + 0.5) / period).apply(Floor) * period;
    pixels = phase.apply(Minimum, period - phase - (repeatsEdge ? 1 : 0));
  }
  Expr inside = pixels.apply(Maximum, pixels.like(0))
                    .apply(Minimum, number(node, size - 1, pixels.element()));
  if (outside == Outside::Zeros)
    weights =
        inside.apply(Equal, pixels).apply(Select, {weights, weights.like(0)});
  return {inside.cast(indexType(node)), weights};
}

/// The weighted pixels of `x` for `axes`, as batch x points x taps x channels.
/// `images` says which of x's batch each row of points reads.
static Expr readTaps(Expr x, Expr images, ArrayRef<Taps> axes) {
  Node &node = nodeOf(x);
  Taps all{images.cast(indexType(node)).reshape({images.size(0), 1, 1}),
           axes[0].weights.like(1).reshape({1, 1, 1})};
  for (auto [index, axis] : llvm::enumerate(axes)) {
    Expr size = number(node, x.sizes()[2 + index], indexType(node));
    all = {
        (all.indices.flatten(3, 3) * size + axis.indices.flatten(2, 2))
            .flatten(2, 4),
        (all.weights.flatten(3, 3) * axis.weights.flatten(2, 2)).flatten(2, 4)};
  }
  Expr rows = x.flatten(2, x.rank()).transpose({0, 2, 1}).flatten(0, 2);
  return rows.gather(all.indices, 0).cast(all.weights.element()) *
         all.weights.flatten(3, 3);
}

static Expr sumTaps(Expr taps) {
  return taps.reduce(ReduceKind::Sum, 2).unflatten(2, {});
}

/// float16 cannot tell the pixels of a large image apart.
static Expr widened(Expr x) {
  nodeOf(x).require(isFloat(dataTypeOf(x)), "only floats are supported");
  return x.element().isF64() ? x : x.cast(nodeOf(x).builder.getF32Type());
}

static Value convertGridSample(Node &node) {
  Expr x = node.input(), grid = widened(node.input(1, x.rank()));
  int64_t count = x.rank() - 2;
  node.require(isFloat(dataTypeOf(x)) && count > 0 && grid.size(-1) == count,
               "it needs floats, and a coordinate for each spatial dim");
  std::string mode = node.stringAttr("mode", "linear"),
              padding = node.stringAttr("padding_mode", "zeros");
  node.require(
      llvm::is_contained({"nearest", "linear", "bilinear", "cubic", "bicubic"},
                         mode) &&
          llvm::is_contained({"zeros", "border", "reflection"}, padding),
      "mode '" + mode + "' or padding_mode '" + padding + "' is unknown");
  bool aligns = node.intAttr("align_corners", 0);
  Interpolation kind = mode == "nearest"          ? Interpolation::Nearest
                       : mode.ends_with("linear") ? Interpolation::Linear
                                                  : Interpolation::Cubic;
  Outside outside = padding == "zeros"    ? Outside::Zeros
                    : padding == "border" ? Outside::Border
                    : aligns              ? Outside::MirrorAtCentres
                                          : Outside::MirrorAtEdges;
  Expr points = grid.flatten(1, count + 1) + 1;
  SmallVector<Taps> axes;
  for (int64_t axis = 0; axis < count; ++axis) {
    // The last axis comes first.
    Expr share = points.slice(2, count - 1 - axis, 1).unflatten(2, {}),
         size = number(node, x.size(2 + axis), points.element());
    axes.push_back(
        tapsAlong(aligns ? share * 0.5 * (size - 1) : (share * size - 1) * 0.5,
                  x.size(2 + axis), kind, outside));
  }
  return sumTaps(readTaps(x, node.range(0, x.size(0)), axes))
      .cast(x.element())
      .transpose({0, 2, 1})
      .unflatten(2, ArrayRef(grid.sizes()).slice(1, count));
}

static Value convertAffineGrid(Node &node) {
  Expr theta = widened(node.input(0, 3));
  Sizes sizes = node.constantSizes(1);
  int64_t count = std::ssize(sizes) - 2;
  node.require(count > 0 && theta.size(1) == count &&
                   theta.size(2) == count + 1,
               "theta does not fit the size " + spell(sizes));
  bool aligns = node.intAttr("align_corners", 0);
  // A sum of broadcasts, since a product would round the places on some chips.
  Sizes spread(count + 2, 1);
  spread.front() = theta.size(0);
  spread.back() = count;
  auto column = [&](int64_t index) {
    return theta.slice(2, index, 1).reshape(spread);
  };
  Expr grid = column(count);
  for (int64_t axis = 0; axis < count; ++axis) {
    const Size &size = sizes[2 + axis];
    Sizes along(count + 1 - axis, 1);
    along[0] = size;
    Expr doubled = node.range(aligns ? 0 : 1, size, 2).cast(theta.element());
    Expr places = doubled / number(node, aligns ? maxOf(size - 1, 1) : size,
                                   theta.element()) -
                  1;
    grid = grid + places.reshape(along) * column(count - 1 - axis);
  }
  return grid.cast(node.input().element());
}

static Value convertRoiAlign(Node &node) {
  Expr x = node.input(0, 4),
       boxes = widened(node.input(1, 2)) * node.floatAttr("spatial_scale", 1);
  std::string mode = node.stringAttr("mode", "avg"),
              grid = node.stringAttr("coordinate_transformation_mode",
                                     node.opset < 16 ? "output_half_pixel"
                                                     : "half_pixel");
  node.require((mode == "avg" || mode == "max") &&
                   (grid == "half_pixel" || grid == "output_half_pixel"),
               "mode '" + mode + "' or '" + grid + "' is unknown");
  node.require(
      node.intAttr("sampling_ratio", 0) != 0,
      "with a sampling_ratio of 0, the number of samples depends on the boxes");
  int64_t ratio = node.countAttr("sampling_ratio"),
          bins[] = {node.countAttr("output_height", 1),
                    node.countAttr("output_width", 1)};
  Size count = boxes.size(0);
  SmallVector<Taps> axes;
  for (int64_t axis : {0, 1}) {
    Expr start = boxes.slice(1, 1 - axis, 1),
         extent = boxes.slice(1, 3 - axis, 1) - start;
    if (grid == "half_pixel")
      start = start - 0.5;
    else
      extent = extent.apply(Maximum, extent.like(1));
    Expr shares =
        (node.range(0, bins[axis] * ratio).cast(start.element()) + 0.5) /
        static_cast<double>(bins[axis] * ratio);
    Sizes own = {count, 1, 1, 1, 1};
    own[1 + axis] = bins[axis];
    own[3 + axis] = ratio;
    Expr places = (start + extent * shares)
                      .reshape(own)
                      .expand({count, bins[0], bins[1], ratio, ratio})
                      .flatten(1, 5);
    // Up to a pixel outside, a sample reads the border.
    Expr size = number(node, x.size(2 + axis), places.element());
    Expr isNear = places.apply(GreaterEqual, places.like(-1))
                      .apply(And, places.apply(LessEqual, size));
    Taps taps = tapsAlong(
        places.apply(Maximum, places.like(0)).apply(Minimum, size - 1),
        x.size(2 + axis), Interpolation::Linear, Outside::Border);
    axes.push_back({taps.indices, isNear.flatten(2, 2).apply(
                                      Select, {taps.weights, places.like(0)})});
  }
  Expr samples = readTaps(x, node.input(2, 1), axes)
                     .unflatten(1, {bins[0] * bins[1], ratio * ratio})
                     .flatten(2, 4);
  // ONNX takes the largest of the weighted pixels, and not of their sums.
  Expr pooled = mode == "max"
                    ? samples.reduce(ReduceKind::Max, 2).unflatten(2, {})
                    : sumTaps(samples) / static_cast<double>(ratio * ratio);
  return pooled.cast(x.element())
      .transpose({0, 2, 1})
      .unflatten(2, {bins[0], bins[1]});
}

/// Samples what each tap reads, and then convolves by 1x1.
static Value convertDeformConv(Node &node) {
  Expr x = node.input(0, 4), filter = node.input(1, 4),
       offsets = widened(node.input(2, 4));
  Dims window(dimsOf(filter).drop_front(2)),
      strides = node.intsAttr("strides", {1, 1}),
      dilations = node.intsAttr("dilations", {1, 1}),
      pads = node.intsAttr("pads", Dims(4));
  auto isSane = [](ArrayRef<int64_t> values, size_t count, int64_t least) {
    return values.size() == count && llvm::all_of(values, [&](int64_t value) {
             return value >= least && value <= INT32_MAX;
           });
  };
  node.require(isFloat(dataTypeOf(x)) &&
                   node.intsAttr("kernel_shape", window) == window &&
                   isSane(window, 2, 1) && isSane(strides, 2, 1) &&
                   isSane(dilations, 2, 1) && isSane(pads, 4, 0),
               "it needs floats, and a valid window in 2-D");
  int64_t parts = node.countAttr("offset_group", 1),
          groups = node.countAttr("group", 1);
  Size batch = x.size(0), images = batch * parts, height = offsets.size(2),
       width = offsets.size(3);
  offsets = offsets.reshape({images, window[0], window[1], 2, height, width});
  SmallVector<Taps> axes;
  for (int64_t axis : {0, 1}) {
    Sizes ofTaps(5 - axis, 1), ofSteps(2 - axis, 1);
    ofTaps[0] = window[axis];
    ofSteps[0] = axis == 0 ? height : width;
    Expr regular = node.range(-pads[axis], window[axis], dilations[axis])
                       .cast(offsets.element())
                       .reshape(ofTaps) +
                   node.range(0, ofSteps[0], strides[axis])
                       .cast(offsets.element())
                       .reshape(ofSteps);
    axes.push_back(
        tapsAlong((offsets.slice(3, axis, 1) + regular).flatten(1, 6),
                  x.size(2 + axis), Interpolation::Linear, Outside::Zeros));
  }
  Expr samples =
      sumTaps(readTaps(x.unflatten(1, {parts, Size::unknown()}).flatten(0, 2),
                       node.range(0, images), axes))
          .cast(x.element());
  if (node.hasInput(4))
    samples = samples * node.input(4).reshape({images, samples.size(1), 1});
  return node.create<ConvOp>(
      x.element(),
      samples.transpose({0, 2, 1}).reshape(
          {batch, x.size(1) * window[0] * window[1], height, width}),
      filter.flatten(1, 4).unflatten(1, {Size::unknown(), 1, 1}),
      node.optionalInput(3), DenseI64ArrayAttr(), DenseI64ArrayAttr(),
      DenseI64ArrayAttr(),
      groups == 1 ? nullptr : node.builder.getI64IntegerAttr(groups));
}

void onnx_import::addSamplingConverters(Converters &converters) {
  converters["AffineGrid"] = {convertAffineGrid};
  converters["DeformConv"] = {convertDeformConv, "2-D"};
  converters["GridSample"] = {convertGridSample, "floats"};
  converters["RoiAlign"] = {convertRoiAlign, "a sampling_ratio other than 0"};
}
