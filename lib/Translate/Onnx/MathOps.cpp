// Elementwise operators, matrix products, reductions and casts.

#include "Node.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::onnx_import;
using enum ElementwiseKind;

/// Combines any number of inputs from left to right.
static Value convertFolding(Node &node, ElementwiseKind kind) {
  Value result = node.input();
  for (Value input : node.inputs.drop_front())
    result = input ? node.apply(kind, {result, input})
                   : node.refuse("an input is missing");
  return result;
}

static Value convertClip(Node &node) {
  Value low = node.input(1), high = node.input(2);
  if (node.opset < 11) {
    low = node.has("min") ? node.scalar(node.floatAttr("min", 0)) : Value();
    high = node.has("max") ? node.scalar(node.floatAttr("max", 0)) : Value();
  }
  if (low && high)
    return node.apply(Clip, {node.input(), low, high});
  if (low || high)
    return node.apply(low ? Maximum : Minimum,
                      {node.input(), low ? low : high});
  return node.input();
}

static Value convertPow(Node &node) {
  Value exponent = node.input(1);
  if (!isa<FloatType>(node.elementType()) &&
      isa<FloatType>(node.elementType(1)))
    return node.refuse("an integer raised to a float is not supported");
  if (node.elementType(1) != node.elementType())
    exponent = node.create<CastOp>(node.elementType(), exponent);
  return node.apply(Pow, {node.input(), exponent});
}

static Value convertPRelu(Node &node) {
  Value negative = node.apply(Minimum, {node.input(), node.scalar(0)});
  return node.apply(Add, {node.apply(Relu, node.input()),
                          node.apply(Mul, {negative, node.input(1)})});
}

static Value convertCast(Node &node) {
  int64_t to = node.intAttr("to", 0);
  // These two concern only 8-bit floats.
  node.has("saturate");
  node.has("round_mode");
  Type element = convertElementType(node.builder.getContext(), to);
  if (!element)
    return node.refuse("the element type " + elementTypeName(to) +
                       " is not supported");
  return element == node.elementType()
             ? node.input()
             : node.create<CastOp>(element, node.input());
}

static Value convertGemm(Node &node) {
  float alpha = node.floatAttr("alpha", 1), beta = node.floatAttr("beta", 1);
  bool transposeA = node.intAttr("transA", 0),
       transposeB = node.intAttr("transB", 0);
  if (node.rank(0) != 2 || node.rank(1) != 2)
    return node.refuse("A and B must be matrices");
  Value addend = node.input(2);
  bool isBias = addend && alpha == 1 &&
                node.dims(2) == node.dims(1).slice(transposeB ? 0 : 1, 1);
  if (addend && beta != 1)
    addend = node.apply(Mul, {addend, node.scalar(beta)});
  Value result =
      node.create<MatMulOp>(node.elementType(), node.input(0), node.input(1),
                            isBias ? addend : Value(), transposeA, transposeB);
  if (alpha != 1)
    result = node.apply(Mul, {result, node.scalar(alpha)});
  return addend && !isBias ? node.apply(Add, {result, addend}) : result;
}

/// As in NumPy, a vector is a row on the left and a column on the right.
static Value convertMatMul(Node &node) {
  bool row = node.rank(0) == 1, column = node.rank(1) == 1;
  Value lhs =
      row ? node.reshape(node.input(0), {1, node.dims(0)[0]}) : node.input(0);
  Value rhs = column ? node.reshape(node.input(1), {node.dims(1)[0], 1})
                     : node.input(1);
  Value result = node.create<MatMulOp>(node.elementType(), lhs, rhs, Value(),
                                       false, false);
  if (node.failed)
    return {};
  Dims dims(dimsOf(result));
  if (row)
    dims.erase(dims.end() - 2);
  if (column)
    dims.pop_back();
  return node.reshape(result, dims);
}

static Value convertSoftmax(Node &node) {
  int64_t axis = node.normalize(node.intAttr("axis", node.opset < 13 ? 1 : -1),
                                node.rank());
  if (node.failed)
    return {};
  // Before opset 13, all dims from the axis on count as one.
  int64_t inner = ShapedType::getNumElements(node.dims().drop_front(axis));
  if (node.opset >= 13 || inner == node.dims()[axis])
    return node.create<SoftmaxOp>(node.elementType(), node.input(), axis);
  Value flat = node.reshape(
      node.input(),
      {ShapedType::getNumElements(node.dims().take_front(axis)), inner});
  return node.reshape(node.create<SoftmaxOp>(node.elementType(), flat, 1),
                      node.dims());
}

static Value convertReduce(Node &node, ReduceKind kind) {
  Dims axes = node.intsOperand("axes", 1, kind == ReduceKind::Sum ? 13 : 18);
  bool keepDims = node.intAttr("keepdims", 1);
  if (!node.intAttr("noop_with_empty_axes", 0) && axes.empty())
    axes = llvm::to_vector(llvm::seq(node.rank()));
  for (int64_t &axis : axes)
    axis = node.normalize(axis, node.rank());
  llvm::sort(axes);
  if (axes.empty())
    return node.input();
  Value result =
      node.create<ReduceOp>(node.elementType(), kind, node.input(), axes);
  if (keepDims || node.failed)
    return result;
  Dims dims(node.dims());
  for (int64_t axis : llvm::reverse(axes))
    dims.erase(dims.begin() + axis);
  return node.reshape(result, dims);
}

void onnx_import::addMathConverters(Converters &converters) {
  for (ElementwiseKind kind :
       {Abs, Erf, Exp, HardSwish, Log, Neg, Relu, Sigmoid, Sqrt, Tanh})
    converters[stringifyElementwiseKind(kind)] = {
        1, [=](Node &node) { return node.apply(kind, node.input()); }};
  for (ElementwiseKind kind : {Add, Div, Mul, Sub})
    converters[stringifyElementwiseKind(kind)] = {
        2, [=](Node &node) { return convertFolding(node, kind); }};
  for (auto [name, kind] :
       {std::pair{"Max", Maximum}, {"Min", Minimum}, {"Sum", Add}})
    converters[name] = {1,
                        [=](Node &node) { return convertFolding(node, kind); }};
  for (ReduceKind kind :
       {ReduceKind::Sum, ReduceKind::Mean, ReduceKind::Max, ReduceKind::Min})
    converters[("Reduce" + stringifyReduceKind(kind)).str()] = {
        1, [=](Node &node) { return convertReduce(node, kind); }};
  converters["LeakyRelu"] = {1, [](Node &node) {
                               return node.apply(
                                   LeakyRelu, node.input(),
                                   node.floatAttr("alpha", 0.01F));
                             }};
  converters["HardSigmoid"] = {
      1, [](Node &node) {
        return node.apply(
            HardSigmoid, node.input(),
            {node.floatAttr("alpha", 0.2F), node.floatAttr("beta", 0.5F)});
      }};
  converters["Cast"] = {1, convertCast};
  converters["Clip"] = {1, convertClip};
  converters["Gemm"] = {2, convertGemm};
  converters["MatMul"] = {2, convertMatMul};
  converters["Pow"] = {2, convertPow};
  converters["PRelu"] = {2, convertPRelu};
  converters["Softmax"] = {1, convertSoftmax};
}
