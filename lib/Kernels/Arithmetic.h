// Arithmetic on single elements that never traps or overflows into undefined
// behaviour.

#ifndef TBE_LIB_KERNELS_ARITHMETIC_H
#define TBE_LIB_KERNELS_ARITHMETIC_H

#include <cmath>
#include <cstdint>
#include <type_traits>

namespace tbe::kernels {

/// The larger and the smaller, with NaN if either is.
template <typename T>
T larger(T a, T b) {
  return a < b || std::isnan(b) ? b : a;
}
template <typename T>
T smaller(T a, T b) {
  return b < a || std::isnan(b) ? b : a;
}
template <typename T>
T clip(T x, std::type_identity_t<T> low, std::type_identity_t<T> high) {
  return smaller(larger(x, low), high);
}

/// Integers as unsigned, so that overflow wraps.
template <typename T>
auto wrapping(T x) {
  if constexpr (std::is_integral_v<T>)
    return static_cast<uint64_t>(x);
  else
    return x;
}

/// Whether dividing by `b` can trap.
template <typename T>
bool isTrappingDivisor(T b) {
  return b == 0 || (std::is_signed_v<T> && b == static_cast<T>(-1));
}

template <typename T>
auto divide(T a, T b) {
  if constexpr (std::is_integral_v<T>)
    return isTrappingDivisor(b) ? wrapping(a) * wrapping(b) : wrapping(a / b);
  else
    return a / b;
}

/// The same, but integers round down and not towards zero.
template <typename T>
auto divideDown(T a, T b) {
  auto quotient = divide(a, b);
  if constexpr (std::is_integral_v<T> && std::is_signed_v<T>)
    quotient -= !isTrappingDivisor(b) && a % b != 0 && (a < 0) != (b < 0);
  return quotient;
}

/// The remainder with the sign of `a`.
template <typename T>
T truncatedMod(T a, T b) {
  if constexpr (std::is_integral_v<T>)
    return isTrappingDivisor(b) ? 0 : a % b;
  else
    return std::fmod(a, b);
}

/// The remainder with the sign of `b`.
template <typename T>
T flooredMod(T a, T b) {
  T rest = truncatedMod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

template <typename T>
auto power(T base, T exponent) {
  if constexpr (std::is_integral_v<T>) {
    // Only 1 and -1 have a reciprocal that does not truncate to zero.
    uint64_t factor = wrapping(base);
    uint64_t result = exponent >= 0 || factor == 1 || factor == UINT64_MAX;
    for (uint64_t bits = wrapping(exponent); bits != 0; bits >>= 1) {
      result *= bits & 1 ? factor : 1;
      factor *= factor;
    }
    return result;
  } else {
    return std::pow(base, exponent);
  }
}

} // namespace tbe::kernels

#endif // TBE_LIB_KERNELS_ARITHMETIC_H
