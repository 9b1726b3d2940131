#include "PossibleValues.h"

#include "tbe/Layout/Cast.h"

using namespace mlir;
using namespace tbe;
using Numbers = PossibleValues::Numbers;

static Numbers distinct(ArrayRef<double> all) {
  constexpr size_t kMost = 4;
  Numbers numbers;
  for (double number : all) {
    if (!llvm::is_contained(numbers, number))
      numbers.push_back(number);
    if (numbers.size() > kMost || std::isnan(number))
      return {};
  }
  return numbers;
}

static Numbers elementsOf(ConstantOp op) {
  auto dense = dyn_cast<DenseElementsAttr>(op.getValue());
  if (!dense)
    return {};
  if (dense.isSplat())
    dense = dense.resizeSplat(dense.getType().clone({1}));
  std::vector<double> all(dense.size());
  castElements(dataTypeOf(op), toBytes(dense).data(), DataType::Float64,
               all.data(), dense.size());
  return distinct(all);
}

static double combine(ElementwiseKind kind, double a, double b) {
  switch (kind) {
  case ElementwiseKind::Add:
    return a + b;
  case ElementwiseKind::Sub:
    return a - b;
  case ElementwiseKind::Mul:
    return a * b;
  case ElementwiseKind::Minimum:
    return std::min(a, b);
  default:
    return NAN;
  }
}

Numbers PossibleValues::find(Value value, int depth) {
  Operation *op = value.getDefiningOp();
  constexpr int kDeepest = 32;
  if (auto constant = dyn_cast_or_null<ConstantOp>(op))
    return elementsOf(constant);
  if (dataTypeOf(value) == DataType::Bool)
    return {0, 1};
  if (!op || depth == kDeepest)
    return {};
  auto of = [&](Value operand) { return (*this)(operand, depth + 1); };
  auto among = [&](ValueRange parts) {
    SmallVector<double> all;
    for (Value part : parts) {
      if (of(part).empty())
        return Numbers();
      all.append(of(part));
    }
    return distinct(all);
  };
  return llvm::TypeSwitch<Operation *, Numbers>(op)
      .Case([&](DeferredOp deferred) {
        return of(deferred.getBody()->back().getOperand(0));
      })
      .Case([&](CastOp cast) {
        Numbers numbers = of(cast.getInput());
        return isFloat(dataTypeOf(cast)) ||
                       llvm::all_of(numbers,
                                    [](double x) { return x == 0 || x == 1; })
                   ? numbers
                   : Numbers();
      })
      .Case([&](ScatterOp scatter) {
        return scatter.getKind() == ScatterKind::Replace
                   ? among({scatter.getInput(), scatter.getUpdates()})
                   : Numbers();
      })
      .Case([&](ElementwiseOp elementwise) {
        if (elementwise.getKind() == ElementwiseKind::Select)
          return among(op->getOperands().drop_front());
        SmallVector<double> all;
        if (op->getNumOperands() == 2)
          for (double a : of(op->getOperand(0)))
            for (double b : of(op->getOperand(1)))
              all.push_back(combine(elementwise.getKind(), a, b));
        return distinct(all);
      })
      .Case([&](KernelOpInterface kernel) {
        return among(kernel.getMovedOperands());
      })
      .Default(Numbers());
}

Numbers PossibleValues::operator()(Value value, int depth) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  Numbers numbers = find(value, depth);
  return known[value] = numbers;
}
