// What each kind of tbe.elementwise takes, and does to padding.

#ifndef TBE_LIB_DIALECT_IR_ELEMENTWISEKINDS_H
#define TBE_LIB_DIALECT_IR_ELEMENTWISEKINDS_H

#include "tbe/Dialect/IR/TbeAttributes.h"

namespace tbe {

/// What a function makes of padding.
enum class PaddingRule : uint8_t {
  /// Zero stays zero, and nothing finite overflows.
  Keeps,
  /// Only zero is safe, and stays zero.
  KeepsZero,
  /// Anything finite gives something finite.
  Bounded,
  /// Only zero is safe, and gives something finite.
  FiniteAtZero,
  /// Zero is neutral.
  Additive,
  /// Zero cancels anything finite.
  Multiplicative,
  Unsafe,
  /// It has a bool among its types, and runs only row-major.
  Unblocked,
};

enum class Domain : uint8_t { Any, Numbers, Floats, Integers, Bools };

struct KindInfo {
  ElementwiseKind kind;
  Domain domain;
  PaddingRule padding;
  size_t inputs = 1, params = 0;
};

const KindInfo &infoOf(ElementwiseKind kind);

} // namespace tbe

#endif // TBE_LIB_DIALECT_IR_ELEMENTWISEKINDS_H
