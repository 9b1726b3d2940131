// Resize and Upsample.

#include "Node.h"

#include <cmath>

using namespace mlir;
using namespace tbe;
using namespace tbe::onnx_import;

/// Resampling by indices lists some for each element of a dim.
static constexpr int64_t kLongestDim = 1 << 20;
/// Scales in such steps are exact, in float32 and in the formula of a dim.
static constexpr int64_t kStepsInOne = 64;

namespace {
/// How one dim changes. ONNX computes with the scale in float32.
struct Stretch {
  Size from, to;
  /// Empty if the sizes give it, and are not static.
  std::optional<float> scale = 1;

  int64_t steps() const {
    return static_cast<int64_t>(scale.value_or(1) * kStepsInOne);
  }
  bool changes() const { return from != to || scale != 1; }
  bool isStatic() const { return from.isStatic() && to.isStatic(); }
  /// Whether the sizes alone give the scale, as CANN's operators take it.
  bool isWhole() const {
    return !scale || (isStatic() ? *scale == static_cast<float>(to.dim()) /
                                                 static_cast<float>(from.dim())
                                 : std::floor(*scale) == *scale);
  }
};

/// An input element, and its share in an output element.
struct Tap {
  int64_t index;
  double weight;
};

class Resizer {
public:
  explicit Resizer(Node &node);
  Expr run();

private:
  void readStretches();
  float positionOf(int64_t i, const Stretch &stretch) const;
  int64_t nearest(int64_t i, const Stretch &stretch) const;
  SmallVector<Tap> tapsOf(int64_t i, const Stretch &stretch) const;
  bool fitsResizeOp(const Stretch &stretch) const;
  Expr nearestAtRunTime(const Stretch &stretch) const;
  Expr resample(Expr x, int64_t axis) const;

  Node &node;
  std::string mode, grid, rounding;
  double cubicA;
  bool antialias, excludeOutside;
  SmallVector<Stretch> stretches;
};
} // namespace

Resizer::Resizer(Node &node)
    : node(node), mode(node.stringAttr("mode", "nearest")),
      grid(node.stringAttr("coordinate_transformation_mode",
                           node.opset < 11 ? "asymmetric" : "half_pixel")),
      rounding(node.stringAttr(
          "nearest_mode", node.opset < 11 ? "floor" : "round_prefer_floor")),
      cubicA(node.floatAttr("cubic_coeff_a", -0.75F)),
      antialias(node.intAttr("antialias", 0)),
      excludeOutside(node.intAttr("exclude_outside", 0)) {
  // These two concern only cropping.
  node.has("extrapolation_value");
  node.hasInput(1);
  node.require(llvm::is_contained({"nearest", "linear", "cubic"}, mode),
               "mode '" + mode + "' is not supported");
  node.require(llvm::is_contained({"asymmetric", "align_corners", "half_pixel",
                                   "half_pixel_symmetric", "pytorch_half_pixel",
                                   "tf_half_pixel_for_nn"},
                                  grid),
               "coordinate_transformation_mode '" + grid +
                   "' is not supported");
  node.require(llvm::is_contained(
                   {"floor", "ceil", "round_prefer_floor", "round_prefer_ceil"},
                   rounding),
               "nearest_mode '" + rounding + "' is unknown");
  node.require(mode == "nearest" || isFloat(dataTypeOf(node.input())),
               "only floats can be interpolated");
  readStretches();
}

void Resizer::readStretches() {
  Expr x = node.input();
  for (const Size &size : x.sizes())
    stretches.push_back({size, size});
  Dims axes = node.intsAttr("axes", llvm::to_vector(llvm::seq(x.rank())));
  Sizes sizes = node.constantSizes(3);
  SmallVector<double> scales =
      node.opset < 9 ? llvm::to_vector_of<double>(node.floatsAttr("scales"))
                     : node.constantFloats(node.opset < 11 ? 1 : 2);
  node.require((sizes.empty() ? scales.size() : sizes.size()) == axes.size(),
               "it needs a scale or a size for each axis");
  std::string policy = node.stringAttr("keep_aspect_ratio_policy", "stretch");
  node.require(
      llvm::is_contained({"stretch", "not_larger", "not_smaller"}, policy),
      "keep_aspect_ratio_policy '" + policy + "' is unknown");
  node.require(sizes.empty() || scales.empty(),
               "it takes scales or sizes, not both");
  bool keepsAspect = policy != "stretch" && !sizes.empty();
  float common = policy == "not_larger" ? INFINITY : 0;
  for (auto [i, axis] : llvm::enumerate(axes)) {
    axis = node.normalize(axis, x.rank());
    Stretch &stretch = stretches[axis];
    auto from = static_cast<float>(stretch.from.dim());
    if (!sizes.empty()) {
      stretch.to = sizes[i];
      if (stretch.changes())
        stretch.scale =
            stretch.isStatic()
                ? std::optional(static_cast<float>(sizes[i].dim()) / from)
                : std::nullopt;
      node.require(!keepsAspect || stretch.isStatic(),
                   "keep_aspect_ratio_policy needs static dims");
      common = policy == "not_larger"
                   ? std::min(common, stretch.scale.value_or(1))
                   : std::max(common, stretch.scale.value_or(1));
      continue;
    }
    auto scale = static_cast<float>(scales[i]);
    node.require(scale > 0 && scale <= kLongestDim && from * scale < 0x1p62F,
                 "a scale must be positive, and not huge");
    stretch.scale = scale;
    if (scale != 1)
      stretch.to = stretch.from.isStatic()
                       ? static_cast<int64_t>(from * scale)
                       : floorDiv(stretch.from * stretch.steps(), kStepsInOne);
    node.require(
        stretch.from.isStatic() ||
            static_cast<float>(stretch.steps()) == scale * kStepsInOne,
        "a dim that is not static needs a scale that is a multiple of 1/" +
            Twine(kStepsInOne));
  }
  for (int64_t axis : axes) {
    Stretch &stretch = stretches[axis];
    node.require(
        !stretch.changes() || !stretch.isStatic() ||
            (std::min(stretch.from.dim(), stretch.to.dim()) > 0 &&
             std::max(stretch.from.dim(), stretch.to.dim()) <= kLongestDim),
        "it resizes only dims of 1 to " + Twine(kLongestDim) + " elements");
    if (keepsAspect)
      stretch = {
          stretch.from,
          std::lround(std::min<float>(
              common * static_cast<float>(stretch.from.dim()), kLongestDim)),
          common};
  }
}

/// Where output element `i` lies in the input.
float Resizer::positionOf(int64_t i, const Stretch &stretch) const {
  auto x = static_cast<float>(i), from = static_cast<float>(stretch.from.dim()),
       to = static_cast<float>(stretch.to.dim());
  float scale = stretch.scale.value_or(1);
  if (grid == "asymmetric")
    return x / scale;
  if (grid == "tf_half_pixel_for_nn")
    return (x + 0.5F) / scale;
  if (to == 1 && (grid == "align_corners" || grid == "pytorch_half_pixel"))
    return 0;
  if (grid == "align_corners")
    return x * (from - 1) / (to - 1);
  float centered = (x + 0.5F) / scale - 0.5F;
  return grid == "half_pixel_symmetric"
             ? centered + from / 2 * (1 - to / (scale * from))
             : centered;
}

int64_t Resizer::nearest(int64_t i, const Stretch &stretch) const {
  float at = positionOf(i, stretch);
  // Before opset 11, shrinking rounded up and growing down.
  if (rounding == "ceil" || (node.opset < 11 && stretch.scale < 1))
    at = std::ceil(at);
  else if (rounding == "round_prefer_floor")
    at = std::ceil(at - 0.5F);
  else if (rounding == "round_prefer_ceil")
    at = std::floor(at + 0.5F);
  return std::clamp<int64_t>(static_cast<int64_t>(at), 0,
                             stretch.from.dim() - 1);
}

/// As many for every `i`.
SmallVector<Tap> Resizer::tapsOf(int64_t i, const Stretch &stretch) const {
  double at = positionOf(i, stretch),
         squeeze = antialias ? std::min(stretch.scale.value_or(1), 1.0F) : 1,
         total = 0;
  auto radius = static_cast<int64_t>(
           std::ceil((mode == "linear" ? 1 : 2) / squeeze)),
       below = static_cast<int64_t>(std::floor(at));
  SmallVector<Tap> taps;
  for (int64_t index = below - radius + 1; index <= below + radius; ++index) {
    double x = std::abs(static_cast<double>(index) - at) * squeeze, a = cubicA;
    double weight = mode == "linear" ? std::max(1 - x, 0.0)
                    : x <= 1         ? ((a + 2) * x - (a + 3)) * x * x + 1
                    : x < 2          ? a * (((x - 5) * x + 8) * x - 4)
                                     : 0;
    int64_t inside = std::clamp<int64_t>(index, 0, stretch.from.dim() - 1);
    taps.push_back({inside, excludeOutside && inside != index ? 0 : weight});
    total += taps.back().weight;
  }
  for (Tap &tap : taps)
    tap.weight /= total;
  return taps;
}

/// Whether CANN's operator takes the same samples along this dim.
bool Resizer::fitsResizeOp(const Stretch &stretch) const {
  if (!stretch.changes())
    return true;
  if (mode != "nearest")
    return mode == "linear" && !antialias && stretch.isWhole() &&
           grid != "tf_half_pixel_for_nn" &&
           (grid != "pytorch_half_pixel" ||
            stretch.to.bounds(Size::Assume::NotEmpty).min > 1);
  // Only a whole scale is exact in float32, in which ONNX divides by it.
  if (!stretch.isStatic() && !stretch.scale)
    return grid == "asymmetric" && rounding == "floor" && node.opset >= 11 &&
           floorDiv(stretch.to, stretch.from).isStatic() &&
           floorDiv(stretch.to, stretch.from) * stretch.from == stretch.to;
  // A whole scale repeats its pattern, so any length shows it.
  if (!stretch.isStatic() && (!stretch.isWhole() || grid == "align_corners"))
    return false;
  Stretch sample =
      stretch.isStatic()
          ? stretch
          : Stretch{3, 3 * static_cast<int64_t>(stretch.scale.value_or(1)),
                    stretch.scale};
  return llvm::all_of(llvm::seq(sample.to.dim()), [&](int64_t i) {
    return nearest(i, sample) == i * sample.from.dim() / sample.to.dim();
  });
}

/// The indices, for the grids that exporters write.
Expr Resizer::nearestAtRunTime(const Stretch &stretch) const {
  bool floors = grid == "asymmetric" && rounding == "floor";
  node.require(mode == "nearest" && node.opset >= 11 &&
                   (floors ||
                    (grid == "half_pixel" && rounding == "round_prefer_floor")),
               "a dim that is not static resizes only as docs/shapes.md lists; "
               "fix it with --input-shape");
  if (stretch.scale) {
    Expr places = floors ? node.range(0, stretch.to) * kStepsInOne
                         : node.range(1, stretch.to, 2) * kStepsInOne - 1;
    return places / static_cast<double>(stretch.steps() * (floors ? 1 : 2));
  }
  // The steps of `nearest`, whose rounding shows in the pixel that is picked.
  auto exact = [](Expr step) {
    if (auto op = step.getDefiningOp<ElementwiseOp>())
      setPrecision(op, Precision::Kept);
    return step;
  };
  Type f32 = node.builder.getF32Type();
  Expr scale = exact(node.ints(stretch.to, {}).cast(f32) /
                     node.ints(stretch.from, {}).cast(f32));
  Expr x = node.range(0, stretch.to).cast(f32);
  Expr at = floors
                ? exact(x / scale)
                : exact(exact(exact(exact(exact(x + 0.5) / scale) - 0.5) - 0.5)
                            .apply(ElementwiseKind::Ceil));
  return at.cast(node.builder.getI64Type())
      .apply(ElementwiseKind::Minimum, node.ints(stretch.from - 1, {}));
}

Expr Resizer::resample(Expr x, int64_t axis) const {
  const Stretch &stretch = stretches[axis];
  if (!stretch.isStatic())
    return x.gather(nearestAtRunTime(stretch), axis);
  node.require(mode == "nearest" || grid != "align_corners" ||
                   stretch.isWhole(),
               "align_corners with a scale that gives no whole size is "
               "ambiguous: ONNX and onnxruntime differ");
  int64_t count = stretch.to.dim();
  Sizes indices;
  SmallVector<double> weights;
  for (int64_t i = 0; i < count; ++i)
    for (auto [index, weight] : mode == "nearest"
                                    ? SmallVector<Tap>{{nearest(i, stretch), 1}}
                                    : tapsOf(i, stretch)) {
      indices.push_back(index);
      weights.push_back(weight);
    }
  if (mode == "nearest")
    return x.gather(node.ints(indices, count), axis);
  Dims dims = {count, std::ssize(indices) / count};
  Expr picked = x.gather(node.ints(indices, dims), axis);
  dims.resize(picked.rank() - axis, 1);
  Expr shares = node.constant(DenseElementsAttr::get(
      RankedTensorType::get(dims, node.builder.getF64Type()),
      ArrayRef(weights)));
  return (picked * shares.cast(x.element()))
      .reduce(ReduceKind::Sum, axis + 1)
      .unflatten(axis + 1, {});
}

Expr Resizer::run() {
  Expr x = node.input();
  if (x.rank() == 4 && !stretches[0].changes() && !stretches[1].changes() &&
      fitsResizeOp(stretches[2]) && fitsResizeOp(stretches[3]))
    return node.create<ResizeOp>(
        x.element(),
        mode == "nearest" ? ResizeKind::Nearest : ResizeKind::Bilinear, x,
        Sizes{stretches[2].to, stretches[3].to},
        mode == "nearest"
            ? PixelGrid::Asymmetric
            : symbolizePixelGrid(grid).value_or(PixelGrid::HalfPixel));
  for (int64_t axis = 0; axis < x.rank(); ++axis)
    if (stretches[axis].changes())
      x = resample(x, axis);
  return x;
}

void onnx_import::addResizeConverters(Converters &converters) {
  for (const char *type : {"Resize", "Upsample"})
    converters[type] = {[](Node &node) { return Resizer(node).run(); },
                        "no cropping; only floats are interpolated; [fewer "
                        "modes](../shapes.md#limits) for "
                        "dims that are not static"};
}
