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

Error acl::aclInit(const char *) { return Device::get().initialize(); }

Error acl::aclrtSetDevice(int32_t id) { return Device::get().open(id); }

Error acl::aclrtResetDevice(int32_t id) { return Device::get().close(id); }

Error acl::aclrtCreateStream(Stream **stream) {
  return Device::get().createStream(stream);
}

Error acl::aclrtSynchronizeStream(Stream *stream) {
  return Device::get().synchronize(stream);
}

Error acl::aclrtDestroyStream(Stream *stream) {
  return Device::get().destroyStream(stream);
}

Error acl::aclrtMalloc(void **address, size_t bytes, int32_t) {
  return Device::get().allocate(address, bytes);
}

Error acl::aclrtFree(void *address) { return Device::get().free(address); }

Error acl::aclrtMemcpy(void *target, size_t capacity, const void *source,
                       size_t bytes, int32_t kind) {
  if (bytes > capacity)
    return fail(kInvalidParameter, bytes, " bytes do not fit in ", capacity);
  return Device::get().copy(target, source, bytes, kind);
}

int tbeHostDeviceTrace(const char *path) { return Device::get().traceTo(path); }
