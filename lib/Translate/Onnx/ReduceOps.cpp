// Reductions, and other operators that work along an axis.

#include "HostSteps.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::onnx_import;
using enum ElementwiseKind;

/// Gives `function` the input and the axes, and drops the dims that it has
/// reduced.
static Value
convertReduce(Node &node, int64_t axesAreInputSince,
              function_ref<Expr(Expr, ArrayRef<int64_t>)> function) {
  Expr x = node.input();
  Dims axes =
      node.sortedAxes(node.intsOperand("axes", 1, axesAreInputSince), x.rank());
  if (!node.intAttr("noop_with_empty_axes", 0) && axes.empty())
    axes = llvm::to_vector(llvm::seq(x.rank()));
  Expr result = function(x, axes);
  Sizes sizes = result.sizes();
  if (!node.intAttr("keepdims", 1))
    for (int64_t axis : llvm::reverse(axes))
      sizes.erase(sizes.begin() + axis);
  return result.reshape(sizes);
}

static Expr logSumExp(Expr x, ArrayRef<int64_t> axes) {
  // An infinite largest element would make every difference NaN.
  Expr largest = x.reduce(ReduceKind::Max, axes);
  Expr shift = largest.apply(IsInf).apply(Select, {x.like(0), largest});
  return (x - shift).apply(Exp).reduce(ReduceKind::Sum, axes).apply(Log) +
         shift;
}

static Expr argExtreme(Expr x, int64_t axis, bool smallest) {
  return nodeOf(x).create<ArgExtremeOp>(nodeOf(x).builder.getI64Type(), x, axis,
                                        smallest);
}

static Value convertArgExtreme(Node &node, bool smallest) {
  Expr x = node.input();
  int64_t axis = node.axisAttr(0);
  Size last = x.size(axis) - 1;
  Expr index = node.intAttr("select_last_index", 0)
                   ? node.ints(last, {}) -
                         argExtreme(x.slice(axis, last, x.size(axis), -1), axis,
                                    smallest)
                   : argExtreme(x, axis, smallest);
  return node.intAttr("keepdims", 1) ? index.flatten(axis, axis) : index;
}

/// Before opset 13, all dims from the axis on count as one.
static Value alongAxis(Node &node, function_ref<Expr(Expr, int64_t)> function) {
  Expr x = node.input();
  int64_t axis = node.axisAttr(node.opset < 13 ? 1 : -1);
  if (node.opset >= 13 ||
      product(ArrayRef(x.sizes()).drop_front(axis + 1)) == 1)
    return function(x, axis);
  return function(x.flatten(axis, x.rank()).flatten(0, axis), 1)
      .reshape(x.sizes());
}

static Expr hardmax(Expr x, int64_t axis) {
  Sizes sizes(x.rank() - axis, 1);
  sizes[0] = x.size(axis);
  // An empty axis has no largest element, so it gets one that never wins.
  Expr searched =
      x.size(axis).bounds().min == 0 ? x.pad(axis, 0, 1, -INFINITY) : x;
  return argExtreme(searched, axis, /*smallest=*/false)
      .flatten(axis, axis)
      .apply(Equal, nodeOf(x).range(0, sizes[0]).reshape(sizes))
      .cast(x.element());
}

static Value convertCumSum(Node &node) {
  Expr x = node.input();
  return node.create<CumSumOp>(x.element(), x, node.axisInput(1),
                               node.intAttr("exclusive", 0) != 0,
                               node.intAttr("reverse", 0) != 0);
}

/// Each step doubles the run that an element is the product of.
static Value convertCumProd(Node &node) {
  Expr x = node.input();
  int64_t axis = node.axisInput(1);
  Size length = x.size(axis);
  std::optional<int64_t> most = length.bounds().max;
  node.require(most.has_value(),
               "its axis needs a bound; give one with --input-shape");
  bool reverses = node.intAttr("reverse", 0);
  auto shifted = [&](int64_t distance) {
    return reverses ? x.pad(axis, 0, distance, 1).slice(axis, distance, length)
                    : x.pad(axis, distance, 0, 1).slice(axis, 0, length);
  };
  if (node.intAttr("exclusive", 0))
    x = shifted(1);
  for (int64_t run = 1; run < most; run *= 2)
    x = x * shifted(run);
  return x;
}

std::pair<Expr, Expr> onnx_import::topK(Expr x, const Size &k, bool smallest) {
  Node &node = nodeOf(x);
  auto op =
      TopKOp::create(node.builder, UnrankedTensorType::get(x.element()),
                     UnrankedTensorType::get(node.builder.getI32Type()), x,
                     ArrayRef(k), x.rank() - 1, smallest, KernelAttr());
  node.finish(op);
  return {node(op.getValues()), node(op.getIndices())};
}

static Value convertTopK(Node &node) {
  Expr x = node.input();
  // A sorted result is also one that need not be.
  node.has("sorted");
  // CANN sorts only along the last dim.
  Dims order = llvm::to_vector(llvm::seq(x.rank()));
  int64_t axis = node.axisAttr(-1);
  std::swap(order[axis], order.back());
  Size k = node.opset < 10 ? node.countAttr("k")
           : node.knownSizes(1) == Sizes{Size::unknown()}
               ? readDims(node.input(1), x.size(axis))[0]
               : node.constantSize(1);
  auto [values, places] =
      topK(x.transpose(order), k, node.intAttr("largest", 1) == 0);
  node.moreResults = {places.transpose(order).cast(node.builder.getI64Type())};
  return values.transpose(order);
}

void onnx_import::addReduceConverters(Converters &converters) {
  for (ReduceKind kind : {ReduceKind::Sum, ReduceKind::Mean, ReduceKind::Max,
                          ReduceKind::Min, ReduceKind::Prod})
    converters[("Reduce" + stringifyReduceKind(kind)).str()] = {
        [=](Node &node) {
          return convertReduce(node, kind == ReduceKind::Sum ? 13 : 18,
                               [=](Expr x, ArrayRef<int64_t> axes) {
                                 return x.reduce(kind, axes);
                               });
        }};
  using Axes = ArrayRef<int64_t>;
  auto add = [&](const char *name, Expr (*function)(Expr, Axes)) {
    converters[name] = {
        [=](Node &node) { return convertReduce(node, 18, function); }};
  };
  auto addReal = [&](const char *name, Expr (*function)(Expr, Axes)) {
    converters[name] = {[=](Node &node) {
      return convertReduce(node, 18, [=](Expr x, Axes axes) {
        return isFloat(dataTypeOf(x))
                   ? function(x, axes)
                   : function(x.cast(nodeOf(x).builder.getF64Type()), axes)
                         .cast(x.element());
      });
    }};
  };
  add("ReduceL1", [](Expr x, Axes axes) {
    return x.apply(Abs).reduce(ReduceKind::Sum, axes);
  });
  addReal("ReduceL2", [](Expr x, Axes axes) {
    // Scaling could bring a whole root just below its integer.
    return x.element().isF64()
               ? (x * x).reduce(ReduceKind::Sum, axes).apply(Sqrt)
               : x.rootOfSquares(ReduceKind::Sum, axes);
  });
  addReal("ReduceLogSum", [](Expr x, Axes axes) {
    return x.reduce(ReduceKind::Sum, axes).apply(Log);
  });
  addReal("ReduceLogSumExp", logSumExp);
  add("ReduceSumSquare",
      [](Expr x, Axes axes) { return (x * x).reduce(ReduceKind::Sum, axes); });

  for (bool flag : {false, true}) {
    converters[flag ? "ArgMin" : "ArgMax"] = {
        [=](Node &node) { return convertArgExtreme(node, flag); }};
    converters[flag ? "LogSoftmax" : "Softmax"] = {[=](Node &node) {
      return alongAxis(node, [&](Expr x, int64_t axis) {
        return node.create<SoftmaxOp>(x.element(), x, axis, flag);
      });
    }};
  }
  converters["CumProd"] = {convertCumProd, "a bounded axis"};
  converters["CumSum"] = {convertCumSum};
  converters["Hardmax"] = {[](Node &node) { return alongAxis(node, hardmax); }};
  converters["TopK"] = {convertTopK};
}
