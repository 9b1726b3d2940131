// Matrix products and Einsum.

#include "Broadcasting.h"
#include "Int8Operand.h"
#include "Node.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::onnx_import;
using enum ElementwiseKind;

static Expr convertGemm(Node &node) {
  float alpha = node.floatAttr("alpha", 1), beta = node.floatAttr("beta", 1);
  bool transposeA = node.intAttr("transA", 0),
       transposeB = node.intAttr("transB", 0);
  // Before opset 7, it only confirmed that C may be smaller.
  node.has("broadcast");
  Expr a = node.input(0, 2), b = node.input(1, 2),
       addend(node, node.optionalInput(2));
  if (!isFloat(dataTypeOf(a))) {
    node.require(std::floor(alpha) == alpha && std::floor(beta) == beta,
                 "for integers, alpha and beta must be whole");
    Expr result =
        (transposeA ? a.transpose({1, 0}) : a).matmul(b, transposeB) * alpha;
    return addend ? result + addend * beta : result;
  }
  bool isBias = addend && alpha == 1 &&
                addend.sizes() == Sizes{b.size(transposeB ? 0 : 1)};
  if (addend && beta != 1)
    addend = addend * beta;
  Expr result = node.create<MatMulOp>(
      a.element(), a, b, isBias ? addend : Value(), transposeA, transposeB);
  if (alpha != 1)
    result = result * alpha;
  return addend && !isBias ? result + addend : result;
}

/// As in NumPy, a vector is a row on the left and a column on the right.
static Expr multiply(Expr a, Expr b) {
  bool row = a.rank() == 1, column = b.rank() == 1;
  Expr result =
      (row ? a.flatten(0, 0) : a).matmul(column ? b.flatten(1, 1) : b);
  if (row)
    result = result.unflatten(result.rank() - 2, {});
  return column ? result.unflatten(result.rank() - 1, {}) : result;
}

static Value convertFusedMatMul(Node &node) {
  node.require(!node.intAttr("transBatchA", 0) &&
                   !node.intAttr("transBatchB", 0),
               "transposed batches are not supported");
  node.require(isFloat(dataTypeOf(node.input())), "only floats are supported");
  Expr result = node.create<MatMulOp>(
      node.input().element(), node.input(0), node.input(1), Value(),
      node.intAttr("transA", 0) != 0, node.intAttr("transB", 0) != 0);
  float alpha = node.floatAttr("alpha", 1);
  return alpha == 1 ? result : result * alpha;
}

/// By constant weights, it runs on the cube.
static Expr multiplyByWeights(Node &node) {
  Int8Operand x = Int8Operand::read(node, 0, 2),
              weights = Int8Operand::read(node, 1, 3);
  Type sum = node.builder.getI32Type();
  Expr rows = x.values.flatten(0, x.values.rank() - 1);
  Expr sums = weights.centered([&](Expr matrix) {
    return node.create<MatMulOp>(sum, rows, matrix, Value(), false, false);
  });
  if (x.hasZero)
    sums =
        sums -
        (weights.values.cast(sum) - weights.zero).reduce(ReduceKind::Sum, 0) *
            x.zero.reshape({});
  return sums.unflatten(0, ArrayRef(x.values.sizes()).drop_back());
}

static Value convertMatMulInteger(Node &node) {
  if (Expr weights = node.input(1);
      isConstant(weights) && weights.rank() == 2 && node.input().rank() > 0 &&
      (!node.hasInput(2) || product(node.input(2).sizes()) == 1) &&
      (!node.hasInput(3) || isConstant(node.input(3))))
    return multiplyByWeights(node);
  auto centered = [&](size_t index) {
    Expr x = node.input(index).cast(node.builder.getI32Type());
    if (!node.hasInput(index + 2))
      return x;
    // A vector has a zero point for each row of A, or each column of B.
    Expr zero = node.input(index + 2).cast(x.element());
    return x - (index == 0 && zero.rank() == 1 && x.rank() > 1
                    ? zero.flatten(1, 1)
                    : zero);
  };
  return multiply(centered(0), centered(1));
}

static Value convertQGemm(Node &node) {
  bool transposeA = node.intAttr("transA", 0),
       transposeB = node.intAttr("transB", 0);
  Expr a = dequantizeInputs(node, 0, 0),
       b = dequantizeInputs(node, 3, transposeB ? 0 : 1), bias(node, {});
  if (node.hasInput(6))
    bias = node.input(6).cast(a.element()) * (node.input(1) * node.input(4));
  bool isBias = bias && b.rank() == 2 &&
                bias.sizes() == Sizes{b.size(transposeB ? 0 : 1)};
  Expr result = node.create<MatMulOp>(
      a.element(), a, b, isBias ? bias : Value(), transposeA, transposeB);
  if (bias && !isBias)
    result = result + bias;
  if (float alpha = node.floatAttr("alpha", 1); alpha != 1)
    result = result * alpha;
  return node.hasInput(7) ? quantizeWithInputs(result, 7) : result;
}

namespace {
/// A tensor of an Einsum, with a label for each dim. Those of "..." are digits,
/// counted from the last.
struct Labelled {
  Expr value;
  std::string labels;

  bool has(char label) const { return llvm::is_contained(labels, label); }
  Sizes sizesOf(StringRef some) const {
    return llvm::map_to_vector<4>(
        some, [&](char label) { return value.sizes()[labels.find(label)]; });
  }
  Expr inOrder(StringRef order) const {
    return value.transpose(llvm::map_to_vector(order, [&](char label) {
      return static_cast<int64_t>(labels.find(label));
    }));
  }
  void takeDiagonals();
  void sumAllBut(StringRef kept);
};
} // namespace

void Labelled::takeDiagonals() {
  for (size_t second = labels.size(); second-- > 0;) {
    size_t first = labels.find(labels[second]);
    if (first == second)
      continue;
    Dims order;
    for (size_t axis = 0; axis < labels.size(); ++axis)
      if (axis != first && axis != second)
        order.push_back(static_cast<int64_t>(axis));
    auto last = std::ssize(order);
    Size size = value.sizes()[first];
    order.append({static_cast<int64_t>(first), static_cast<int64_t>(second)});
    nodeOf(value).require(size.isStatic() && size == value.sizes()[second],
                          "a diagonal needs two equal static dims");
    value = value.transpose(order)
                .flatten(last, last + 2)
                .slice(last, 0, size, size.dim() + 1);
    char label = labels[first];
    labels.erase(second, 1).erase(first, 1).push_back(label);
    second = labels.size();
  }
}

void Labelled::sumAllBut(StringRef kept) {
  for (auto axis = std::ssize(labels); axis-- > 0;)
    if (!kept.contains(labels[axis])) {
      value = value.reduce(ReduceKind::Sum, axis).unflatten(axis, {});
      labels.erase(axis, 1);
    }
}

static Labelled contract(Labelled a, Labelled b, const std::string &kept) {
  a.sumAllBut(kept + b.labels);
  b.sumAllBut(kept + a.labels);
  std::string batch, rows, inner, columns;
  for (char label : a.labels)
    (!b.has(label)                     ? rows
     : llvm::is_contained(kept, label) ? batch
                                       : inner) += label;
  llvm::copy_if(b.labels, std::back_inserter(columns),
                [&](char label) { return !a.has(label); });
  auto first = std::ssize(batch);
  auto asMatrix = [&](const Labelled &x, const std::string &outer) {
    return x.inOrder(batch + outer + inner)
        .flatten(first, first + std::ssize(outer))
        .flatten(first + 1, first + 1 + std::ssize(inner));
  };
  Expr left = asMatrix(a, rows), right = asMatrix(b, columns);
  Expr result =
      inner.empty()
          ? left * right.unflatten(first + 1, {}).flatten(first, first)
          : left.matmul(right, /*transposeOther=*/true);
  return {result.unflatten(first + 1, b.sizesOf(columns))
              .unflatten(first, a.sizesOf(rows)),
          batch + rows + columns};
}

static Value convertEinsum(Node &node) {
  std::string equation = node.stringAttr("equation", "");
  llvm::erase(equation, ' ');
  auto [left, right] = StringRef(equation).split("->");
  auto terms = llvm::to_vector(llvm::split(left, ','));
  auto check = [&](bool holds) {
    node.require(holds,
                 "the equation '" + equation + "' does not fit its inputs");
  };
  check(terms.size() == node.inputs.size());
  constexpr StringRef kDigits = "9876543210";
  auto expand = [&](StringRef term, size_t dots) {
    auto [before, after] = term.split("...");
    check(llvm::all_of(before, llvm::isAlpha) &&
          llvm::all_of(after, llvm::isAlpha) && dots <= kDigits.size());
    return (before + kDigits.take_back(term.contains('.') ? dots : 0) + after)
        .str();
  };
  SmallVector<Labelled> operands;
  size_t mostDots = 0;
  for (auto [index, term] : llvm::enumerate(terms)) {
    Expr x = node.input(index);
    size_t dots = x.rank() - llvm::count_if(term, llvm::isAlpha);
    operands.push_back({x, expand(term, dots)});
    check(std::ssize(operands.back().labels) == x.rank());
    operands.back().takeDiagonals();
    mostDots = std::max(mostDots, dots);
  }
  std::string output = right.str();
  if (!StringRef(equation).contains("->")) {
    output = "...";
    for (char label = 'A'; label <= 'z'; ++label)
      if (llvm::isAlpha(label) && left.count(label) == 1)
        output += label;
  }
  output = expand(output, mostDots);

  Labelled result = operands.front();
  for (size_t next = 1; next < operands.size(); ++next) {
    std::string kept = output;
    for (const Labelled &later : llvm::drop_begin(operands, next + 1))
      kept += later.labels;
    result = contract(result, operands[next], kept);
  }
  result.sumAllBut(output);
  check(std::ranges::is_permutation(result.labels, output));
  return result.inOrder(output);
}

void onnx_import::addMatrixConverters(Converters &converters) {
  converters["Einsum"] = {convertEinsum};
  converters["Gemm"] = {convertGemm, "whole factors for integers"};
  converters["MatMul"] = {[](Node &node) {
    Expr factors[] = {node.input(0), node.input(1)};
    stretchToMeet(factors, /*spared=*/2);
    return multiply(factors[0], factors[1]);
  }};
  converters["MatMulInteger"] = {
      convertMatMulInteger,
      "in int32, unless the second factor is a constant matrix"};
  converters["QLinearMatMul"] = {[](Node &node) {
    Expr a = dequantizeInputs(node, 0, -2);
    return quantizeWithInputs(multiply(a, dequantizeInputs(node, 3, -1)), 6);
  }};
  converters["com.microsoft.QGemm"] = {convertQGemm};
  converters["com.microsoft.FusedGemm"] = {
      [](Node &node) {
        bool isLeaky = node.stringAttr("activation", "") == "LeakyRelu";
        return applyFusedActivation(
            convertGemm(node),
            {node.floatAttr("activation_alpha", isLeaky ? 0.01F : 0.2F),
             node.floatAttr("activation_beta", 0.5F)});
      },
      "Relu, LeakyRelu, Sigmoid, HardSigmoid or Tanh"};
  converters["com.microsoft.FusedMatMul"] = {convertFusedMatMul,
                                             "no transposed batches"};
}
