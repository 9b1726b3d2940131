// The kernels that the device has: those that users installed, then our own.

#ifndef TBE_LIB_HOSTDEVICE_INSTALLEDKERNELS_H
#define TBE_LIB_HOSTDEVICE_INSTALLEDKERNELS_H

#include "tbe/HostDevice/CustomKernel.h"

namespace tbe::acl {

CustomKernel installedKernel(const std::string &type);

} // namespace tbe::acl

#endif // TBE_LIB_HOSTDEVICE_INSTALLEDKERNELS_H
