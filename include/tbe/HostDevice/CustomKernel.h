// Lets the host device run an operator of the user's own, as installing an
// operator package lets a real device.

#ifndef TBE_HOSTDEVICE_CUSTOMKERNEL_H
#define TBE_HOSTDEVICE_CUSTOMKERNEL_H

#include "tbe/Kernels/Kernel.h"

namespace tbe {

struct CustomKernel {
  /// Refuses a call that the kernel cannot take. The kernel gets buffers in the
  /// storage layout, padding included.
  std::function<absl::StatusOr<Kernel>(const KernelCall &)> build;
  /// Whether its output may have the address of an input of the same size, as
  /// that of an elementwise operator will.
  bool worksInPlace = false;
};

/// For the rest of the process. It replaces any kernel that `type` had.
[[gnu::visibility("default")]] void installHostKernel(const std::string &type,
                                                      CustomKernel kernel);

} // namespace tbe

#endif // TBE_HOSTDEVICE_CUSTOMKERNEL_H
