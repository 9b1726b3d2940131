// A fused group as one kernel, whose intermediates never reach device memory.

#ifndef TBE_LIB_HOSTDEVICE_FUSEDKERNEL_H
#define TBE_LIB_HOSTDEVICE_FUSEDKERNEL_H

#include "Device.h"
#include "OpJson.h"

namespace tbe::acl {

/// The task has the sizes of its arguments, but no addresses yet. As in CANN,
/// the arguments are the Data nodes and then the outputs that no member reads.
absl::StatusOr<Task> buildFusedTask(const FusedGroup &group);

} // namespace tbe::acl

#endif // TBE_LIB_HOSTDEVICE_FUSEDKERNEL_H
