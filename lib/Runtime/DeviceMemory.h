// An allocation that a tensor owns.

#ifndef TBE_LIB_RUNTIME_DEVICEMEMORY_H
#define TBE_LIB_RUNTIME_DEVICEMEMORY_H

#include "tbe/Runtime/Device.h"

#include <utility>

namespace tbe::runtime {

struct DeviceMemory {
  explicit DeviceMemory(Device device) : device(std::move(device)) {}
  DeviceMemory(const DeviceMemory &) = delete;
  ~DeviceMemory() { free().IgnoreError(); }

  absl::Status free() {
    if (!address)
      return absl::OkStatus();
    const acl::Library &acl = device.acl();
    absl::Status status = device.makeCurrent();
    status.Update(
        acl.check(acl.aclrtFree(std::exchange(address, nullptr)), "aclrtFree"));
    return status;
  }

  Device device;
  void *address = nullptr;
};

} // namespace tbe::runtime

#endif // TBE_LIB_RUNTIME_DEVICEMEMORY_H
