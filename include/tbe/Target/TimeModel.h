// Estimates how long work takes on a chip. Formats, fusion and the report all
// ask here. See docs/time.md.

#ifndef TBE_TARGET_TIMEMODEL_H
#define TBE_TARGET_TIMEMODEL_H

#include "tbe/Target/Work.h"

#include <array>

namespace tbe {

/// A time is the sum of a few amounts, each at the price of the kernel's class.
class TimeModel {
public:
  enum Term : uint8_t { Launch, Cores, Cache, Ddr, Cube, Vector, NumTerms };
  using Terms = std::array<double, NumTerms>;

  struct Class {
    /// In microseconds for one unit of each amount.
    Terms prices;
    /// How many kinds of kernels they were fitted to.
    int64_t kernels = 0;
  };

  /// From the clock, buses and units of `chip` alone. A fit starts here.
  static TimeModel nominal(const Chip &chip);
  /// Fitted to public profiles.
  static TimeModel builtin(const Chip &chip);
  /// Reads what `print` wrote, for a chip of the same family. What the file
  /// leaves out is built in.
  static absl::StatusOr<TimeModel> read(const std::string &path,
                                        const Chip &chip);
  std::string print() const;

  const Chip &chip() const { return chipInfo; }
  Class &operator[](KernelClass kind) {
    return classes[static_cast<size_t>(kind)];
  }
  const Class &operator[](KernelClass kind) const {
    return classes[static_cast<size_t>(kind)];
  }

  /// Without its hidden kernels.
  Terms amountsOf(const Work &work) const;
  double microseconds(const Work &work) const;
  /// The part of that which starting its kernels takes.
  double launchMicroseconds(const Work &work) const;

  /// In whole nanoseconds, which planners can add up and compare exactly.
  int64_t costOf(const Work &work) const;
  /// What a kernel with so many `operands` is sure to save on one of `bytes`,
  /// if it joins the kernel that makes it: the read, and a share of its launch.
  int64_t savingOfJoining(int64_t bytes, int64_t operands) const;

private:
  explicit TimeModel(Chip chip) : chipInfo(std::move(chip)) {}

  int64_t vectorCores() const;

  Chip chipInfo;
  double cacheBytes = 0;
  std::array<Class, kKernelClasses> classes;
};

} // namespace tbe

#endif // TBE_TARGET_TIMEMODEL_H
