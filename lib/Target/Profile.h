// The kernel times that a device's profiler wrote.

#ifndef TBE_LIB_TARGET_PROFILE_H
#define TBE_LIB_TARGET_PROFILE_H

#include "tbe/Target/Work.h"

namespace tbe {

/// All runs of one operator on the same tensors.
struct ProfiledKernel {
  /// Those of its runs, each once.
  std::vector<std::string> names;
  /// Without tensors if the profile has no shapes, or dynamic ones.
  KernelOutline outline;
  /// Only a table of several profiles has these.
  std::string chip, source;
  int64_t runs = 0;
  /// The median.
  double microseconds = 0;

  bool hasShapes() const { return !outline.outputs.empty(); }
};

struct Profile {
  std::vector<ProfiledKernel> kernels;
  /// One for each kind of row that is left out or may be misread.
  std::vector<std::string> warnings;
};

/// Reads msprof's `op_summary.csv` or `kernel_details.csv`, as it is written or
/// a spreadsheet saves it. Tasks that are no kernels are left out.
absl::StatusOr<Profile> readProfile(const std::string &path);

/// The least of `values` that `share` of them do not pass. There must be one.
double quantile(std::vector<double> values, double share = 0.5);

} // namespace tbe

#endif // TBE_LIB_TARGET_PROFILE_H
