// The ranges and rounding of all operators but tbe.elementwise.

#include "ShapeRules.h"

using namespace mlir;
using namespace tbe;
using enum Rounding;

Magnitude Magnitude::of(double scalar) {
  double size = std::isnan(scalar) ? INFINITY : std::abs(scalar);
  return {size, size, size, size};
}

Magnitude Magnitude::among(ArrayRef<Magnitude> parts) {
  Magnitude whole{.bound = 0, .least = INFINITY, .usual = 0};
  std::optional<double> unmasked;
  for (const Magnitude &part : parts) {
    // Zeros, as in padding, are exact in every type.
    if (part.bound == 0)
      continue;
    whole.bound = std::max(whole.bound, part.bound);
    whole.least = std::min(whole.least, part.least);
    whole.usual = std::max(whole.usual, part.usual);
    if (!part.isConstant() || part.usual <= kHuge)
      unmasked =
          std::max(unmasked.value_or(0), std::min(part.usual, part.unmasked));
  }
  whole.unmasked = unmasked.value_or(INFINITY);
  whole.least = std::min(whole.least, whole.usual);
  return whole;
}

/// A mask is there to lose against the other elements. If it wins, that is an
/// overflow.
static Magnitude extremeOf(ArrayRef<Magnitude> operands) {
  Magnitude result = Magnitude::among(operands);
  result.usual = std::min(result.usual, result.unmasked);
  return result;
}

static double atLeast(const Size &size) {
  return std::max<double>(static_cast<double>(size.bounds().min), 1);
}

static double atMost(const Size &size) {
  std::optional<int64_t> most = size.bounds().max;
  return most ? std::max<double>(static_cast<double>(*most), 1) : INFINITY;
}

/// `depth` terms of random sign, and then the bias, make up each element.
static Numerics multiply(Operation *op, ArrayRef<Magnitude> operands,
                         const Size &depth) {
  bool isExact = !isFloat(dataTypeOf(op->getResult(0)));
  // Without this, a rough estimate would compound from layer to layer.
  auto sizeOf = [&](const Magnitude &factor) {
    return factor.isConstant() ? factor.least
           : !isExact && factor.usual > 0x1p-6 && factor.usual < 0x1p8
               ? 1
               : factor.usual;
  };
  double gain = std::sqrt(atLeast(depth));
  Magnitude bias = operands.size() > 2 ? operands[2] : Magnitude::of(0);
  return {Multiplies,
          {.least = std::max(gain * operands[0].least * operands[1].least,
                             bias.least),
           .usual = std::max(gain * sizeOf(operands[0]) * sizeOf(operands[1]),
                             bias.usual)}};
}

Numerics ConvOp::getNumerics(ArrayRef<Magnitude> operands) {
  return multiply(*this, operands,
                  product(ArrayRef(sizesOf(getFilter())).drop_front()));
}

Numerics ConvTransposeOp::getNumerics(ArrayRef<Magnitude> operands) {
  return multiply(
      *this, operands,
      floorDiv(sizesOf(getFilter())[0], static_cast<int64_t>(getGroups())));
}

Numerics MatMulOp::getNumerics(ArrayRef<Magnitude> operands) {
  return multiply(*this, operands,
                  sizesOf(getLhs()).end()[getTransposeLhs() ? -2 : -1]);
}

Numerics CastOp::getNumerics(ArrayRef<Magnitude> operands) {
  DataType to = dataTypeOf(getResult());
  return {isFloat(to)            ? Amplifies
          : to == DataType::Bool ? Compares
                                 : Jumps,
          Magnitude::among(operands)};
}

Numerics PoolOp::getNumerics(ArrayRef<Magnitude> operands) {
  return {Passes, getKind() == PoolKind::Max ? extremeOf(operands)
                                             : Magnitude::among(operands)};
}

Numerics ResizeOp::getNumerics(ArrayRef<Magnitude> operands) {
  return {getKind() == ResizeKind::Nearest ? Moves : Passes,
          Magnitude::among(operands)};
}

Numerics LrnOp::getNumerics(ArrayRef<Magnitude> operands) {
  // With a bias of 1 or more, it only damps.
  if (getBias().convertToFloat() >= 1 && !getAlpha().isNegative() &&
      !getBeta().isNegative())
    return {Passes, Magnitude::among(operands)};
  return {};
}

Numerics ReduceOp::getNumerics(ArrayRef<Magnitude> operands) {
  Magnitude result = Magnitude::among(operands);
  if (getKind() == ReduceKind::Prod)
    return {};
  if (getKind() != ReduceKind::Sum)
    return {Passes,
            getKind() == ReduceKind::Mean ? result : extremeOf(operands)};
  result.bound = INFINITY;
  return {Amplifies, result};
}

Numerics CumSumOp::getNumerics(ArrayRef<Magnitude> operands) {
  return {Amplifies, {.least = operands[0].least, .usual = operands[0].usual}};
}

Numerics SoftmaxOp::getNumerics(ArrayRef<Magnitude> operands) {
  if (getLog())
    return {Exponentiates,
            {.least = 0x1p-4, .usual = std::max(operands[0].usual, 1.0)}};
  return {Exponentiates, {.bound = 1, .least = 0x1p-6}};
}

Numerics tbe::normalize(const Magnitude &input, ArrayRef<Magnitude> parameters,
                        const Size &count, double epsilon) {
  const Magnitude &scale = parameters[0];
  Magnitude shift = parameters.size() > 1 ? parameters[1] : Magnitude::of(0);
  // An input far below the root of epsilon stays small.
  double root = std::sqrt(epsilon),
         unit = input.least >= root ? 1 : input.least / root;
  return {Amplifies,
          {std::sqrt(atMost(count)) * scale.bound + shift.bound,
           std::max(unit * scale.least, shift.least),
           std::max(scale.usual, shift.usual)}};
}

Numerics NormOp::getNumerics(ArrayRef<Magnitude> operands) {
  return normalize(operands[0], operands.drop_front(),
                   product(sizesOf(getScale())),
                   getEpsilon().convertToDouble());
}

Numerics ArgExtremeOp::getNumerics(ArrayRef<Magnitude>) { return {Compares}; }

Numerics TopKOp::getNumerics(ArrayRef<Magnitude> operands) {
  return {Compares, extremeOf(operands)};
}

Numerics PadOp::getNumerics(ArrayRef<Magnitude> operands) {
  return {Moves,
          Magnitude::among(
              {operands[0], Magnitude::of(getValue().convertToDouble())})};
}

Numerics GatherOp::getNumerics(ArrayRef<Magnitude> operands) {
  return {Moves, Magnitude::among(operands[0])};
}

Numerics GatherElementsOp::getNumerics(ArrayRef<Magnitude> operands) {
  return {Moves, Magnitude::among(operands[0])};
}

Numerics ScatterOp::getNumerics(ArrayRef<Magnitude> operands) {
  Magnitude result = Magnitude::among({operands[0], operands[2]});
  if (getKind() == ScatterKind::Replace)
    return {Moves, result};
  return {Amplifies, {.usual = result.usual}};
}

Numerics AscendQuantOp::getNumerics(ArrayRef<Magnitude>) { return {Jumps}; }
