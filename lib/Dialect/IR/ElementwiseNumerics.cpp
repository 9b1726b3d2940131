// The ranges and rounding of tbe.elementwise.

#include "tbe/Dialect/IR/TbeOps.h"

using namespace mlir;
using namespace tbe;
using enum Rounding;

/// A larger constant factor or term pushes ordinary values towards the end of a
/// range, or swallows their low bits.
static constexpr double kLargestMild = 32, kSmallestMild = 0x1p-10;

static double times(double a, double b) { return a == 0 || b == 0 ? 0 : a * b; }

static Magnitude times(const Magnitude &a, const Magnitude &b) {
  return {times(a.bound, b.bound), times(a.least, b.least),
          times(a.usual, b.usual)};
}

static Magnitude inverse(const Magnitude &x) {
  if (!x.isConstant())
    return {.least = 1 / x.bound, .usual = 1 / x.usual};
  double largest = 1 / x.floor.value_or(0);
  return {largest, 1 / x.least, largest, 1 / x.bound};
}

static Magnitude power(const Magnitude &x, double exponent) {
  Magnitude base = exponent < 0 ? inverse(x) : x;
  auto raise = [&](double size) { return std::pow(size, std::abs(exponent)); };
  return {raise(base.bound), raise(base.least), raise(base.usual)};
}

static Magnitude capped(const Magnitude &x, double cap) {
  return {std::min(x.bound, cap), std::min(x.least, cap),
          std::min(x.usual, cap)};
}

/// A function with the slope `gain` near 0, and about 1 far from it.
static Magnitude damped(const Magnitude &x, double gain) {
  return {x.bound, x.least * gain, x.usual};
}

/// A gate, or an ordinary constant.
static bool isMildFactor(const Magnitude &x) {
  return x.bound <= kLargestMild &&
         (!x.isConstant() || x.bound >= kSmallestMild);
}

static Numerics add(const Magnitude &a, const Magnitude &b, bool subtracts) {
  Magnitude sum{a.bound + b.bound, std::max(a.least, b.least),
                std::max(a.usual, b.usual)};
  if (sum.usual > kHuge)
    sum.unmasked = std::min(a.usual, b.usual);
  if (!a.isConstant() && !b.isConstant())
    return {subtracts ? Amplifies : Adds, sum};
  return {(a.isConstant() ? a : b).bound <= kLargestMild ? Passes : Amplifies,
          sum};
}

Numerics ElementwiseOp::getNumerics(ArrayRef<Magnitude> operands) {
  using enum ElementwiseKind;
  const Magnitude &x = operands.front(), &y = operands.back();
  // A lower limit below 0, or an upper one above it, makes nothing larger.
  auto limit = [&](unsigned index, double side) {
    return getSplatFloat(getInputs()[index]).value_or(side) * side <= 0
               ? Magnitude::of(0)
               : operands[index];
  };
  switch (getKind()) {
  case Identity:
    return {Moves, Magnitude::among(x)};
  case Select:
    return {Moves, Magnitude::among(operands.drop_front())};
  case Abs:
  case Neg:
  case Asinh:
    return {Passes, Magnitude::among(x)};
  case Maximum:
  case Minimum: {
    double side = getKind() == Maximum ? 1 : -1;
    return {Passes, Magnitude::among({limit(0, side), limit(1, side)})};
  }
  case Clip:
    return {Passes, capped(Magnitude::among({x, limit(1, 1), limit(2, -1)}),
                           std::max(operands[1].bound, y.bound))};
  case Relu:
    return {Passes, damped(x, 0.7)};
  case Relu6:
    return {Passes, capped(damped(x, 0.7), 6)};
  case LeakyRelu:
  case Elu: {
    Magnitude slope =
        Magnitude::of(std::max(std::abs(getParamsAttr()[0]), 1.0F));
    return {isMildFactor(slope) ? Passes : Amplifies,
            times(damped(x, 0.7), slope)};
  }
  case Gelu:
  case GeluTanh:
  case HardSwish:
  case Mish:
  case Swish:
    return {Passes, damped(x, 0.5)};
  case Softplus:
    return {Passes, {x.bound + 1, 0.5, std::max(x.usual, 1.0)}};
  case HardSigmoid:
  case Sigmoid:
    return {Passes, {.bound = 1, .least = 0.25}};
  case Erf:
  case Tanh:
    return {Passes, capped(x, 1)};
  case Atan:
    return {Passes, capped(x, 2)};
  case Add:
  case Sub:
    return add(x, y, getKind() == Sub);
  case Mul:
    return {isMildFactor(x) || isMildFactor(y) ? Passes : Amplifies,
            times(x, y)};
  case Div:
    return {y.isConstant() && isMildFactor(inverse(y)) ? Passes : Amplifies,
            times(x, inverse(y))};
  case Reciprocal:
    return {Amplifies, power(x, -1)};
  case Sqrt:
    return {Amplifies, power(x, 0.5)};
  case Pow: {
    std::optional<double> exponent = getSplatFloat(getInputs()[1]);
    return {Amplifies, exponent ? power(x, *exponent) : Magnitude()};
  }
  case Exp:
    return {Exponentiates, {std::exp(x.bound), std::exp(-x.bound)}};
  case Acos:
  case Acosh:
  case Cosh:
  case Log:
    return {Amplifies, {.least = 0x1p-4}};
  case Asin:
  case Atanh:
  case Sinh:
    return {Amplifies, {.least = x.least, .usual = x.usual}};
  case Cos:
    return {Jumps, {.bound = 1, .least = 0.25}};
  case Sin:
    return {Jumps, capped(x, 1)};
  case Tan:
    return {Jumps, {.least = std::min(x.least, 1.0)}};
  case Ceil:
  case Floor:
  case Round:
    return {Jumps, {x.bound + 1, 1, std::max(x.usual, 1.0)}};
  case FloorMod:
  case Mod:
    return {Jumps, capped(x, y.bound)};
  case Sign:
    return {Compares, {.bound = 1, .least = 1}};
  case Equal:
  case NotEqual:
  case Less:
  case LessEqual:
  case Greater:
  case GreaterEqual:
  case IsInf:
  case IsNan:
    return {Compares};
  case And:
  case BitwiseAnd:
  case BitwiseOr:
  case BitwiseXor:
  case Invert:
  case LeftShift:
  case Not:
  case Or:
  case RightShift:
    return {};
  }
  llvm_unreachable("unknown elementwise kind");
}
