// All that the compiler knows about the chip it compiles for.

#ifndef TBE_TARGET_TARGET_H
#define TBE_TARGET_TARGET_H

#include "tbe/Target/OpStore.h"

#include "absl/types/span.h"

namespace tbe {

/// Vector operators that a cube kernel can apply to its result.
struct EpilogueRule {
  /// CANN's name for this fusion.
  std::string_view name;
  /// The GE operators that can start it.
  std::vector<std::string_view> heads;
  /// The choices for each operator after that. Any prefix fuses too.
  std::vector<std::vector<std::string_view>> steps;
};

class Target {
public:
  /// Fails for an unknown chip, and for one whose operators are not described.
  static absl::StatusOr<Target> builtin(std::string_view socVersion);

  const Chip &chip() const { return chipInfo; }

  /// An operator that the chip lacks has no kernels.
  const OpInfo &op(std::string_view type) const;

  /// Whether the AI Core runs `type` with `dtype` and `format` on both ports.
  bool hasKernel(std::string_view type, DataType dtype,
                 Format format = Format::ND) const {
    return op(type).hasAiCoreKernel({dtype, format}, {dtype, format});
  }

  absl::Span<const EpilogueRule> epilogues() const;

private:
  Target(Chip chip, const OpStore &store)
      : chipInfo(std::move(chip)), store(&store) {}

  Chip chipInfo;
  const OpStore *store;
};

} // namespace tbe

#endif // TBE_TARGET_TARGET_H
