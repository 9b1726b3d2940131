#include "IndexArithmetic.h"

#include "Analysis/Stages.h"
#include "Backend/Backends.h"
#include "Dialect/IR/Expr.h"
#include "Runtime/DecoderPorts.h"
#include "Transforms/Constants.h"
#include "tbe/Layout/Cast.h"

using namespace mlir;
using namespace tbe;
using enum ElementwiseKind;

namespace {
struct Bounds {
  Bounds join(Bounds other) const {
    return {std::min(least, other.least), std::max(most, other.most)};
  }
  bool fitsInt32() const { return least >= INT32_MIN && most <= INT32_MAX; }
  bool is(double number) const { return least == number && most == number; }

  double least = -0x1p63, most = 0x1p63;
};

class Simplifier {
public:
  Simplifier(const Target &target, int64_t cacheLength)
      : target(target), positions{0, static_cast<double>(cacheLength)} {}

  void run(func::FuncOp function);

private:
  Bounds of(Value value) const {
    return known.lookup_or(
        value, dataTypeOf(value) == DataType::Bool ? Bounds{0, 1} : Bounds());
  }
  Bounds find(Operation *op) const;
  Bounds find(ElementwiseOp op) const;
  Value withoutNeutral(ElementwiseOp op, ExprBuilder &b) const;
  Value inInt32(KernelOpInterface op, ExprBuilder &b) const;

  const Target &target;
  Bounds positions;
  DenseMap<Value, Bounds> known;
};
} // namespace

static Bounds boundsOfConstant(Value value) {
  constexpr int64_t kMostElements = 1 << 20;
  std::vector<double> all(
      std::min(numElements(toShape(dimsOf(value))), kMostElements));
  if (all.empty() || all.size() == kMostElements)
    return {};
  FailureOr<ConstantBytes> bytes = evaluateConstant(value);
  if (failed(bytes))
    return {};
  castElements(dataTypeOf(value), bytes->bytes.data(), DataType::Float64,
               all.data(), std::ssize(all));
  auto [least, most] = std::ranges::minmax(all);
  return {least, most};
}

Bounds Simplifier::find(ElementwiseOp op) const {
  Bounds a = of(op->getOperand(op.getKind() == Select)),
         b = of(op.getInputs().back());
  switch (op.getKind()) {
  case Add:
    return {a.least + b.least, a.most + b.most};
  case Sub:
    return {a.least - b.most, a.most - b.least};
  case Mul: {
    auto [least, most] = std::minmax({a.least * b.least, a.least * b.most,
                                      a.most * b.least, a.most * b.most});
    return {least, most};
  }
  case Abs:
    return {0, std::max(-a.least, a.most)};
  case Select:
  case Maximum:
  case Minimum:
    return a.join(b);
  default:
    return of(op);
  }
}

Bounds Simplifier::find(Operation *op) const {
  Value result = op->getResult(0);
  if (isConstant(result))
    return boundsOfConstant(result);
  return llvm::TypeSwitch<Operation *, Bounds>(op)
      .Case([&](ElementwiseOp elementwise) { return find(elementwise); })
      .Case([&](CastOp cast) {
        return bitWidth(dataTypeOf(cast)) >= 32 ? of(cast.getInput())
                                                : of(cast);
      })
      .Case([&](ReduceOp reduce) {
        Bounds each = of(reduce.getInput()).join({0, 0});
        Size count = product(sizesOf(reduce.getInput()));
        if (reduce.getKind() != ReduceKind::Sum || !count.isStatic())
          return of(reduce);
        auto terms = static_cast<double>(count.dim());
        return Bounds{each.least * terms, each.most * terms};
      })
      .Case([&](ReshapeOp reshape) { return of(reshape.getInput()); })
      .Default(of(result));
}

Value Simplifier::withoutNeutral(ElementwiseOp op, ExprBuilder &b) const {
  if (!llvm::is_contained({Add, Mul, And}, op.getKind()))
    return {};
  for (unsigned side : {0, 1})
    if (Value other = op.getOperand(1 - side);
        of(op.getOperand(side)).is(op.getKind() == Add ? 0 : 1) &&
        product(sizesOf(other)) == product(sizesOf(op)))
      return b(other).reshape(sizesOf(op));
  return {};
}

Value Simplifier::inInt32(KernelOpInterface op, ExprBuilder &b) const {
  Value result = op->getResult(0);
  auto fits = [&](Value value) { return of(value).fitsInt32(); };
  if (!isa<ElementwiseOp, ReduceOp>(op) ||
      dataTypeOf(result) != DataType::Int64 || !fits(result) ||
      !llvm::all_of(op->getOperands(), fits) ||
      !rowsOf(op, target, DataType::Int64).empty())
    return {};
  Type narrow = b.builder.getI32Type();
  SmallVector<Value> operands;
  for (Value operand : op->getOperands()) {
    // What it was cast from has the same numbers.
    auto cast = operand.getDefiningOp<CastOp>();
    operands.push_back(dataTypeOf(operand) == DataType::Bool
                           ? operand
                           : b(cast ? cast.getInput() : operand).cast(narrow));
  }
  Operation *copy = b.builder.clone(*op);
  copy->setOperands(operands);
  copy->getResult(0).setType(getTensorType(sizesOf(result), narrow));
  return b(copy->getResult(0)).cast(getElementTypeOrSelf(result));
}

void Simplifier::run(func::FuncOp function) {
  for (BlockArgument input : function.getArguments())
    if (llvm::is_contained<StringRef>(
            {decoder::kPosition, decoder::kPositions, decoder::kCachePosition},
            inputName(function, input.getArgNumber())))
      known[input] = positions;
  for (Operation &op : llvm::make_early_inc_range(function.getOps())) {
    if (op.getNumResults() != 1 ||
        !isa<RankedTensorType>(op.getResult(0).getType()) ||
        isFloat(dataTypeOf(op.getResult(0))))
      continue;
    Bounds bounds = find(&op);
    known[op.getResult(0)] = bounds;
    auto kernel = dyn_cast<KernelOpInterface>(op);
    if (!kernel || !isUndecided(kernel))
      continue;
    ImplicitLocOpBuilder builder(op.getLoc(), &op);
    ExprBuilder b(builder);
    auto elementwise = dyn_cast<ElementwiseOp>(op);
    Value simpler = elementwise ? withoutNeutral(elementwise, b) : Value();
    simpler = simpler ? simpler : inInt32(kernel, b);
    if (simpler) {
      op.getResult(0).replaceAllUsesWith(simpler);
      known.try_emplace(simpler, bounds);
    }
  }
}

void tbe::simplifyIndexArithmetic(func::FuncOp function, const Target &target,
                                  int64_t cacheLength) {
  Simplifier(target, cacheLength).run(function);
}
