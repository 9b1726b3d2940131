// The arithmetic of each kind of tbe.elementwise, for back ends that generate
// code. The kernels in lib/Kernels are written apart, and check it.

#include "tbe/Dialect/IR/TbeOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <numbers>

using namespace mlir;
using namespace tbe;
using enum ElementwiseKind;

namespace {
class ScalarBuilder {
public:
  ScalarBuilder(OpBuilder &builder, Location loc, Type element)
      : builder(builder), loc(loc), isUnsigned(element.isUnsignedInteger()),
        type(isUnsigned
                 ? builder.getIntegerType(element.getIntOrFloatBitWidth())
                 : element) {}

  Value build(ElementwiseKind kind, ValueRange x, ArrayRef<float> params);

private:
  Value number(double value) {
    TypedAttr attribute =
        isa<FloatType>(type)
            ? TypedAttr(builder.getFloatAttr(type, value))
            : builder.getIntegerAttr(type, static_cast<int64_t>(value));
    return arith::ConstantOp::create(builder, loc, attribute);
  }
  template <typename Op, typename... Operands>
  Value make(Operands... operands) {
    return Op::create(builder, loc, operands...);
  }
  template <typename Float, typename Signed, typename Unsigned = Signed>
  Value byType(ValueRange x) {
    if (isa<FloatType>(type))
      return make<Float>(x[0], x[1]);
    return isUnsigned ? make<Unsigned>(x[0], x[1]) : make<Signed>(x[0], x[1]);
  }
  Value compare(ValueRange x, arith::CmpFPredicate floats,
                arith::CmpIPredicate signedly,
                arith::CmpIPredicate unsignedly) {
    if (isa<FloatType>(type))
      return make<arith::CmpFOp>(floats, x[0], x[1]);
    return make<arith::CmpIOp>(isUnsigned ? unsignedly : signedly, x[0], x[1]);
  }
  template <typename... Operands>
  Value of(ElementwiseKind kind, Operands... operands) {
    return build(kind, ValueRange{operands...}, {});
  }

  OpBuilder &builder;
  Location loc;
  bool isUnsigned;
  Type type;
};
} // namespace

Value ScalarBuilder::build(ElementwiseKind kind, ValueRange x,
                           ArrayRef<float> params) {
  using F = arith::CmpFPredicate;
  using I = arith::CmpIPredicate;
  Value a = x[0];
  auto negative = [&](Value value) { return of(Less, value, number(0)); };
  auto times = [&](Value value, double factor) {
    return of(Mul, value, number(factor));
  };
  auto plus = [&](Value value, double term) {
    return of(Add, value, number(term));
  };
  auto unit = [&](Value value) {
    return of(Clip, value, number(0), number(1));
  };
  // clang-format off
  switch (kind) {
  case Identity:     return a;
  case Acos:         return make<math::AcosOp>(a);
  case Acosh:        return make<math::AcoshOp>(a);
  case Asin:         return make<math::AsinOp>(a);
  case Asinh:        return make<math::AsinhOp>(a);
  case Atan:         return make<math::AtanOp>(a);
  case Atanh:        return make<math::AtanhOp>(a);
  case Ceil:         return make<math::CeilOp>(a);
  case Cos:          return make<math::CosOp>(a);
  case Cosh:         return make<math::CoshOp>(a);
  case Erf:          return make<math::ErfOp>(a);
  case Exp:          return make<math::ExpOp>(a);
  case Floor:        return make<math::FloorOp>(a);
  case Log:          return make<math::LogOp>(a);
  case Round:        return make<math::RoundEvenOp>(a);
  case Sin:          return make<math::SinOp>(a);
  case Sinh:         return make<math::SinhOp>(a);
  case Sqrt:         return make<math::SqrtOp>(a);
  case Tan:          return make<math::TanOp>(a);
  case Tanh:         return make<math::TanhOp>(a);
  case Add:          return byType<arith::AddFOp, arith::AddIOp>(x);
  case Sub:          return byType<arith::SubFOp, arith::SubIOp>(x);
  case Mul:          return byType<arith::MulFOp, arith::MulIOp>(x);
  case Div:          return byType<arith::DivFOp, arith::DivSIOp, arith::DivUIOp>(x);
  case Mod:          return byType<arith::RemFOp, arith::RemSIOp, arith::RemUIOp>(x);
  case Maximum:      return byType<arith::MaximumFOp, arith::MaxSIOp, arith::MaxUIOp>(x);
  case Minimum:      return byType<arith::MinimumFOp, arith::MinSIOp, arith::MinUIOp>(x);
  case Pow:          return byType<math::PowFOp, math::IPowIOp>(x);
  case Equal:        return compare(x, F::OEQ, I::eq, I::eq);
  case NotEqual:     return compare(x, F::UNE, I::ne, I::ne);
  case Less:         return compare(x, F::OLT, I::slt, I::ult);
  case LessEqual:    return compare(x, F::OLE, I::sle, I::ule);
  case Greater:      return compare(x, F::OGT, I::sgt, I::ugt);
  case GreaterEqual: return compare(x, F::OGE, I::sge, I::uge);
  case Select:       return make<arith::SelectOp>(a, x[1], x[2]);
  case And:
  case BitwiseAnd:   return make<arith::AndIOp>(a, x[1]);
  case Or:
  case BitwiseOr:    return make<arith::OrIOp>(a, x[1]);
  case BitwiseXor:   return make<arith::XOrIOp>(a, x[1]);
  case Not:
  case Invert:       return of(BitwiseXor, a, number(-1));
  case LeftShift:    return make<arith::ShLIOp>(a, x[1]);
  case RightShift:   return isUnsigned ? make<arith::ShRUIOp>(a, x[1]) : make<arith::ShRSIOp>(a, x[1]);
  case Neg:          return times(a, -1);
  case Abs:          return of(Select, negative(a), of(Neg, a), a);
  case Sign:         return of(Select, of(Greater, a, number(0)), number(1), of(Select, negative(a), number(-1), a));
  case IsNan:        return of(NotEqual, a, a);
  case IsInf:        return of(Equal, of(Abs, a), number(INFINITY));
  case Reciprocal:   return of(Div, number(1), a);
  case Clip:         return of(Minimum, of(Maximum, a, x[1]), x[2]);
  case Relu:         return of(Maximum, a, number(0));
  case Relu6:        return of(Clip, a, number(0), number(6));
  case LeakyRelu:    return of(Select, negative(a), times(a, params[0]), a);
  case Elu:          return of(Select, negative(a), times(make<math::ExpM1Op>(a), params[0]), a);
  case Sigmoid:      return of(Reciprocal, plus(of(Exp, of(Neg, a)), 1));
  case HardSigmoid:  return unit(plus(times(a, params[0]), params[1]));
  case HardSwish:    return of(Mul, a, unit(plus(times(a, 1.0 / 6), 0.5)));
  case Swish:        return of(Mul, a, of(Sigmoid, times(a, params[0])));
  case Softplus:     return of(Add, of(Relu, a), make<math::Log1pOp>(of(Exp, of(Neg, of(Abs, a)))));
  case Mish:         return of(Mul, a, of(Tanh, of(Softplus, a)));
  case Gelu:         return of(Mul, times(a, 0.5), plus(of(Erf, times(a, 1 / std::numbers::sqrt2)), 1));
  // clang-format on
  case GeluTanh: {
    Value cubic = of(Mul, a, plus(times(of(Mul, a, a), 0.044715), 1));
    return of(Mul, times(a, 0.5),
              plus(of(Tanh, times(cubic, std::sqrt(2 / std::numbers::pi))), 1));
  }
  case FloorMod: {
    Value rest = of(Mod, a, x[1]);
    Value isOpposite = of(And, of(NotEqual, rest, number(0)),
                          of(BitwiseXor, negative(rest), negative(x[1])));
    return of(Select, isOpposite, of(Add, rest, x[1]), rest);
  }
  }
  llvm_unreachable("unknown elementwise kind");
}

Value ElementwiseOp::buildScalarBody(OpBuilder &builder, ValueRange elements) {
  getContext()->loadDialect<arith::ArithDialect, math::MathDialect>();
  // Floats may come in another width. Only the op knows an integer's sign.
  Type given = elements.back().getType();
  return ScalarBuilder(builder, getLoc(),
                       isa<FloatType>(given)
                           ? given
                           : getElementTypeOrSelf(getInputs().back()))
      .build(getKind(), elements, getParams().value_or(ArrayRef<float>()));
}
