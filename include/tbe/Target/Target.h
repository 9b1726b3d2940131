// All that the compiler knows about the chip it compiles for.

#ifndef TBE_TARGET_TARGET_H
#define TBE_TARGET_TARGET_H

#include "tbe/Target/FusionRules.h"
#include "tbe/Target/OpStore.h"

#include "absl/types/span.h"
#include <memory>

namespace tbe {

inline constexpr char kAnyBackend[] = "auto", kGeBackend[] = "ge",
                      kAclnnBackend[] = "aclnn";

class TimeModel;

/// Where the description of a chip comes from.
struct TargetSpec {
  /// May be empty if there is a platform file.
  std::string socVersion;
  /// Operator stores, of which later ones win.
  std::vector<std::string> opInfo;
  std::string platformConfig;
  /// The only back end that may be used. If empty or "auto", all compete.
  std::string backend;
  /// A file that tbe-fit-times wrote, in place of the built-in figures.
  std::string timeFigures;

  /// The chip alone, which needs no operator store.
  absl::StatusOr<Chip> findChip() const;

  /// Unless files are named, names those of the CANN install that the
  /// environment points at, if there is one.
  void useCannInstall();
};

/// The operators of a chip, and the chains of them that it fuses.
struct Repertoire {
  OpStore operators;
  std::vector<FusionRule> fusionRules;
};

class Target {
public:
  /// Fails for an unknown chip and a malformed file. `added` wins over what is
  /// built in or read.
  static absl::StatusOr<Target> load(const TargetSpec &spec,
                                     const Repertoire &added = {});

  const Chip &chip() const { return chipInfo; }
  const TimeModel &times() const { return *timeModel; }

  /// The only back end that may be used, or empty.
  const std::string &backend() const { return onlyBackend; }
  bool allows(std::string_view name) const {
    return (onlyBackend.empty() || onlyBackend == name) &&
           (name != kGeBackend || chipInfo.hasGeOperators());
  }
  /// The same chip with that back end alone.
  Target only(std::string_view name) const;

  /// An operator that the chip lacks has no kernels.
  const OpInfo &op(std::string_view type) const;

  absl::Span<const FusionRule> fusionRules() const {
    return repertoire->fusionRules;
  }

private:
  Target(Chip chip, std::shared_ptr<const TimeModel> times,
         Repertoire repertoire)
      : chipInfo(std::move(chip)), timeModel(std::move(times)),
        repertoire(std::make_shared<const Repertoire>(std::move(repertoire))) {}

  Chip chipInfo;
  std::shared_ptr<const TimeModel> timeModel;
  std::string onlyBackend;
  std::shared_ptr<const Repertoire> repertoire;
};

} // namespace tbe

#endif // TBE_TARGET_TARGET_H
