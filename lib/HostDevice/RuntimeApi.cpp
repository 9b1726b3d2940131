// AscendCL's devices, streams, memory and error messages.

#include "Device.h"
#include "tbe/HostDevice/HostDevice.h"

#include <utility>

using namespace tbe;
using namespace tbe::acl;

static thread_local std::string pendingMessage;

Error acl::fail(Error error, std::string message) {
  pendingMessage = std::move(message);
  return error;
}

const char *acl::aclGetRecentErrMsg() {
  static thread_local std::string message;
  message = std::exchange(pendingMessage, {});
  return message.empty() ? nullptr : message.c_str();
}

Error acl::aclInit(const char *configPath) {
  TBE_FAIL_IF_TOLD();
  return Device::get().initialize(configPath);
}

Error acl::aclrtSetDevice(int32_t id) {
  TBE_FAIL_IF_TOLD();
  return Device::get().open(id);
}

static Error afterRelease(Error error) {
  return error == kSuccess ? injectedFault() : error;
}

Error acl::aclFinalize() { return afterRelease(Device::get().finalize()); }

Error acl::aclrtResetDevice(int32_t id) {
  return afterRelease(Device::get().close(id));
}

const char *acl::aclrtGetSocName() {
  return injectedFault() ? nullptr : kAnyChip;
}

Error acl::aclrtGetCurrentContext(Context **context) {
  TBE_FAIL_IF_TOLD();
  return Device::get().getContext(context);
}

Error acl::aclrtSetCurrentContext(Context *context) {
  TBE_FAIL_IF_TOLD();
  return Device::get().setContext(context);
}

Error acl::aclrtCreateStream(Stream **stream) {
  TBE_FAIL_IF_TOLD();
  return Device::get().createStream(stream);
}

Error acl::aclrtSynchronizeStream(Stream *stream) {
  return Device::get().synchronize(stream);
}

Error acl::aclrtDestroyStream(Stream *stream) {
  return afterRelease(Device::get().destroyStream(stream));
}

Error acl::aclrtMalloc(void **address, size_t bytes, int32_t) {
  TBE_FAIL_IF_TOLD();
  return Device::get().allocate(address, bytes);
}

Error acl::aclrtFree(void *address) {
  return afterRelease(Device::get().free(address));
}

Error acl::aclrtMemcpy(void *target, size_t capacity, const void *source,
                       size_t bytes, int32_t kind) {
  TBE_FAIL_IF_TOLD();
  if (bytes > capacity)
    return fail(kInvalidParameter, bytes, " bytes do not fit in ", capacity);
  return Device::get().copy(target, source, bytes, kind);
}

static Extent extent(const void *address, size_t bytes) {
  return {static_cast<std::byte *>(const_cast<void *>(address)),
          static_cast<int64_t>(bytes)};
}

Error acl::aclrtMemcpyAsync(void *target, size_t capacity, const void *source,
                            size_t bytes, int32_t kind, Stream *stream) {
  TBE_FAIL_IF_TOLD();
  if (bytes > capacity || kind != kDeviceToDevice)
    return fail(kInvalidParameter,
                "a queued copy must fit, and stay on the device");
  auto copy = [bytes](const KernelBuffers &data) {
    std::copy_n(data.inputs[0], bytes, data.outputs[0]);
    return absl::OkStatus();
  };
  return Device::get().enqueue(stream, {"aclrtMemcpyAsync",
                                        copy,
                                        {extent(source, bytes)},
                                        {extent(target, bytes)}});
}

Error acl::aclrtMemsetAsync(void *target, size_t capacity, int32_t value,
                            size_t bytes, Stream *stream) {
  TBE_FAIL_IF_TOLD();
  if (bytes > capacity)
    return fail(kInvalidParameter, bytes, " bytes do not fit in ", capacity);
  auto fill = [=](const KernelBuffers &data) {
    std::fill_n(data.outputs[0], bytes, static_cast<std::byte>(value));
    return absl::OkStatus();
  };
  return Device::get().enqueue(
      stream, {"aclrtMemsetAsync", fill, {}, {extent(target, bytes)}});
}

int tbeHostDeviceTrace(const char *path) { return Device::get().traceTo(path); }

int tbeHostDeviceSetChip(void *stream, const char *family) {
  return Device::get().withStream(
      static_cast<Stream *>(stream), [&](Stream &own) {
        if (!family) {
          own.chip.reset();
        } else if (!own.chip || own.chip->storeName != family) {
          absl::StatusOr<Chip> chip = Chip::ofStore(family);
          if (!chip.ok())
            return fail(kInvalidParameter, chip.status().message());
          own.chip = *std::move(chip);
        }
        threadChip() = own.chip;
        return kSuccess;
      });
}
