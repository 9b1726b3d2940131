// Operators that move elements, as gathers and other plain moves.

#include "Dialect/IR/Expr.h"
#include "Indices.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tbe;
using enum ElementwiseKind;

/// Whether `op` is `x < 0 ? x + length : x`.
static bool wraps(ElementwiseOp op) {
  auto test = op.getOperand(0).getDefiningOp<ElementwiseOp>();
  auto sum = op.getOperand(1).getDefiningOp<ElementwiseOp>();
  return op.getKind() == Select && test && test.getKind() == Less && sum &&
         sum.getKind() == Add && test.getOperand(0) == op.getOperand(2) &&
         sum.getOperand(0) == op.getOperand(2) &&
         matchPattern(test.getOperand(1), m_Zero());
}

static bool countsFromFront(Value indices, int depth) {
  Operation *op = indices.getDefiningOp();
  // A decoder is given only tokens and positions.
  if (!op)
    return indices.getParentBlock()->getParentOp()->hasAttr(
        TbeDialect::kCacheLengthAttr);
  if (depth == 0)
    return false;
  auto holds = [&](Value value) { return countsFromFront(value, depth - 1); };
  return llvm::TypeSwitch<Operation *, bool>(op)
      .Case([](ConstantOp constant) {
        auto values = dyn_cast<DenseIntElementsAttr>(constant.getValue());
        return values && llvm::none_of(values, std::mem_fn(&APInt::isNegative));
      })
      .Case([&](DeferredOp deferred) {
        return holds(deferred.getBody()->back().getOperand(0));
      })
      .Case([](RangeOp range) {
        Size last = range.getLimit() - range.getStepAttr().getInt();
        return (range.getStepAttr().getInt() > 0 ? range.getStart()[0] : last)
                   .bounds()
                   .min >= 0;
      })
      .Case([](ArgExtremeOp) { return true; })
      .Case([&](TopKOp top) { return indices == top.getIndices(); })
      .Case([&](CastOp cast) {
        return bitWidth(dataTypeOf(cast)) >= 32 && holds(cast.getInput());
      })
      .Case([&](ElementwiseOp elementwise) {
        ElementwiseKind kind = elementwise.getKind();
        if (kind == Select)
          return wraps(elementwise) ||
                 llvm::all_of(op->getOperands().drop_front(), holds);
        return kind == Abs ||
               (kind == Maximum && llvm::any_of(op->getOperands(), holds)) ||
               (llvm::is_contained({Add, Mul, Div, Minimum}, kind) &&
                llvm::all_of(op->getOperands(), holds));
      })
      .Case([&](KernelOpInterface other) {
        ValueRange moved = other.getMovedOperands();
        return !moved.empty() && llvm::all_of(moved, holds);
      })
      .Default(false);
}

bool tbe::countsFromFront(Value indices) {
  return ::countsFromFront(indices, /*depth=*/8);
}

static Expr fromFront(Expr indices, const Size &length) {
  if (countsFromFront(indices))
    return indices;
  return indices.apply(Less, indices.like(0))
      .apply(Select,
             {indices + indices.owner->number(length).cast(indices.element()),
              indices});
}

Decomposition GatherOp::decompose(ExprBuilder &b) {
  if (countsFromFront(getIndices()))
    return failure();
  int64_t axis = getAxisAttr().getInt();
  Expr x = b(getInput());
  return {{x.gather(fromFront(b(getIndices()), x.size(axis)), axis)}};
}

Decomposition GatherElementsOp::decompose(ExprBuilder &b) {
  Expr x = b(getInput()), indices = b(getIndices());
  std::optional<Expr> places;
  Size stride = 1;
  for (int64_t axis = x.rank(); axis-- > 0; stride = stride * x.size(axis)) {
    Sizes sizes(x.rank(), 1);
    sizes[axis] = indices.size(axis);
    Expr own =
        axis == getAxisAttr().getInt()
            ? fromFront(indices, x.size(axis)).cast(b.builder.getI64Type())
            : b.range(0, sizes[axis]).reshape(sizes);
    places = places ? *places + own * b.number(stride) : own;
  }
  return {{x.reshape(stride).gather(places.value_or(indices), 0)}};
}

Decomposition ScatterOp::decompose(ExprBuilder &b) {
  if (countsFromFront(getIndices()))
    return failure();
  Expr x = b(getInput());
  return {{b.create<ScatterOp>(
      x.element(), getKind(), x,
      fromFront(b(getIndices()), x.size(getAxisAttr().getInt())), getUpdates(),
      getAxis())}};
}

Decomposition SliceOp::decompose(ExprBuilder &b) {
  Expr x = b(getInput());
  for (int64_t axis = 0; axis < x.rank(); ++axis)
    if (Expr places =
            b.range(getOffsets()[axis], getSizes()[axis], getStrides()[axis]);
        getStrides()[axis] < 0 || getSizes()[axis] != x.size(axis))
      x = x.gather(places.apply(Abs), axis);
  return {{x}};
}

Decomposition PadOp::decompose(ExprBuilder &b) {
  if (getMode() == PadMode::Constant)
    return failure();
  Expr x = b(getInput());
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const Size &low = getLow()[axis], &high = getHigh()[axis];
    if (low == 0 && high == 0)
      continue;
    Expr places = b.range(0 - low, x.size(axis) + low + high),
         last = b.number(x.size(axis) - 1);
    places = getMode() == PadMode::Edge
                 ? places.apply(Minimum, last).apply(Maximum, places.like(0))
                 : (last - (last - places.apply(Abs)).apply(Abs)).apply(Abs);
    x = x.gather(places, axis);
  }
  return {{x}};
}

/// A choice between `x` and itself broadcasts it, whatever its type.
Decomposition ExpandOp::decompose(ExprBuilder &b) {
  Type flag = b.builder.getI1Type();
  if (getType().getElementType() == flag)
    return failure();
  return {{b.constant(getSplat(RankedTensorType::get({}, flag), 1))
               .expand(sizesOf(getResult()))
               .apply(Select, {getInput(), getInput()})}};
}

Decomposition ShapeOp::decompose(ExprBuilder &b) {
  if (getValues().empty())
    return failure();
  auto numbers = llvm::map_to_vector(
      getValues(), [&](const Size &size) { return b.number(size); });
  return {{stack(numbers, 0).reshape(sizesOf(getResult()))}};
}
