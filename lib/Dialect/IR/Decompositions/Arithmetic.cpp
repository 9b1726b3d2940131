// Functions of elements, reductions and norms, in more common ones.

#include "Dialect/IR/Expr.h"

using namespace mlir;
using namespace tbe;
using enum ElementwiseKind;

static Expr cosine(Expr x) {
  // Halving is exact, unlike adding a right angle.
  Expr sine = (x * 0.5).apply(Sin);
  return sine * sine * -2 + 1;
}

static Expr hyperbolicCosine(Expr x) {
  // In two steps, so that it overflows no earlier than its value does.
  Expr root = (x.apply(Abs) * 0.5).apply(Exp);
  return root * 0.5 * root + x.like(0.5) / root / root;
}

/// log(1 + x), which keeps the bits of a small x.
static Expr logOfOnePlus(Expr x) {
  Expr sum = x + 1, kept = sum - 1, isLost = kept.apply(Equal, x.like(0));
  return isLost.apply(
      Select,
      {x, sum.apply(Log) * (x / isLost.apply(Select, {x.like(1), kept}))});
}

Decomposition ElementwiseOp::decompose(ExprBuilder &b) {
  Expr x = b(getOperand(0));
  auto inFloat32 = [&](auto function) -> Decomposition {
    return {{function(x.atLeastFloat32()).cast(x.element())}};
  };
  switch (getKind()) {
  case IsNan:
    return {{x.apply(NotEqual, x)}};
  case IsInf:
    return {{x.apply(Abs).apply(Equal, x.like(INFINITY))}};
  case HardSigmoid: {
    ArrayRef<float> params = getParamsAttr().asArrayRef();
    return {{(x * params[0] + params[1]).apply(Clip, {x.like(0), x.like(1)})}};
  }
  case Cos:
    return inFloat32(cosine);
  case Cosh:
    return inFloat32(hyperbolicCosine);
  case Sinh:
    return inFloat32([](Expr y) { return y.apply(Tanh) * y.apply(Cosh); });
  case Tan:
    return inFloat32([](Expr y) { return y.apply(Sin) / y.apply(Cos); });
  case Acos:
    // Near 1, a right angle less the arcsine would cancel.
    return inFloat32(
        [](Expr y) { return (y * -0.5 + 0.5).apply(Sqrt).apply(Asin) * 2; });
  case Softplus:
    return inFloat32([](Expr y) {
      return y.apply(Maximum, y.like(0)) +
             logOfOnePlus(y.apply(Abs).apply(Neg).apply(Exp));
    });
  default:
    return failure();
  }
}

Decomposition ReduceOp::decompose(ExprBuilder &b) {
  if (getKind() != ReduceKind::Prod || getAxes().size() == 1)
    return failure();
  Expr x = b(getInput());
  for (int64_t axis : getAxes())
    x = x.reduce(ReduceKind::Prod, axis);
  return {{x}};
}

Decomposition NormOp::decompose(ExprBuilder &b) {
  Type element = getElementTypeOrSelf(getInput());
  Expr x = b(getInput()).atLeastFloat32();
  Dims axes = llvm::to_vector(
      llvm::seq(x.rank() - std::ssize(dimsOf(getScale())), x.rank()));
  Expr mean = x.reduce(ReduceKind::Mean, axes);
  if (getShift())
    x = x - mean;
  Expr variance = (x * x).reduce(ReduceKind::Mean, axes),
       root = (variance + getEpsilon().convertToDouble()).apply(Sqrt),
       result = (x / root).cast(element) * b(getScale());
  if (!getShift())
    return {{result, root.apply(Reciprocal).cast(b.builder.getF32Type())}};
  return {{result + b(getShift()), mean.cast(element), variance.cast(element)}};
}

Decomposition MatMulOp::decompose(ExprBuilder &b) {
  Expr lhs = b(getLhs());
  if (lhs.element() != getType().getElementType())
    return failure();
  if (getBias())
    return {{b.create<MatMulOp>(lhs.element(), lhs, getRhs(), Value(),
                                getTransposeLhs(), getTransposeRhs()) +
             b(getBias()).cast(lhs.element())}};
  if (bitWidth(dataTypeOf(lhs)) <= 32 && isFloat(dataTypeOf(lhs)))
    return failure();
  // What the cube lacks is multiplied and summed.
  auto withDepthLast = [&](Expr x, bool hasIt) {
    Dims order = llvm::to_vector(llvm::seq(x.rank()));
    if (!hasIt)
      std::swap(order.end()[-1], order.end()[-2]);
    return x.transpose(order);
  };
  Expr rows = withDepthLast(lhs, !getTransposeLhs()),
       columns = withDepthLast(b(getRhs()), getTransposeRhs()),
       terms = rows.flatten(rows.rank() - 1, rows.rank() - 1) *
               columns.flatten(columns.rank() - 2, columns.rank() - 2);
  return {{terms.reduce(ReduceKind::Sum, terms.rank() - 1)
               .reshape(sizesOf(getResult()))}};
}
