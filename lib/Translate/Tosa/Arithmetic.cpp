// Elementwise ops, reductions and changes of type.

#include "Converters.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::tosa_import;
using enum ElementwiseKind;

template <typename Op>
static bool ignoresNan(Op op) {
  return op.getNanMode() == tosa::NanPropagationMode::IGNORE &&
         holdsFloats(op->getOperand(0));
}

static Expr nanAs(Expr x, Expr other) {
  return x.apply(IsNan).apply(Select, {other, x});
}

Expr tosa_import::ignoringNan(Expr x, bool smallest,
                              function_ref<Expr(Expr)> extreme) {
  double loser = smallest ? INFINITY : -INFINITY;
  Expr marks =
      x.apply(IsNan).apply(Select, {x.like(smallest), x.like(!smallest)});
  return extreme(marks)
      .apply(Equal, x.like(smallest))
      .apply(Select, {x.like(NAN), extreme(nanAs(x, x.like(loser)))});
}

static Expr wide(Expr x) { return x.cast(x.owner->builder.getI64Type()); }

static int widthOf(Type element) {
  return static_cast<int>(element.getIntOrFloatBitWidth());
}

/// The bits of `x` as an unsigned number, in int64.
static Expr zeroExtended(Expr x) {
  int bits = widthOf(x.element());
  x.owner->require(bits < 64, "it takes at most 32 bits");
  Expr result = wide(x);
  return result.apply(BitwiseAnd, result.like(std::ldexp(1, bits) - 1));
}

/// What rounds a shift to the right by `count` to the nearest, or 0 for none.
static Expr halfStep(Expr count) {
  return count.like(1).apply(LeftShift, count).apply(RightShift, count.like(1));
}

static Expr convertClamp(tosa::ClampOp op, Step &s) {
  Expr x = s[0];
  auto bound = [&](Attribute value) {
    s.require(cast<TypedAttr>(value).getType() == x.element(),
              "its bounds must have the type of its elements");
    return s.constant(
        DenseElementsAttr::get(RankedTensorType::get({}, x.element()), value));
  };
  // Producers write the largest finite number for no bound.
  auto isOpen = [](Attribute value, bool below) {
    auto number = dyn_cast<FloatAttr>(value);
    return number && number.getValue().isNegative() == below &&
           (number.getValue().isInfinity() || number.getValue().isLargest());
  };
  Expr low = bound(op.getMinVal()), high = bound(op.getMaxVal());
  if (ignoresNan(op))
    x = nanAs(x, low);
  if (isOpen(op.getMaxVal(), /*below=*/false))
    return x.apply(Maximum, low);
  return isOpen(op.getMinVal(), /*below=*/true) ? x.apply(Minimum, high)
                                                : x.apply(Clip, {low, high});
}

static Expr convertMul(Step &s) {
  double shift = s.number(2, "the shift");
  if (shift == 0)
    return s[0].cast(s.resultElement()) * s[1].cast(s.resultElement());
  Expr product = wide(s[0]) * wide(s[1]), count = product.like(shift);
  return (product + halfStep(count))
      .apply(RightShift, count)
      .cast(s.resultElement());
}

static Expr convertNegate(Step &s) {
  double zeros = s.number(1, "the zero point") + s.number(2, "the zero point");
  if (holdsFloats(s[0]) || widthOf(s[0].element()) >= 32)
    return s[0].apply(Neg);
  Expr x = s[0].cast(s.builder.getI32Type());
  return (x.like(zeros) - x)
      .apply(Clip, {x.like(s[0].lowest()), x.like(-s[0].lowest() - 1)})
      .cast(s.resultElement());
}

static Expr convertRightShift(tosa::ArithmeticRightShiftOp op, Step &s) {
  if (!op.getRound())
    return s[0].apply(RightShift, s[1]);
  return (wide(s[0]) + halfStep(wide(s[1])))
      .apply(RightShift, wide(s[1]))
      .cast(s.resultElement());
}

static Expr convertTable(Step &s) {
  s.require(s[0].element().isInteger(8) && s[1].size(0) == 256,
            "only tables of int8 are supported");
  return s[1].gather(s[0].cast(s.builder.getI32Type()) + 128, 0);
}

static Expr convertCast(Step &s) {
  Expr x = s[0];
  Type to = s.resultElement();
  if (to.isInteger(1) && x.element() != to)
    return x.apply(NotEqual, x.like(0));
  if (!holdsFloats(x) || !to.isInteger())
    return x.cast(to);
  // TOSA rounds and saturates, where tbe.cast truncates.
  x = x.apply(Round);
  if (double count = std::ldexp(1, widthOf(to)); widthOf(to) < 32) {
    double least = to.isUnsignedInteger() ? 0 : -count / 2;
    x = x.atLeastFloat32();
    x = x.apply(Clip, {x.like(least), x.like(least + count - 1)});
  }
  return x.cast(to);
}

/// In int64, since it is specified to the bit.
static Expr convertRescale(tosa::RescaleOp op, Step &s) {
  auto read = [&](unsigned index, bool isUnsigned) {
    return isUnsigned ? zeroExtended(s[index]) : wide(s[index]);
  };
  auto parameter = [&](unsigned index) {
    return op.getPerChannel() ? wide(s[index]) : wide(s[index]).reshape({});
  };
  Expr x = read(0, op.getInputUnsigned()), shift = parameter(2),
       half = halfStep(shift);
  if (s.number(3, "the zero point") != 0)
    x = x - read(3, op.getInputUnsigned()).reshape({});
  if (op.getRoundingMode() == tosa::RoundingMode::DOUBLE_ROUND) {
    Expr more = shift.apply(Greater, x.like(31))
                    .apply(Select, {x.like(0x1p30), x.like(0)});
    half = x.apply(Less, x.like(0)).apply(Select, {half - more, half + more});
  }
  x = (x * parameter(1) + half).apply(RightShift, shift);
  if (s.number(4, "the zero point") != 0)
    x = x + read(4, op.getOutputUnsigned()).reshape({});
  double count = std::ldexp(1, widthOf(s.resultElement())),
         least = op.getOutputUnsigned() ? 0 : -count / 2;
  return x.apply(Clip, {x.like(least), x.like(least + count - 1)})
      .cast(s.resultElement());
}

static Expr convertArgMax(tosa::ArgMaxOp op, Step &s) {
  Expr x = ignoresNan(op) ? nanAs(s[0], s[0].like(-INFINITY)) : s[0];
  return s.create<ArgExtremeOp>(s.builder.getI64Type(), x, op.getAxis(), false)
      .cast(s.resultElement());
}

template <typename Op>
static void addKind(Converters &converters, ElementwiseKind kind) {
  converters.add<Op>([=](Step &s) {
    return s[0].apply(kind, SmallVector<Value>(s.operands.drop_front()));
  });
}

template <typename Op>
static void addExtreme(Converters &converters, ElementwiseKind kind) {
  converters.add<Op>([=](Op op, Step &s) {
    return ignoresNan(op) ? nanAs(s[0], s[1]).apply(kind, nanAs(s[1], s[0]))
                          : s[0].apply(kind, s[1]);
  });
}

template <typename Op>
static void addReduction(Converters &converters, ReduceKind kind) {
  converters.add<Op>([=](Op op, Step &s) {
    auto reduce = [&](Expr x) { return x.reduce(kind, int64_t{op.getAxis()}); };
    if constexpr (requires { op.getNanMode(); })
      if (ignoresNan(op))
        return ignoringNan(s[0], kind == ReduceKind::Min, reduce);
    if (s[0].element().isInteger(1))
      return reduce(s[0].cast(s.builder.getI32Type())).cast(s[0].element());
    return reduce(s[0]);
  });
}

void tosa_import::addArithmetic(Converters &all) {
  addKind<tosa::AbsOp>(all, Abs);
  addKind<tosa::AddOp>(all, Add);
  addKind<tosa::BitwiseAndOp>(all, BitwiseAnd);
  addKind<tosa::BitwiseNotOp>(all, Invert);
  addKind<tosa::BitwiseOrOp>(all, BitwiseOr);
  addKind<tosa::BitwiseXorOp>(all, BitwiseXor);
  addKind<tosa::CeilOp>(all, Ceil);
  addKind<tosa::CosOp>(all, Cos);
  addKind<tosa::EqualOp>(all, Equal);
  addKind<tosa::ErfOp>(all, Erf);
  addKind<tosa::ExpOp>(all, Exp);
  addKind<tosa::FloorOp>(all, Floor);
  addKind<tosa::GreaterEqualOp>(all, GreaterEqual);
  addKind<tosa::GreaterOp>(all, Greater);
  addKind<tosa::IntDivOp>(all, Div);
  addKind<tosa::LogOp>(all, Log);
  addKind<tosa::LogicalAndOp>(all, And);
  addKind<tosa::LogicalLeftShiftOp>(all, LeftShift);
  addKind<tosa::LogicalNotOp>(all, Not);
  addKind<tosa::LogicalOrOp>(all, Or);
  addKind<tosa::LogicalXorOp>(all, NotEqual);
  addKind<tosa::PowOp>(all, Pow);
  addKind<tosa::ReciprocalOp>(all, Reciprocal);
  addKind<tosa::SelectOp>(all, Select);
  addKind<tosa::SigmoidOp>(all, Sigmoid);
  addKind<tosa::SinOp>(all, Sin);
  addKind<tosa::SubOp>(all, Sub);
  addKind<tosa::TanhOp>(all, Tanh);
  addExtreme<tosa::MaximumOp>(all, Maximum);
  addExtreme<tosa::MinimumOp>(all, Minimum);
  addReduction<tosa::ReduceAllOp>(all, ReduceKind::Min);
  addReduction<tosa::ReduceAnyOp>(all, ReduceKind::Max);
  addReduction<tosa::ReduceMaxOp>(all, ReduceKind::Max);
  addReduction<tosa::ReduceMinOp>(all, ReduceKind::Min);
  addReduction<tosa::ReduceProductOp>(all, ReduceKind::Prod);
  addReduction<tosa::ReduceSumOp>(all, ReduceKind::Sum);
  all.add<tosa::ArgMaxOp>(convertArgMax);
  all.add<tosa::ArithmeticRightShiftOp>(convertRightShift);
  all.add<tosa::CastOp>(convertCast);
  all.add<tosa::ClampOp>(convertClamp);
  all.add<tosa::LogicalRightShiftOp>([](Step &s) {
    return zeroExtended(s[0])
        .apply(RightShift, wide(s[1]))
        .cast(s.resultElement());
  });
  all.add<tosa::MulOp>(convertMul);
  all.add<tosa::NegateOp>(convertNegate);
  all.add<tosa::RescaleOp>(convertRescale);
  all.add<tosa::RsqrtOp>(
      [](Step &s) { return s[0].apply(Sqrt).apply(Reciprocal); });
  all.add<tosa::TableOp>(convertTable);
}
