// Linear quantisation.

#include "Int8Operand.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::onnx_import;
using enum ElementwiseKind;

/// A scale or zero point, shaped to broadcast with `x`.
static Expr placeParameter(Expr parameter, Expr x, int64_t axis,
                           int64_t block) {
  if (product(parameter.sizes()) == 1)
    return parameter.reshape({});
  axis = nodeOf(x).normalize(axis, x.rank());
  if (block > 0) {
    nodeOf(x).require(parameter.rank() == x.rank(),
                      "blocked parameters need the rank of the input");
    return parameter.gather(
        nodeOf(x).range(0, x.size(axis)) / static_cast<double>(block), axis);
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
  Node &node = nodeOf(x);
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
  // Without a zero point, the result has the type of the first operand.
  Type given = nodeOf(x).input().element();
  return applyLinear<QuantizeOp>(
      x, first, given.isInteger(8) ? given : uint8Type(nodeOf(x)), 1, 0);
}

Int8Operand Int8Operand::read(Node &node, size_t index, size_t zeroIndex) {
  Expr given = node.input(index), wide = given.cast(node.builder.getI32Type());
  node.require(given.element().isInteger(8),
               "input " + Twine(index) + " must have 8-bit integers");
  double shift = given.element().isUnsignedInteger() ? 128 : 0;
  Expr zero =
      (node.hasInput(zeroIndex) ? node.input(zeroIndex).cast(wide.element())
                                : wide.like(0)) -
      shift;
  bool hasZero =
      !isConstant(zero) ||
      llvm::any_of(node.constantInts(zero, "a zero point"), std::identity());
  return {shift == 0 ? given : (wide - shift).cast(node.builder.getI8Type()),
          zero, hasZero};
}

Expr Int8Operand::centered(function_ref<Expr(Expr)> multiply) const {
  return hasZero
             ? multiply(values) -
                   multiply(zero.cast(values.element()).expand(values.sizes()))
             : multiply(values);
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

/// onnxruntime's operators on quantised tensors, each as its float form.
static void addOperatorForms(Converters &converters) {
  for (ElementwiseKind kind : {Add, Mul})
    converters["com.microsoft.QLinear" +
               stringifyElementwiseKind(kind).str()] = {[=](Node &node) {
      Expr a = dequantizeInputs(node, 0, 1);
      return quantizeWithInputs(a.apply(kind, dequantizeInputs(node, 3, 1)), 6);
    }};
  auto addUnary = [&](StringRef name, Expr (*function)(Expr)) {
    converters["com.microsoft.QLinear" + name.str()] = {[=](Node &node) {
      return quantizeWithInputs(function(dequantizeInputs(node, 0, 1)), 3);
    }};
  };
  addUnary("Sigmoid", [](Expr x) { return x.apply(Sigmoid); });
  addUnary("LeakyRelu", [](Expr x) {
    return x.apply(LeakyRelu, {}, nodeOf(x).floatAttr("alpha", 0.01F));
  });
  addUnary("GlobalAveragePool", [](Expr x) {
    int64_t first = nodeOf(x).intAttr("channels_last", 0) ? 1 : 2;
    nodeOf(x).require(x.rank() >= 3, "the input has no spatial dims");
    return x.reduce(ReduceKind::Mean,
                    llvm::to_vector(llvm::seq(first, first + x.rank() - 2)));
  });
  addUnary("Softmax", [](Expr x) {
    int64_t axis = nodeOf(x).axisAttr(-1);
    Expr rows =
        nodeOf(x).intAttr("opset", 13) < 13 ? x.flatten(axis, x.rank()) : x;
    return nodeOf(x)
        .create<SoftmaxOp>(x.element(), rows, axis, false)
        .reshape(x.sizes());
  });
  converters["com.microsoft.QLinearConcat"] = {[](Node &node) {
    SmallVector<Value> parts = {dequantizeInputs(node, 2, 1)};
    for (size_t first = 5; first < node.inputs.size(); first += 3)
      parts.push_back(dequantizeInputs(node, first, 1));
    Expr like(node, parts[0]);
    return quantizeWithInputs(
        node.create<ConcatOp>(
            like.element(), parts,
            node.normalize(node.intAttr("axis", 0), like.rank())),
        0);
  }};
}

static Value convertMatMulNBits(Node &node) {
  int64_t depth = node.countAttr("K"), columns = node.countAttr("N"),
          block = node.countAttr("block_size"), bits = node.intAttr("bits", 4);
  node.require((bits == 4 || bits == 8) && block % 2 == 0 && !node.hasInput(4),
               "it needs 4 or 8 bits in even blocks, and no g_idx");
  // It allows less precision, and asks for none.
  node.has("accuracy_level");
  Expr x = node.input();
  node.require(x.rank() > 0 && x.size(-1) == depth,
               "the input's last dim is not K");
  int64_t groups = llvm::divideCeilSigned(depth, block);
  if (depth % block != 0)
    x = x.pad(x.rank() - 1, 0, groups * block - depth);
  // Flipping the top bit takes the middle level off, and makes them signed.
  Expr levels = node.input(1).reshape({columns, groups * block * bits / 8});
  levels = levels.apply(BitwiseXor, levels.like(bits == 4 ? 0x88 : 0x80));
  Value offsets;
  if (node.hasInput(3)) {
    Expr zeros =
        node.input(3).cast(x.element()).reshape({columns, Size::unknown()});
    if (bits == 4 && node.input(3).element().isInteger()) {
      Expr high = (zeros / 16).apply(Floor);
      zeros =
          stack({zeros - high * 16, high}, 2).flatten(1, 3).slice(1, 0, groups);
    }
    offsets = zeros.like(bits == 4 ? 8 : 128) - zeros;
  }
  return node.create<DequantMatMulOp>(
      x.element(), x, levels, node.input(2).reshape({columns, groups}), offsets,
      node.optionalInput(5), bits, block);
}

void onnx_import::addQuantConverters(Converters &converters) {
  for (std::string domain : {"", "com.microsoft."}) {
    converters[domain + "QuantizeLinear"] = {convertQuantize,
                                             "8- and 16-bit integers"};
    converters[domain + "DequantizeLinear"] = {convertDequantize,
                                               "8-, 16- and 32-bit integers"};
  }
  addOperatorForms(converters);
  converters["com.microsoft.MatMulNBits"] = {convertMatMulNBits,
                                             "4 or 8 bits, no g_idx"};
  converters["DynamicQuantizeLinear"] = {convertDynamicQuantize};
}
