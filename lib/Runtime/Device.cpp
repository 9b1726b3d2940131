#include "tbe/Runtime/Device.h"

#include "AclCall.h"

#include <map>
#include <mutex>
#include <utility>
#include <vector>

using namespace tbe;

namespace {
/// CANN 8.1 does not promise to count the calls of aclrtSetDevice, so that one
/// reset might end every use of a device. They are counted here.
struct Uses {
  struct Use {
    int64_t count = 0;
    acl::Context *context = nullptr;
  };

  /// Never destroyed, since the caller's static objects may hold a device.
  static Uses &get() {
    static Uses &uses = *new Uses;
    return uses;
  }

  Use &of(const acl::Library &acl, int32_t id) {
    return byDevice[{reinterpret_cast<uintptr_t>(acl.aclrtSetDevice), id}];
  }

  std::mutex mutex;
  std::map<std::pair<uintptr_t, int32_t>, Use> byDevice;
  /// The libraries whose aclInit was first called here.
  std::vector<acl::Library> initialized;
};
} // namespace

struct Device::State {
  State(const acl::Library &acl, int32_t id) : acl(acl), id(id) {}
  State(const State &) = delete;
  ~State() { reset().IgnoreError(); }

  absl::Status set() {
    std::scoped_lock lock(Uses::get().mutex);
    Uses::Use &use = Uses::get().of(acl, id);
    if (use.count == 0) {
      TBE_ACL_CALL(acl, aclrtSetDevice, id);
      absl::Status status = acl.check(acl.aclrtGetCurrentContext(&use.context),
                                      "aclrtGetCurrentContext");
      if (!status.ok()) {
        status.Update(acl.check(acl.aclrtResetDevice(id), "aclrtResetDevice"));
        return status;
      }
    }
    ++use.count;
    isSet = true;
    context = use.context;
    return absl::OkStatus();
  }

  absl::Status reset() {
    if (!std::exchange(isSet, false))
      return absl::OkStatus();
    std::scoped_lock lock(Uses::get().mutex);
    if (--Uses::get().of(acl, id).count == 0)
      TBE_ACL_CALL(acl, aclrtResetDevice, id);
    return absl::OkStatus();
  }

  const acl::Library acl;
  const int32_t id;
  acl::Context *context = nullptr;
  bool isSet = false;
};

absl::StatusOr<Device> Device::open(const acl::Library &acl,
                                    const DeviceOptions &options) {
  Device device(std::make_shared<State>(acl, options.id));
  device.state->context = static_cast<acl::Context *>(options.context);
  if (!options.context) {
    acl::Error error = acl.aclInit(
        options.configPath.empty() ? nullptr : options.configPath.c_str());
    // Reading a message clears it, so that it does not show in a later error.
    if (error == acl::kAlreadyInitialized) {
      acl.aclGetRecentErrMsg();
    } else {
      TBE_RETURN_IF_ERROR(acl.check(error, "aclInit"));
      std::scoped_lock lock(Uses::get().mutex);
      Uses::get().initialized.push_back(acl);
    }
    TBE_RETURN_IF_ERROR(device.state->set());
  }
  TBE_RETURN_IF_ERROR(device.makeCurrent());
  return device;
}

absl::Status Device::finalize() {
  Uses &uses = Uses::get();
  std::scoped_lock lock(uses.mutex);
  for (const auto &[key, use] : uses.byDevice)
    if (use.count != 0)
      return invalid(
          "device ", key.second,
          " is still in use; destroy its tensors, its sessions and it first");
  absl::Status status;
  for (const acl::Library &acl : std::exchange(uses.initialized, {}))
    status.Update(acl.check(acl.aclFinalize(), "aclFinalize"));
  return status;
}

absl::Status Device::close() && {
  std::shared_ptr<State> last = std::move(state);
  return last.use_count() == 1 ? last->reset() : absl::OkStatus();
}

const acl::Library &Device::acl() const { return state->acl; }

int32_t Device::id() const { return state->id; }

absl::StatusOr<std::string> Device::chip() const {
  TBE_RETURN_IF_ERROR(makeCurrent());
  const char *name = acl().aclrtGetSocName();
  TBE_RETURN_IF_ERROR(acl().check(name, "aclrtGetSocName"));
  return name;
}

absl::Status Device::makeCurrent() const {
  TBE_ACL_CALL(acl(), aclrtSetCurrentContext, state->context);
  return absl::OkStatus();
}

bool Device::operator==(const Device &other) const {
  return id() == other.id() && acl().aclrtMalloc == other.acl().aclrtMalloc;
}
