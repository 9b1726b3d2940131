// The chains of operators that each chip runs as one kernel.

#ifndef TBE_TARGET_FUSIONRULES_H
#define TBE_TARGET_FUSIONRULES_H

#include "tbe/Target/Chip.h"

#include <vector>

namespace tbe {

/// One place in a chain.
struct FusionStep {
  /// GE operators. Empty stands for any elementwise one.
  std::vector<std::string> types;
  int least = 1;
  int most = 1;
  /// How many operands it must have, if that matters.
  std::optional<size_t> operands;
  /// The type that its result must have, if that matters.
  std::optional<DataType> dtype;
  /// Whether it may change the data type or the layout.
  bool converts = false;
};

/// Each member reads the one before it, and only the last is used outside.
struct FusionRule {
  /// CANN's name for it.
  std::string name;
  std::vector<FusionStep> steps;
  bool takesDynamicShapes = false;
  bool takesBroadcasts = true;
  bool needsWholeChannelTiles = false;
};

/// Automatic fusion, of any connected elementwise operators, is not a chain,
/// and every chip has it.
std::vector<FusionRule> builtinFusionRules(ChipFamily family);

/// Both the rule whose members after the cube are requested as one operator,
/// and that operator.
inline constexpr char kFixPipe[] = "FixPipe";

inline bool hasFixPipe(ChipFamily family) {
  return family == ChipFamily::Ascend310B || family == ChipFamily::Ascend910B;
}

/// Whether CANN has `type` only under `impl.dynamic`, for static shapes too.
bool hasOnlyDynamicImpl(std::string_view type);

} // namespace tbe

#endif // TBE_TARGET_FUSIONRULES_H
