// What kernels leave outside the elements of their results.

#ifndef TBE_LIB_HOSTDEVICE_PADDING_H
#define TBE_LIB_HOSTDEVICE_PADDING_H

#include "tbe/Kernels/Kernel.h"

namespace tbe::acl {

/// Has `kernel` write junk into its result's padding, unless CANN's source
/// shows zeros there.
Kernel withJunk(const KernelCall &call, Kernel kernel);

/// The bytes that CANN clears before `call` may add into its result, or 0.
int64_t clearedBytes(const KernelCall &call);

} // namespace tbe::acl

#endif // TBE_LIB_HOSTDEVICE_PADDING_H
