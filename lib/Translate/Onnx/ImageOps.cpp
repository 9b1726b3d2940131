// Convolution, pooling and batch normalisation.

#include "Node.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::onnx_import;

namespace {
/// A sliding window over H and W, with `auto_pad` resolved.
struct Window {
  Dims sizes, strides, dilations, pads;
};
} // namespace

static Window readWindow(Node &node, Dims defaultSizes) {
  Window window{node.intsAttr("kernel_shape", std::move(defaultSizes)),
                node.intsAttr("strides", {1, 1}),
                node.intsAttr("dilations", {1, 1}),
                node.intsAttr("pads", {0, 0, 0, 0})};
  std::string mode = node.stringAttr("auto_pad", "NOTSET");
  auto isValid = [](const Dims &values, size_t count, int64_t least) {
    return values.size() == count && llvm::all_of(values, [&](int64_t value) {
             return value >= least && value <= INT32_MAX;
           });
  };
  if (node.rank() != 4)
    node.refuse("only two spatial dims are supported, but the input has rank " +
                Twine(node.rank()));
  else if (!isValid(window.sizes, 2, 1) || !isValid(window.strides, 2, 1) ||
           !isValid(window.dilations, 2, 1) || !isValid(window.pads, 4, 0))
    node.refuse("kernel_shape, strides, dilations or pads is invalid");
  else if (!llvm::is_contained(
               {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER", ""}, mode))
    node.refuse("auto_pad '" + mode + "' is unknown");
  if (node.failed || !mode.starts_with("SAME"))
    return window;
  for (size_t i : {0, 1}) {
    int64_t size = node.dims()[2 + i],
            reach = (window.sizes[i] - 1) * window.dilations[i] + 1;
    int64_t steps = llvm::divideCeilSigned(size, window.strides[i]) - 1;
    int64_t total =
        std::max<int64_t>(0, steps * window.strides[i] + reach - size);
    window.pads[i] = mode == "SAME_UPPER" ? total / 2 : total - total / 2;
    window.pads[2 + i] = total - window.pads[i];
  }
  return window;
}

/// Null, and so left out of the IR, if all values are `usual`.
static DenseI64ArrayAttr unlessAll(Node &node, ArrayRef<int64_t> values,
                                   int64_t usual) {
  return llvm::count(values, usual) == std::ssize(values)
             ? nullptr
             : node.builder.getDenseI64ArrayAttr(values);
}

static Value convertConv(Node &node) {
  Window window = readWindow(node, Dims(node.dims(1).take_back(2)));
  int64_t groups = node.intAttr("group", 1);
  if (!node.failed && window.sizes != node.dims(1).take_back(2))
    return node.refuse("kernel_shape is not the shape of the filter");
  return node.create<ConvOp>(
      node.elementType(), node.input(0), node.input(1), node.input(2),
      unlessAll(node, window.strides, 1), unlessAll(node, window.pads, 0),
      unlessAll(node, window.dilations, 1),
      groups == 1 ? nullptr : node.builder.getI64IntegerAttr(groups));
}

/// What `ceil_mode` adds to the end of dim `i`: room for one more window, if
/// that starts before the padding does.
static int64_t ceilPadding(const Window &window, size_t i, int64_t size) {
  int64_t span = size + window.pads[i] + window.pads[2 + i] - window.sizes[i];
  int64_t lastStart =
      llvm::divideCeilSigned(span, window.strides[i]) * window.strides[i];
  return lastStart < size + window.pads[i] ? lastStart - span : 0;
}

static Value convertPool(Node &node, PoolKind kind) {
  Window window = readWindow(node, {});
  bool countPads =
      kind == PoolKind::Average && node.intAttr("count_include_pad", 0);
  bool ceilMode = node.intAttr("ceil_mode", 0);
  // It concerns only the output of indices.
  node.has("storage_order");
  if (window.dilations != Dims{1, 1})
    return node.refuse("dilations are not supported");
  if (node.failed)
    return {};

  Value input = node.input();
  int64_t extra[2] = {};
  for (size_t i : {0, 1})
    extra[i] = ceilMode ? ceilPadding(window, i, node.dims()[2 + i]) : 0;
  Dims &pads = window.pads;
  // The stated pads count towards an average, but the extra ones never do.
  if (countPads && extra[0] + extra[1] > 0) {
    input = node.create<PadOp>(node.elementType(), PadMode::Constant, input,
                               Dims{0, 0, pads[0], pads[1]},
                               Dims{0, 0, pads[2], pads[3]}, APFloat(0.0));
    pads.assign(4, 0);
    countPads = false;
  }
  pads[2] += extra[0];
  pads[3] += extra[1];
  return node.create<PoolOp>(
      node.elementType(), node.builder.getAttr<PoolKindAttr>(kind), input,
      node.builder.getDenseI64ArrayAttr(window.sizes),
      unlessAll(node, window.strides, 1), unlessAll(node, pads, 0),
      countPads ? node.builder.getUnitAttr() : nullptr);
}

static Value convertGlobalPool(Node &node, ReduceKind kind) {
  if (node.rank() < 3)
    return node.refuse("the input has no spatial dims");
  return node.create<ReduceOp>(
      node.elementType(), kind, node.input(),
      llvm::to_vector(llvm::seq<int64_t>(2, node.rank())));
}

static Value convertBatchNorm(Node &node) {
  node.has("momentum");
  APFloat epsilon(node.floatAttr("epsilon", 1e-5F));
  if (node.intAttr("training_mode", 0) || !node.intAttr("spatial", 1) ||
      (node.opset < 14 && node.numOutputs() > 1))
    return node.refuse(
        "only inference with one statistic for each channel is supported");
  if (node.failed)
    return {};
  return node.finish(BatchNormOp::create(
      node.builder, node.input().getType(), node.input(0), node.input(1),
      node.input(2), node.input(3), node.input(4), epsilon));
}

static Value convertLrn(Node &node) {
  int64_t size = node.intAttr("size", 0);
  if (size % 2 != 1 || size > INT32_MAX)
    return node.refuse("only an odd size is supported");
  return node.create<LrnOp>(
      node.elementType(), node.input(), static_cast<uint32_t>(size / 2),
      APFloat(node.floatAttr("bias", 1)),
      APFloat(node.floatAttr("alpha", 1e-4F) / static_cast<float>(size)),
      APFloat(node.floatAttr("beta", 0.75F)));
}

void onnx_import::addImageConverters(Converters &converters) {
  converters["LRN"] = {1, convertLrn};
  converters["Conv"] = {2, convertConv};
  converters["BatchNormalization"] = {5, convertBatchNorm};
  converters["MaxPool"] = {
      1, [](Node &node) { return convertPool(node, PoolKind::Max); }};
  converters["AveragePool"] = {
      1, [](Node &node) { return convertPool(node, PoolKind::Average); }};
  converters["GlobalMaxPool"] = {
      1, [](Node &node) { return convertGlobalPool(node, ReduceKind::Max); }};
  converters["GlobalAveragePool"] = {
      1, [](Node &node) { return convertGlobalPool(node, ReduceKind::Mean); }};
}
