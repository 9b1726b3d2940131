// A fused group as one kernel, whose intermediates never reach device memory.

#ifndef TBE_LIB_HOSTDEVICE_FUSEDKERNEL_H
#define TBE_LIB_HOSTDEVICE_FUSEDKERNEL_H

#include "Device.h"
#include "OpJson.h"

namespace tbe::acl {

struct FusedKernel {
  /// It has the sizes of its arguments, but no addresses yet. As in CANN, they
  /// are the Data nodes, and then the outputs that are used outside.
  Task task;
  /// For each argument, 1 if the kernel has chosen to add into it.
  std::vector<int> zeroed;

  static absl::StatusOr<FusedKernel> build(FusedGroup group);
};

} // namespace tbe::acl

#endif // TBE_LIB_HOSTDEVICE_FUSEDKERNEL_H
