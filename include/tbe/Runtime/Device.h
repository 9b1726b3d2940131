// One NPU, or the host device, opened through AscendCL.

#ifndef TBE_RUNTIME_DEVICE_H
#define TBE_RUNTIME_DEVICE_H

#include "tbe/Runtime/Acl.h"

#include <memory>

namespace tbe {

struct DeviceOptions {
  int32_t id = 0;
  /// For aclInit, which reads it only the first time in a process.
  std::string configPath;
  /// An aclrtContext of the caller's on this device, to work in instead of the
  /// default one. It must outlive the device, which is then neither initialized
  /// nor set nor reset.
  void *context = nullptr;
};

/// Copies share the device, which is reset once no copy, tensor or session is
/// left on it. Any thread may use it: work on a device first makes its context
/// that thread's current one.
class Device {
public:
  static absl::StatusOr<Device> open(const acl::Library &acl,
                                     const DeviceOptions &options = {});

  /// Calls aclFinalize, as CANN wants before a process ends, if it was `open`
  /// that called aclInit. Fails while a device is in use. CANN 8.1 cannot start
  /// again afterwards.
  static absl::Status finalize();

  /// Does what the destructor does, but reports a failure.
  absl::Status close() &&;

  const acl::Library &acl() const;
  int32_t id() const;

  /// As AscendCL spells it, such as "Ascend310P3".
  absl::StatusOr<std::string> chip() const;

  absl::Status makeCurrent() const;

  /// Whether memory of one can be used on the other.
  bool operator==(const Device &other) const;

private:
  struct State;
  explicit Device(std::shared_ptr<State> state) : state(std::move(state)) {}

  std::shared_ptr<State> state;
};

} // namespace tbe

#endif // TBE_RUNTIME_DEVICE_H
