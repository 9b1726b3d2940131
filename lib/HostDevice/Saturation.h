// float16 arithmetic on a chip that has no infinities.

#ifndef TBE_LIB_HOSTDEVICE_SATURATION_H
#define TBE_LIB_HOSTDEVICE_SATURATION_H

#include "tbe/Kernels/Kernel.h"

namespace tbe::acl {

/// The registers of the core that this thread stands in for.
struct FloatUnit {
  static FloatUnit &current();

  bool saturates = false;
  bool overflowed = false;
};

/// As `buildKernel`. While the unit saturates, a float16 result that would be
/// infinite is 65504 with its sign, one that would be NaN is 0, and the unit
/// has overflowed. A kernel that only copies elements leaves them as they are.
absl::StatusOr<Kernel> buildSaturatingKernel(const KernelCall &call);

} // namespace tbe::acl

#endif // TBE_LIB_HOSTDEVICE_SATURATION_H
