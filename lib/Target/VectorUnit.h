// What a kernel in Ascend C can count on.

#ifndef TBE_LIB_TARGET_VECTORUNIT_H
#define TBE_LIB_TARGET_VECTORUNIT_H

#include "tbe/Target/Chip.h"

namespace tbe {

/// The unit of copies, and the alignment of every vector operand.
inline constexpr int64_t kBlockBytes = 32;

struct VectorUnit {
  /// Empty for a chip that we generate no kernels for.
  static std::optional<VectorUnit> of(const Chip &chip);

  /// bisheng's `--cce-aicore-arch`, and the kind of binary that it makes.
  std::string_view architecture, magic;
  int64_t cores;
  /// Of the Unified Buffer, below what the library keeps for itself.
  int64_t bufferBytes;
  /// How many double-buffered queues inputs can have, and outputs too.
  int64_t queues = 4;
  /// Whether DataCopyPad moves less than whole blocks.
  bool hasPaddedCopy = false;
  /// Whether DataCopy works within the Unified Buffer.
  bool hasLocalCopy = true;
  bool hasGather = true;
  /// Whether Select takes a bit for every element.
  bool hasSelect = true;
  /// Whether Maxs, Mins, Relu, LeakyRelu and the reductions take float.
  bool hasAllFloatCalls = true;
  bool hasBFloat16 = false;
};

} // namespace tbe

#endif // TBE_LIB_TARGET_VECTORUNIT_H
