// Linear quantisation.

#include "Node.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::onnx_import;
using enum ElementwiseKind;

/// A scale or zero point, shaped to broadcast with `x`.
static Expr placeParameter(Expr parameter, Expr x, int64_t axis,
                           int64_t block) {
  if (product(parameter.sizes()) == 1)
    return parameter.reshape({});
  axis = x.node->normalize(axis, x.rank());
  if (block > 0) {
    x.node->require(parameter.rank() == x.rank(),
                    "blocked parameters need the rank of the input");
    return parameter.gather(
        x.node->range(0, x.size(axis)) / static_cast<double>(block), axis);
  }
  if (parameter.rank() != 1)
    return parameter;
  Sizes sizes(x.rank(), 1);
  sizes[axis] = parameter.size(0);
  return parameter.reshape(sizes);
}

/// `zeroType` is that of an absent zero point.
template <typename Op>
static Expr applyLinear(Expr x, size_t first, Type zeroType, int64_t axis,
                        int64_t block) {
  Node &node = *x.node;
  Expr scale = placeParameter(node.input(first), x, axis, block);
  if (std::is_same_v<Op, QuantizeOp>)
    scale = scale.cast(x.element());
  Expr zero =
      node.hasInput(first + 1)
          ? placeParameter(node.input(first + 1), x, axis, block)
          : node.constant(getSplat(RankedTensorType::get({}, zeroType), 0));
  return node.finish(
      Op::create(node.builder,
                 UnrankedTensorType::get(
                     (std::is_same_v<Op, QuantizeOp> ? zero : scale).element()),
                 x, scale, zero));
}

static Type uint8Type(Node &node) {
  return node.builder.getIntegerType(8, /*isSigned=*/false);
}

Expr onnx_import::dequantizeInputs(Node &node, size_t first, int64_t axis) {
  return applyLinear<DequantizeOp>(node.input(first), first + 1,
                                   node.input(first).element(), axis, 0);
}

Expr onnx_import::quantizeWithInputs(Expr x, size_t first) {
  return applyLinear<QuantizeOp>(x, first, uint8Type(*x.node), 1, 0);
}

static Value convertQuantize(Node &node) {
  // It concerns only 8-bit floats.
  node.has("saturate");
  // The division has the type of the scale, unless an attribute names another.
  Type precision = node.typeAttr("precision", node.input(1).element());
  node.require(isa<FloatType>(precision), "it divides only in floats");
  return applyLinear<QuantizeOp>(node.input().cast(precision), 1,
                                 node.typeAttr("output_dtype", uint8Type(node)),
                                 node.intAttr("axis", 1),
                                 node.intAttr("block_size", 0));
}

static Value convertDequantize(Node &node) {
  Expr result = applyLinear<DequantizeOp>(
      node.input(), 1, node.input().element(), node.intAttr("axis", 1),
      node.intAttr("block_size", 0));
  return result.cast(node.typeAttr("output_dtype", result.element()));
}

static Value convertDynamicQuantize(Node &node) {
  Expr x = node.input(), flat = x.flatten(0, x.rank());
  Expr low =
      flat.reduce(ReduceKind::Min, 0).apply(Minimum, x.like(0)).reshape({});
  Expr span = flat.reduce(ReduceKind::Max, 0).apply(Relu).reshape({}) - low;
  Expr scale =
      span.apply(Equal, x.like(0)).apply(Select, {x.like(1), span / 255});
  Expr zero = (low.apply(Neg) / scale)
                  .apply(Clip, {x.like(0), x.like(255)})
                  .apply(Round)
                  .cast(uint8Type(node));
  node.moreResults = {scale, zero};
  return node.finish(QuantizeOp::create(
      node.builder, UnrankedTensorType::get(zero.element()), x, scale, zero));
}

void onnx_import::addQuantConverters(Converters &converters) {
  for (std::string domain : {"", "com.microsoft."}) {
    converters[domain + "QuantizeLinear"] = {convertQuantize,
                                             "8- and 16-bit integers"};
    converters[domain + "DequantizeLinear"] = {convertDequantize,
                                               "8-, 16- and 32-bit integers"};
  }
  converters["DynamicQuantizeLinear"] = {convertDynamicQuantize};
}
