// What an operator says about ranges and rounding. See docs/precision.md.

#ifndef TBE_DIALECT_IR_NUMERICS_H
#define TBE_DIALECT_IR_NUMERICS_H

#include "llvm/ADT/ArrayRef.h"

#include <cmath>
#include <optional>

namespace tbe {

/// Sizes beyond these leave float16 no room.
inline constexpr double kHuge = 0x1p14, kTiny = 0x1p-14;

/// How large the elements of a tensor are, whatever their sign. The defaults
/// describe a float input of the model.
struct Magnitude {
  /// No element is larger.
  double bound = INFINITY;
  /// An estimate of their size if the model's inputs are tiny.
  double least = 0;
  /// An estimate of the largest if the model's inputs are near 1.
  double usual = 1;
  /// Only for a constant: no element is smaller.
  std::optional<double> floor;
  /// The same as `usual`, of the elements that no mask or padding has filled.
  double unmasked = INFINITY;

  bool isConstant() const { return floor.has_value(); }
  static Magnitude of(double scalar);
  /// Of a tensor whose elements each come from one of `parts`.
  static Magnitude among(llvm::ArrayRef<Magnitude> parts);
};

/// What an operator makes of the rounding errors in its operands.
enum class Rounding : uint8_t {
  /// It copies elements, and computes nothing.
  Moves,
  /// They do not grow, and nothing ordinary leaves the range.
  Passes,
  /// The same, for a sum of two tensors, of which one may be a mask.
  Adds,
  /// It sums products of its first two operands on the cube.
  Multiplies,
  /// They can grow, or a result can leave the range.
  Amplifies,
  /// The same, for an exponential, which turns a mask into zeros.
  Exponentiates,
  /// They can decide a tie.
  Compares,
  /// They can change the result by as much as the result itself.
  Jumps,
};

struct Numerics {
  Rounding rounding = Rounding::Amplifies;
  /// Of the first result.
  Magnitude result;
};

} // namespace tbe

#endif // TBE_DIALECT_IR_NUMERICS_H
