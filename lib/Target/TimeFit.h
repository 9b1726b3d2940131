// Fits a time model to measured kernels.

#ifndef TBE_LIB_TARGET_TIMEFIT_H
#define TBE_LIB_TARGET_TIMEFIT_H

#include "tbe/Target/TimeModel.h"

namespace tbe {

struct Measurement {
  Work work;
  double microseconds;
  /// The family of models that it comes from.
  std::string family;

  /// As a share of the measured time.
  double errorOf(const TimeModel &model) const {
    return std::abs(model.microseconds(work) / microseconds - 1);
  }
};

/// Moves the prices of `start` as far as the measurements bear out. A class
/// that has few follows the others.
TimeModel fitTimes(const TimeModel &start,
                   absl::Span<const Measurement> measurements);

/// The error of each measurement, in a fit to the other families alone.
std::vector<double> heldOutErrors(const TimeModel &start,
                                  absl::Span<const Measurement> measurements);

} // namespace tbe

#endif // TBE_LIB_TARGET_TIMEFIT_H
