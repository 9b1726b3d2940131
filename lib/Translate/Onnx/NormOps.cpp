// Normalisations.

#include "Node.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::onnx_import;
using enum ElementwiseKind;

static Dims axesFrom(int64_t first, Expr x) {
  return llvm::to_vector(llvm::seq(first, x.rank()));
}

/// Over the dims from `axis` on. `scale` and `shift` may be null, or broadcast.
static Expr layerNorm(Expr x, int64_t axis, Value scale, Value shift,
                      float epsilon, NormOp *built = nullptr) {
  Node &node = nodeOf(x);
  Sizes sizes(ArrayRef(x.sizes()).drop_front(axis));
  auto fits = [&](Value parameter) {
    return !parameter || (Conditions().equal(sizesOf(parameter), sizes) &&
                          getElementTypeOrSelf(parameter) == x.element());
  };
  bool isOwn = fits(scale) && fits(shift);
  auto parameter = [&](Value given, double neutral) -> Value {
    return given && isOwn ? given : x.like(neutral).expand(sizes);
  };
  Value gamma = parameter(scale, 1), beta = parameter(shift, 0);
  Type type = UnrankedTensorType::get(x.element());
  auto op =
      NormOp::create(node.builder, type, TypeRange{type, type}, NormKind::Layer,
                     x, gamma, beta, APFloat(epsilon), KernelAttr());
  Expr result = node.finish(op);
  if (built)
    *built = op;
  if (scale && !isOwn)
    result = result.cast(getElementTypeOrSelf(scale)).apply(Mul, scale);
  return shift && !isOwn ? result.apply(Add, shift) : result;
}

/// Spelled out, since not every chip has it. --tbe-recognize finds it.
static Expr rmsNorm(Expr narrow, int64_t axis, Expr scale, float epsilon) {
  Expr x = narrow.atLeastFloat32();
  Expr root = ((x * x).reduce(ReduceKind::Mean, axesFrom(axis, x)) + epsilon)
                  .apply(Sqrt);
  return (x / root).cast(scale.element()) * scale;
}

static Value convertLayerNorm(Node &node) {
  float epsilon = node.floatAttr("epsilon", 1e-5F);
  Type stash = node.typeAttr("stash_type", node.builder.getF32Type());
  NormOp op;
  Expr result = layerNorm(node.input(), node.axisAttr(-1), node.input(1),
                          node.optionalInput(2), epsilon, &op);
  Expr mean(node, op.getStatistics()[0]), variance(node, op.getStatistics()[1]);
  node.moreResults = {
      mean.cast(stash),
      (variance.cast(stash) + epsilon).apply(Sqrt).apply(Reciprocal)};
  return result;
}

static Value convertRmsNorm(Node &node) {
  // The kernel keeps its statistics in float32.
  node.has("stash_type");
  return rmsNorm(node.input(), node.axisAttr(-1), node.input(1),
                 node.floatAttr("epsilon", 1e-5F));
}

static Value convertSkipNorm(Node &node, bool isRms) {
  Expr sum = node.input() + node.input(1);
  if (size_t bias = isRms ? 3 : 4; node.hasInput(bias))
    sum = sum + node.input(bias);
  node.moreResults = {{}, {}, sum};
  float epsilon = node.floatAttr("epsilon", 1e-12F);
  int64_t last = node.normalize(-1, sum.rank());
  return isRms ? rmsNorm(sum, last, node.input(2), epsilon)
               : layerNorm(sum, last, node.input(2), node.optionalInput(3),
                           epsilon);
}

static Value convertEmbedLayerNorm(Node &node) {
  Expr ids = node.input(0, 2);
  node.has("mask_index_type");
  Expr sum = node.input(2, 2).gather(ids, 0) +
             (node.hasInput(8) ? node.input(3, 2).gather(node.input(8), 0)
                               : node.input(3, 2).slice(0, 0, ids.size(1)));
  if (node.hasInput(4) && node.hasInput(1))
    sum = sum + node.input(4, 2).gather(node.input(1), 0);
  node.moreResults = {
      node.hasInput(7)
          ? node.input(7, 2).reduce(ReduceKind::Sum, 1).unflatten(1, {})
          : ids.like(0).expand(ids.size(0)),
      sum};
  return layerNorm(sum, 2, node.input(5), node.input(6),
                   node.floatAttr("epsilon", 1e-12F));
}

/// The parameters have an element for each channel, or for each group.
static Value groupNorm(Node &node, const Size &groups, bool perGroup) {
  Expr x = node.input();
  node.require(x.rank() >= 2, "the input has no channels");
  Expr grouped = x.flatten(2, x.rank())
                     .unflatten(1, {groups, floorDiv(x.size(1), groups)})
                     .flatten(2, 4);
  Expr result = layerNorm(grouped, 2, {}, {}, node.floatAttr("epsilon", 1e-5F));
  if (!perGroup)
    result = result.reshape(x.sizes());
  Sizes sizes(result.rank() - 1, 1);
  sizes[0] = result.size(1);
  return (result * node.input(1).reshape(sizes) + node.input(2).reshape(sizes))
      .reshape(x.sizes());
}

static Value convertBatchNorm(Node &node) {
  node.has("momentum");
  APFloat epsilon(node.floatAttr("epsilon", 1e-5F));
  node.has("is_test");
  node.require(
      !node.intAttr("training_mode", 0) && node.intAttr("spatial", 1) &&
          (node.opset >= 14 || node.numOutputs() == 1),
      "only inference with one statistic for each channel is supported");
  // A vector is a batch with one channel.
  Expr x = node.input().rank() == 1 ? node.input().flatten(1, 1) : node.input();
  return node
      .finish(BatchNormOp::create(node.builder, x.getType(), x, node.input(1),
                                  node.input(2), node.input(3), node.input(4),
                                  epsilon))
      .reshape(node.input().sizes());
}

static Value convertLrn(Node &node) {
  int64_t size = node.countAttr("size");
  Expr x = node.input();
  node.require(x.rank() >= 3, "the input has no spatial dims");
  float bias = node.floatAttr("bias", 1), beta = node.floatAttr("beta", 0.75F),
        alpha = node.floatAttr("alpha", 1e-4F) / static_cast<float>(size);
  if (size % 2 == 1)
    return node
        .create<LrnOp>(x.element(), x.flatten(3, x.rank()),
                       static_cast<uint32_t>(size / 2), APFloat(bias),
                       APFloat(alpha), APFloat(beta))
        .reshape(x.sizes());
  // CANN's window reaches equally far on both sides.
  Expr sums =
      (x * alpha * x)
          .pad(1, size / 2 - 1, size / 2)
          .gather(node.range(0, x.size(1)).flatten(1, 1) + node.range(0, size),
                  1)
          .reduce(ReduceKind::Sum, 2)
          .unflatten(2, {});
  return x / (sums + bias).apply(Pow, x.like(beta));
}

static Value convertLpNorm(Node &node) {
  Expr x = node.input();
  int64_t axis = node.axisAttr(-1), p = node.intAttr("p", 2);
  node.require(p == 1 || p == 2, "p must be 1 or 2");
  Expr norm = p == 1 ? x.apply(Abs).reduce(ReduceKind::Sum, axis)
                     : x.rootOfSquares(ReduceKind::Sum, axis);
  return x / norm.apply(Equal, x.like(0)).apply(Select, {x.like(1), norm});
}

static Value convertMeanVariance(Node &node) {
  Expr x = node.input().atLeastFloat32();
  Dims axes = node.sortedAxes(node.intsAttr("axes", {0, 2, 3}), x.rank());
  Expr centered = x - x.reduce(ReduceKind::Mean, axes);
  return (centered / (centered.rootOfSquares(ReduceKind::Mean, axes) + 1e-9))
      .cast(node.input().element());
}

void onnx_import::addNormConverters(Converters &converters) {
  converters["BatchNormalization"] = {convertBatchNorm, "inference"};
  converters["GroupNormalization"] = {[](Node &node) {
    node.has("stash_type");
    return groupNorm(node, node.countAttr("num_groups"),
                     /*perGroup=*/node.opset < 21);
  }};
  converters["InstanceNormalization"] = {[](Node &node) {
    return groupNorm(node, node.input(1, 1).size(0), /*perGroup=*/false);
  }};
  converters["LayerNormalization"] = {convertLayerNorm};
  converters["LpNormalization"] = {convertLpNorm};
  converters["LRN"] = {convertLrn};
  converters["MeanVarianceNormalization"] = {convertMeanVariance};
  converters["RMSNormalization"] = {convertRmsNorm};
  converters["SimplifiedLayerNormalization"] = {convertRmsNorm,
                                                "no output of statistics"};
  converters["com.microsoft.EmbedLayerNormalization"] = {convertEmbedLayerNorm};
  for (bool isRms : {false, true})
    converters[isRms ? "com.microsoft.SkipSimplifiedLayerNormalization"
                     : "com.microsoft.SkipLayerNormalization"] = {
        [=](Node &node) { return convertSkipNorm(node, isRms); },
        "no output of statistics"};
}
