// Interval arithmetic on sizes.

#include "tbe/Dialect/IR/Size.h"

#include <cmath>

using namespace tbe;

namespace {
/// Exact for any 64-bit integer.
using Real = long double;

/// Stands for no bound. x87 takes a hundred times as long over a true infinity.
constexpr Real kUnbounded = 1e1200L;

struct Bounds {
  Real low, high;
};
} // namespace

/// Takes 0 times infinity as 0.
static Bounds multiply(Bounds a, Bounds b) {
  auto times = [](Real x, Real y) { return x == 0 || y == 0 ? 0 : x * y; };
  auto [low, high] = std::minmax({times(a.low, b.low), times(a.low, b.high),
                                  times(a.high, b.low), times(a.high, b.high)});
  return {low, high};
}

static Bounds boundsOf(const Size &size, Size::Assume assume);

static Bounds boundsOf(const Size::Atom &atom, Size::Assume assume) {
  if (atom.kind == Size::Atom::Symbol) {
    auto [low, high] = atom.range;
    if (assume == Size::Assume::Typical)
      high = high.value_or(std::max(low, Size::kTypical));
    if (assume == Size::Assume::NotEmpty)
      low = std::max<int64_t>(low, 1);
    return {static_cast<Real>(low),
            high ? static_cast<Real>(*high) : kUnbounded};
  }
  Bounds a = boundsOf(atom.operands[0], assume),
         b = boundsOf(atom.operands[1], assume);
  if (atom.kind == Size::Atom::Min)
    return {std::min(a.low, b.low), std::min(a.high, b.high)};
  if (atom.kind == Size::Atom::Max)
    return {std::max(a.low, b.low), std::max(a.high, b.high)};
  b = {std::max<Real>(b.low, 1), std::max<Real>(b.high, 1)};
  return {std::floor(a.low / (a.low < 0 ? b.low : b.high)),
          std::floor(a.high / (a.high < 0 ? b.high : b.low))};
}

static Bounds boundsOf(const Size &size, Size::Assume assume) {
  auto exactly = [](int64_t value) {
    return Bounds{static_cast<Real>(value), static_cast<Real>(value)};
  };
  Bounds total = exactly(size.constantTerm());
  for (const Size::Term &term : size.terms()) {
    Bounds value = exactly(term.factor);
    for (const auto &atom : term.atoms)
      value = multiply(value, boundsOf(*atom, assume));
    total = {total.low + value.low, total.high + value.high};
  }
  return total;
}

Interval Size::bounds(Assume assume) const {
  if (!formula)
    return isKnown() ? Interval{constant, constant} : Interval{INT64_MIN};
  auto [low, high] = boundsOf(*this, assume);
  auto fit = [](Real value) {
    return static_cast<int64_t>(std::clamp<Real>(value, INT64_MIN, INT64_MAX));
  };
  return {fit(low), high > INT64_MAX ? std::nullopt : std::optional(fit(high))};
}
