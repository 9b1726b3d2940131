// Resize and Upsample.

#include "Node.h"

#include <cmath>

using namespace mlir;
using namespace tbe;
using namespace tbe::onnx_import;

/// Nearest sampling lists an index for each element of a dim.
static constexpr int64_t kLongestDim = 1 << 20;

namespace {
/// How one dim changes. ONNX computes with the scale in float32.
struct Stretch {
  int64_t from, to;
  float scale = 1;

  bool changes() const { return from != to || scale != 1; }
};
} // namespace

static SmallVector<Stretch> readStretches(Node &node) {
  auto stretches = llvm::map_to_vector(
      node.dims(), [](int64_t dim) { return Stretch{dim, dim}; });
  Dims axes = node.intsAttr("axes", llvm::to_vector(llvm::seq(node.rank())));
  Dims sizes = node.constantInts(3);
  SmallVector<double> scales =
      node.opset < 9 ? llvm::to_vector_of<double>(node.floatsAttr("scales"))
                     : node.constantFloats(node.opset < 11 ? 1 : 2);
  if ((sizes.empty() ? scales.size() : sizes.size()) != axes.size())
    node.refuse("it needs a scale or a size for each axis");
  for (size_t i = 0; i < axes.size() && !node.failed; ++i) {
    int64_t axis = node.normalize(axes[i], node.rank());
    if (node.failed)
      break;
    Stretch &stretch = stretches[axis];
    auto from = static_cast<float>(stretch.from);
    float to = sizes.empty() ? std::floor(from * static_cast<float>(scales[i]))
                             : static_cast<float>(sizes[i]);
    if (from == 0 || std::isnan(to) || to < 1 || to > kLongestDim) {
      node.refuse("it resizes only dims of 1 to " + Twine(kLongestDim) +
                  " elements");
      break;
    }
    stretch.to = static_cast<int64_t>(to);
    stretch.scale = sizes.empty() ? static_cast<float>(scales[i]) : to / from;
  }
  return stretches;
}

/// Where output element `i` lies in the input. Empty for an unsupported mode.
static std::optional<float> positionOf(int64_t i, const Stretch &stretch,
                                       StringRef grid) {
  auto x = static_cast<float>(i);
  if (grid == "asymmetric")
    return x / stretch.scale;
  if (grid == "tf_half_pixel_for_nn")
    return (x + 0.5F) / stretch.scale;
  if (stretch.to == 1 &&
      (grid == "align_corners" || grid == "pytorch_half_pixel"))
    return 0;
  if (grid == "half_pixel" || grid == "pytorch_half_pixel")
    return (x + 0.5F) / stretch.scale - 0.5F;
  if (grid == "align_corners")
    return x * static_cast<float>(stretch.from - 1) /
           static_cast<float>(stretch.to - 1);
  return std::nullopt;
}

static Dims nearestIndices(Node &node, const Stretch &stretch, StringRef grid,
                           StringRef rounding) {
  Dims indices;
  for (int64_t i = 0; i < stretch.to; ++i) {
    float at = positionOf(i, stretch, grid).value_or(0);
    // Before opset 11, shrinking rounded up and growing down.
    if (rounding == "ceil" || (node.opset < 11 && stretch.scale < 1))
      at = std::ceil(at);
    else if (rounding == "round_prefer_floor")
      at = std::ceil(at - 0.5F);
    else if (rounding == "round_prefer_ceil")
      at = std::floor(at + 0.5F);
    else if (rounding != "floor")
      node.refuse("nearest_mode '" + rounding + "' is unknown");
    indices.push_back(
        std::clamp<int64_t>(static_cast<int64_t>(at), 0, stretch.from - 1));
  }
  return indices;
}

static bool resizesImage(ArrayRef<Stretch> stretches) {
  return stretches.size() == 4 && !stretches[0].changes() &&
         !stretches[1].changes();
}

static Value createResize(Node &node, ResizeKind kind,
                          ArrayRef<Stretch> stretches, PixelGrid grid) {
  return node.create<ResizeOp>(node.elementType(), kind, node.input(),
                               Dims{stretches[2].to, stretches[3].to}, grid);
}

/// Uses CANN's operator if it picks the same pixels, and gathers them
/// otherwise.
static Value convertNearest(Node &node, ArrayRef<Stretch> stretches,
                            StringRef grid, StringRef rounding) {
  SmallVector<Dims> indices;
  bool roundsDown = true;
  for (const Stretch &stretch : stretches) {
    indices.push_back(stretch.changes()
                          ? nearestIndices(node, stretch, grid, rounding)
                          : Dims());
    for (auto [i, index] : llvm::enumerate(indices.back()))
      roundsDown &=
          index == static_cast<int64_t>(i) * stretch.from / stretch.to;
  }
  if (roundsDown && resizesImage(stretches))
    return createResize(node, ResizeKind::Nearest, stretches,
                        PixelGrid::Asymmetric);
  Value result = node.input();
  for (auto [axis, picks] : llvm::enumerate(indices))
    if (!picks.empty())
      result = node.create<GatherOp>(
          node.elementType(), result,
          node.constant(node.builder.getI64TensorAttr(picks)), axis);
  return result;
}

static Value convertLinear(Node &node, ArrayRef<Stretch> stretches,
                           StringRef grid) {
  if (!resizesImage(stretches) || !isa<FloatType>(node.elementType()))
    return node.refuse(
        "linear resizing is supported only for H and W of floats in NCHW");
  for (const Stretch &stretch : stretches.take_back(2)) {
    // CANN's operator knows only the sizes, and derives the scale from them.
    if (stretch.scale !=
        static_cast<float>(stretch.to) / static_cast<float>(stretch.from))
      return node.refuse("linear resizing needs scales that give whole sizes");
    if (grid == "tf_half_pixel_for_nn" ||
        (grid == "pytorch_half_pixel" && stretch.to == 1))
      return node.refuse("linear resizing on this grid (" + grid +
                         ") is not supported");
  }
  return createResize(node, ResizeKind::Bilinear, stretches,
                      symbolizePixelGrid(grid).value_or(PixelGrid::HalfPixel));
}

static Value convertResize(Node &node) {
  bool old = node.opset < 11;
  std::string mode = node.stringAttr("mode", "nearest");
  std::string grid = node.stringAttr("coordinate_transformation_mode",
                                     old ? "asymmetric" : "half_pixel");
  std::string rounding =
      node.stringAttr("nearest_mode", old ? "floor" : "round_prefer_floor");
  // These concern only cubic sampling and cropping.
  for (StringRef name :
       {"cubic_coeff_a", "exclude_outside", "extrapolation_value"})
    node.has(name);
  if (node.intAttr("antialias", 0) ||
      node.stringAttr("keep_aspect_ratio_policy", "stretch") != "stretch")
    return node.refuse(
        "antialias and keep_aspect_ratio_policy are not supported");
  if (!positionOf(0, {2, 2}, grid))
    return node.refuse("coordinate_transformation_mode '" + grid +
                       "' is not supported");
  SmallVector<Stretch> stretches = readStretches(node);
  if (node.failed)
    return {};
  if (mode == "nearest")
    return convertNearest(node, stretches, grid, rounding);
  if (mode == "linear")
    return convertLinear(node, stretches, grid);
  return node.refuse("mode '" + mode + "' is not supported");
}

void onnx_import::addResizeConverters(Converters &converters) {
  for (StringRef type : {"Resize", "Upsample"})
    converters[type] = {1, convertResize};
}
