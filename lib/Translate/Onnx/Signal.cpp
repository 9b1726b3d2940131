// Fourier transforms, as products with a constant matrix, and their windows.

#include "Node.h"

#include <numbers>

using namespace mlir;
using namespace tbe;
using namespace tbe::onnx_import;

/// A transform's matrix grows with the square of this.
static constexpr int64_t kLongestTransform = 4096, kLongestWindow = 1 << 20;

static Expr constantOf(Node &node, ArrayRef<int64_t> dims,
                       ArrayRef<double> values, Type element) {
  return node
      .constant(DenseElementsAttr::get(
          RankedTensorType::get(dims, node.builder.getF64Type()), values))
      .cast(element);
}

static int64_t checkedLength(Node &node, const Size &length, int64_t most) {
  node.require(length.isStatic() && length.dim() > 0 && length.dim() <= most,
               "its length must be a static number from 1 to " + Twine(most) +
                   ", not " + length.str());
  return length.dim();
}

/// The cosine of `step` in `length` of a turn, which is exact where it is 0.
static double cosineOf(int64_t step, int64_t length) {
  step %= length;
  return 4 * step % length == 0 && 4 * step / length % 2 == 1
             ? 0
             : std::cos(2 * std::numbers::pi * static_cast<double>(step) /
                        static_cast<double>(length));
}

/// `x` ends in its samples, and then their real and any imaginary part.
static Expr transform(Expr x, int64_t length, bool inverse, bool oneSided) {
  Node &node = nodeOf(x);
  int64_t last = x.rank() - 1, parts = x.size(last).dim(),
          half = length / 2 + 1;
  node.require(
      isFloat(dataTypeOf(x)) && (parts == 1 || parts == 2) &&
          x.size(last - 1).isStatic(),
      "it needs floats, a static number of samples, and a last dim of 1 or 2");
  bool givesReals = inverse && oneSided;
  int64_t samples =
              std::min(x.size(last - 1).dim(), givesReals ? half : length),
          results = oneSided && !inverse ? half : length,
          resultParts = givesReals ? 1 : 2;
  std::vector<double> cosines(4 * length), matrix;
  for (auto [quarter, cosine] : llvm::enumerate(cosines))
    cosine = cosineOf(static_cast<int64_t>(quarter), 4 * length);
  for (int64_t row = 0; row < samples * parts; ++row) {
    int64_t sample = row / parts;
    // Each bin of a half spectrum also stands for its mirror image.
    double scale = (givesReals && 2 * sample % length != 0 ? 2.0 : 1.0) /
                   static_cast<double>(inverse ? length : 1);
    for (int64_t column = 0; column < results * resultParts; ++column) {
      int64_t angle = 4 * (sample * (column / resultParts) % length),
              quarters = 4 + row % parts - column % resultParts;
      matrix.push_back(
          scale *
          cosines[(quarters * length + (inverse ? angle : 4 * length - angle)) %
                  (4 * length)]);
    }
  }
  Type wide = x.element().isF64() ? x.element() : node.builder.getF32Type();
  Expr product =
      x.slice(last - 1, 0, samples)
          .flatten(last - 1, last + 1)
          .flatten(0, last - 1)
          .cast(wide)
          .matmul(constantOf(node, {samples * parts, results * resultParts},
                             matrix, wide));
  // The quiet bins of a spectrum would drown in float16's rounding of the loud
  // ones.
  if (auto op = product.getDefiningOp<MatMulOp>())
    setPrecision(op, Precision::Kept);
  Sizes sizes = x.sizes();
  sizes[last - 1] = results;
  sizes[last] = resultParts;
  return product.cast(x.element()).reshape(sizes);
}

static Value convertDft(Node &node) {
  Expr x = node.input();
  int64_t axis = node.opset < 20    ? node.axisAttr(1)
                 : node.hasInput(2) ? node.axisInput(2)
                                    : node.normalize(-2, x.rank());
  node.require(axis + 1 < x.rank(),
               "the last dim holds the parts of a number, and is no axis");
  bool inverse = node.intAttr("inverse", 0),
       oneSided = node.intAttr("onesided", 0);
  Size length = node.hasInput(1)      ? node.constantSize(1)
                : inverse && oneSided ? (x.size(axis) - 1) * 2
                                      : x.size(axis);
  Dims order = llvm::to_vector(llvm::seq(x.rank()));
  std::swap(order[axis], order.end()[-2]);
  return transform(x.transpose(order),
                   checkedLength(node, length, kLongestTransform), inverse,
                   oneSided)
      .transpose(order);
}

static Value convertStft(Node &node) {
  // PyTorch leaves off the last dim of a real signal.
  Expr x =
      node.input().rank() == 2 ? node.input().flatten(2, 2) : node.input(0, 3);
  int64_t hop = checkedLength(node, node.constantSize(1), INT32_MAX),
          length = checkedLength(node,
                                 node.hasInput(3)   ? node.constantSize(3)
                                 : node.hasInput(2) ? node.input(2, 1).size(0)
                                                    : x.size(1),
                                 kLongestTransform);
  Expr starts = node.range(0, floorDiv(x.size(1) - length, hop) + 1, hop);
  Type index = node.builder.getI32Type();
  Expr frames = x.gather(
      starts.cast(index).flatten(1, 1) + node.range(0, length).cast(index), 1);
  if (node.hasInput(2))
    frames = frames * node.input(2, 1).flatten(1, 1);
  return transform(frames, length, /*inverse=*/false,
                   node.intAttr("onesided", 1));
}

/// A sum of cosines with alternating signs.
static Value convertWindow(Node &node, ArrayRef<double> factors) {
  int64_t length = checkedLength(node, node.constantSize(0), kLongestWindow),
          period = std::max<int64_t>(length - !node.intAttr("periodic", 1), 1);
  std::vector<double> values(length);
  for (auto [index, value] : llvm::enumerate(values))
    for (auto [order, factor] : llvm::enumerate(factors))
      value += (order % 2 == 0 ? factor : -factor) *
               cosineOf(static_cast<int64_t>(order * index), period);
  return constantOf(
      node, length, values,
      node.typeAttr("output_datatype", node.builder.getF32Type()));
}

static Value convertMelWeights(Node &node) {
  int64_t bands = checkedLength(node, node.constantSize(0), kLongestTransform),
          length =
              checkedLength(node, node.constantSize(1), 4 * kLongestTransform),
          rate = checkedLength(node, node.constantSize(2), INT32_MAX),
          bins = length / 2 + 1;
  auto melOf = [&](size_t index) {
    SmallVector<double> hertz = node.constantFloats(index);
    node.require(hertz.size() == 1 && hertz[0] >= 0 &&
                     2 * hertz[0] <= static_cast<double>(rate),
                 "an edge must be one frequency, of at most half the rate");
    return 2595 * std::log10(1 + hertz[0] / 700);
  };
  double low = melOf(3),
         step = (melOf(4) - low) / static_cast<double>(bands + 2);
  auto binOf = [&](int64_t edge) {
    double hertz =
        700 *
        (std::pow(10, (low + step * static_cast<double>(edge)) / 2595) - 1);
    return std::floor(hertz * static_cast<double>(length + 1) /
                      static_cast<double>(rate));
  };
  std::vector<double> weights(bins * bands);
  for (int64_t band = 0; band < bands; ++band) {
    double left = binOf(band), peak = binOf(band + 1), right = binOf(band + 2);
    for (int64_t bin = 0; bin < bins; ++bin)
      if (auto at = static_cast<double>(bin);
          at == peak || (at > left && at < right))
        weights[bin * bands + band] = at == peak ? 1
                                      : at < peak
                                          ? (at - left) / (peak - left)
                                          : (right - at) / (right - peak);
  }
  return constantOf(
      node, {bins, bands}, weights,
      node.typeAttr("output_datatype", node.builder.getF32Type()));
}

void onnx_import::addSignalConverters(Converters &converters) {
  converters["DFT"] = {convertDft, "a static length of at most 4,096"};
  converters["STFT"] = {convertStft, "a static frame of at most 4,096"};
  converters["BlackmanWindow"] = {
      [](Node &node) { return convertWindow(node, {0.42, 0.5, 0.08}); }};
  converters["HammingWindow"] = {
      [](Node &node) { return convertWindow(node, {25.0 / 46, 21.0 / 46}); }};
  converters["HannWindow"] = {
      [](Node &node) { return convertWindow(node, {0.5, 0.5}); }};
  converters["MelWeightMatrix"] = {convertMelWeights};
}
