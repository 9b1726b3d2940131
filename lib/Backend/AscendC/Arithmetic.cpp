#include "Arithmetic.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::ascendc;

/// The coefficients start with the constant.
static Term polynomial(Term x, ArrayRef<double> coefficients) {
  Term sum = x * coefficients.back();
  for (double coefficient :
       llvm::reverse(coefficients.drop_front().drop_back()))
    sum = (sum + coefficient) * x;
  return sum + coefficients.front();
}

/// `x * P(x^2) / Q(x^2)`, for a function that is 1 in float32 from `end` on.
/// The two fits below have a relative error under 5e-7, near zero too.
static Term oddSigmoid(Term x, double end, ArrayRef<double> p,
                       ArrayRef<double> q) {
  x = x.clamp(-end, end);
  return (x * polynomial(x * x, p) / polynomial(x * x, q)).clamp(-1, 1);
}

static Term tanhOf(Term x) {
  return oddSigmoid(
      x, 9, {1, 0.133810267, 3.49558983e-3, 2.06091063e-5, 1.33546925e-8},
      {1, 0.467143416, 2.58769877e-2, 3.28563736e-4, 7.77657135e-7});
}

static Term erfOf(Term x) {
  return oddSigmoid(x, 3.875,
                    {1.12837911, 0.188769132, 5.2571699e-2, 3.70551925e-3,
                     2.85340939e-4, 2.08722395e-6},
                    {1, 0.500625134, 0.113468125, 1.48482686e-2, 1.15126965e-3,
                     3.84981577e-5});
}

/// For what is at most 0, as Elu needs it.
static Term expM1Of(Term x) {
  Term half = tanhOf(x.apply(Node::Min, x.like(0)) * 0.5);
  return half * -2 / (half - 1);
}

/// From 0 to 1, as Softplus needs it: the series of 2 atanh(x / (x + 2)).
static Term log1pOf(Term x) {
  Term z = x / (x + 2);
  return z * polynomial(z * z, {2, 2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9, 2.0 / 11,
                                2.0 / 13});
}

static Term choose(Comparison comparison, Term a, Term b, Term ifTrue,
                   Term ifFalse) {
  return {a.formula,
          a.formula->select(comparison, a.id, b.id, ifTrue.id, ifFalse.id)};
}

Term ascendc::roundSmall(Term x) { return x + 0x1.8p23 - 0x1.8p23; }

static Term roundOf(Term x) {
  Term size = x.apply(Node::Abs), rounded = size + 0x1p23 - 0x1p23;
  return choose(Comparison::LT, size, x.like(0x1p23),
                choose(Comparison::LT, x, x.like(0), rounded * -1, rounded), x);
}

static Term floorOf(Term x) {
  Term rounded = roundOf(x);
  return choose(Comparison::GT, rounded, x, rounded - 1, rounded);
}

Term ascendc::truncateToByte(Term x, double lowest) {
  Term size = floorOf(x.apply(Node::Abs)),
       whole = choose(Comparison::LT, x, x.like(0), size * -1, size);
  // No integer lies on a tie.
  return whole - roundSmall((whole - (lowest + 127.5)) / 256) * 256;
}

static std::optional<Term> powerOf(Term x, std::optional<float> exponent) {
  if (exponent < 0 && exponent) {
    std::optional<Term> inverse = powerOf(x, -*exponent);
    return inverse ? std::optional(x.like(1) / *inverse) : std::nullopt;
  }
  if (exponent == 0.5)
    return x.apply(Node::Sqrt);
  Term power = x;
  for (int count = 1; count <= 4; ++count, power = power * x)
    if (exponent == count)
      return power;
  return std::nullopt;
}

static std::optional<Comparison> comparisonOf(arith::CmpFPredicate predicate) {
  using P = arith::CmpFPredicate;
  constexpr P kInOrder[] = {P::OLT, P::OLE, P::OGT, P::OGE, P::OEQ, P::UNE};
  const P *found = llvm::find(kInOrder, predicate);
  if (found == std::end(kInOrder))
    return std::nullopt;
  return static_cast<Comparison>(found - kInOrder);
}

static std::optional<Term> translate(Operation &op, ArrayRef<Term> x,
                                     Formula &formula) {
  using Result = std::optional<Term>;
  auto call = [&](Node::Kind kind) -> Result {
    return x.size() == 1 ? x[0].apply(kind) : x[0].apply(kind, x[1]);
  };
  // clang-format off
  return llvm::TypeSwitch<Operation *, Result>(&op)
      .Case<arith::AddFOp>([&](auto)                    { return call(Node::Add); })
      .Case<arith::SubFOp>([&](auto)                    { return call(Node::Sub); })
      .Case<arith::MulFOp, arith::AndIOp>([&](auto)     { return call(Node::Mul); })
      .Case<arith::DivFOp>([&](auto)                    { return call(Node::Div); })
      .Case<arith::MaximumFOp, arith::OrIOp>([&](auto)  { return call(Node::Max); })
      .Case<arith::MinimumFOp>([&](auto)                { return call(Node::Min); })
      .Case<math::ExpOp>([&](auto)                      { return call(Node::Exp); })
      .Case<math::LogOp>([&](auto)                      { return call(Node::Ln); })
      .Case<math::SqrtOp>([&](auto)                     { return call(Node::Sqrt); })
      .Case<arith::XOrIOp>([&](auto)                    { return (x[0] - x[1]).apply(Node::Abs); })
      .Case<math::TanhOp>([&](auto)                     { return tanhOf(x[0]); })
      .Case<math::ErfOp>([&](auto)                      { return erfOf(x[0]); })
      .Case<math::ExpM1Op>([&](auto)                    { return expM1Of(x[0]); })
      .Case<math::Log1pOp>([&](auto)                    { return log1pOf(x[0]); })
      .Case<math::RoundEvenOp>([&](auto)                { return roundOf(x[0]); })
      .Case<math::FloorOp>([&](auto)                    { return floorOf(x[0]); })
      .Case<math::CeilOp>([&](auto)                     { return floorOf(x[0] * -1) * -1; })
      .Case<math::PowFOp>([&](auto)                     { return powerOf(x[0], formula.constantOf(x[1].id)); })
      // clang-format on
      .Case([&](arith::ConstantOp constant) {
        auto real = dyn_cast<FloatAttr>(constant.getValue());
        return Term{&formula,
                    formula.constant(
                        real ? real.getValueAsDouble()
                             : cast<BoolAttr>(constant.getValue()).getValue())};
      })
      .Case([&](arith::CmpFOp compare) -> Result {
        std::optional<Comparison> comparison =
            comparisonOf(compare.getPredicate());
        if (!comparison)
          return std::nullopt;
        return choose(*comparison, x[0], x[1], x[0].like(1), x[0].like(0));
      })
      .Case([&](arith::SelectOp) {
        return Term{&formula, formula.select(x[0].id, x[1].id, x[2].id)};
      })
      .Default(std::nullopt);
}

std::optional<NodeId> Arithmetic::apply(ElementwiseOp op,
                                        ArrayRef<NodeId> operands,
                                        Formula &formula) {
  auto isBool = [](Value value) { return dataTypeOf(value) == DataType::Bool; };
  Body &body = bodies[{op.getKind(), op.getParamsAttr().getAsOpaquePointer(),
                       isBool(op.getInputs().back())}];
  if (!body.result) {
    OpBuilder builder(op.getContext());
    builder.setInsertionPointToEnd(&body.block);
    for (Value input : op.getInputs())
      body.block.addArgument(isBool(input) ? Type(builder.getI1Type())
                                           : builder.getF32Type(),
                             op.getLoc());
    body.result = op.buildScalarBody(builder, body.block.getArguments());
  }
  llvm::SmallDenseMap<Value, NodeId, 16> nodes;
  for (auto [argument, operand] :
       llvm::zip_equal(body.block.getArguments(), operands))
    nodes[argument] = operand;
  for (Operation &step : body.block) {
    auto terms = llvm::map_to_vector(step.getOperands(), [&](Value operand) {
      return Term{&formula, nodes.at(operand)};
    });
    std::optional<Term> result = translate(step, terms, formula);
    if (!result)
      return std::nullopt;
    nodes[step.getResult(0)] = result->id;
  }
  return nodes.at(body.result);
}
