// The `.json` that CANN's op compiler writes beside a kernel binary.

#ifndef TBE_LIB_RUNTIME_KERNELFACTS_H
#define TBE_LIB_RUNTIME_KERNELFACTS_H

#include "tbe/Layout/DataType.h"
#include "tbe/Layout/Status.h"

#include <cstddef>
#include <vector>

namespace tbe::runtime {

/// The bytes of one element, or none.
using Element = std::vector<std::byte>;

Element elementOf(int64_t value, DataType dtype);

struct KernelFacts {
  std::string symbol;
  /// Absent if a tiling function decides.
  std::optional<uint32_t> blockDim;
  /// The bytes of each, or -1 if a tiling function decides.
  std::vector<int64_t> workspaces;
  /// What each input, output and workspace must be filled with first. The list
  /// may end early, or go on with arguments that CANN adds.
  std::vector<Element> presets;
  uint8_t scheduleMode = 0;
  bool onAiCore = true;
  bool takesTiling = false;
  bool takesOverflowBuffer = false;
  /// Whether absent operands take an argument.
  bool takesPlaceholders = false;
  /// Whether a variadic operand is one argument.
  bool foldsArguments = false;
  /// Whether it asks for a sync address in a way that only GE understands.
  bool syncsThroughGe = false;

  static absl::StatusOr<KernelFacts> read(const std::string &path);

  /// Says why the kernel cannot be launched with just these tensors.
  absl::Status checkLaunch(size_t numInputs, size_t numOutputs) const;
};

} // namespace tbe::runtime

#endif // TBE_LIB_RUNTIME_KERNELFACTS_H
