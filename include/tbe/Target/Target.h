// All that the compiler knows about the chip it compiles for.

#ifndef TBE_TARGET_TARGET_H
#define TBE_TARGET_TARGET_H

#include "tbe/Target/OpStore.h"

#include "absl/types/span.h"
#include <memory>

namespace tbe {

/// Where the description of a chip comes from.
struct TargetSpec {
  /// May be empty if there is a platform file.
  std::string socVersion;
  /// Operator stores, of which later ones win.
  std::vector<std::string> opInfo;
  std::string platformConfig;

  /// The chip alone, which needs no operator store.
  absl::StatusOr<Chip> findChip() const;

  /// Unless files are named, names those of the CANN install that the
  /// environment points at, if there is one.
  void useCannInstall();
};

class Target {
public:
  /// Fails for an unknown chip, a malformed file, and a chip whose operators
  /// are not described.
  static absl::StatusOr<Target> load(const TargetSpec &spec);

  const Chip &chip() const { return chipInfo; }

  /// An operator that the chip lacks has no kernels.
  const OpInfo &op(std::string_view type) const;

private:
  Target(Chip chip, OpStore store)
      : chipInfo(std::move(chip)),
        store(std::make_shared<const OpStore>(std::move(store))) {}

  Chip chipInfo;
  std::shared_ptr<const OpStore> store;
};

} // namespace tbe

#endif // TBE_TARGET_TARGET_H
