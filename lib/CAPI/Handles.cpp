#include "Handles.h"

#include <algorithm>
#include <atomic>

using namespace tbe;
using namespace tbe::capi;

static thread_local std::string lastError;

const char *tbeLastError() { return lastError.c_str(); }

static TbeStatus codeOf(const absl::Status &status) {
  if (acl::Error error = acl::errorOf(status))
    return error;
  switch (status.code()) {
  case absl::StatusCode::kNotFound:
    return TbeErrorStaleHandle;
  case absl::StatusCode::kResourceExhausted:
    return TbeErrorOutOfMemory;
  case absl::StatusCode::kInternal:
    return TbeErrorAcl;
  default:
    return TbeErrorInvalid;
  }
}

TbeStatus capi::guard(std::initializer_list<const void *> needed,
                      absl::FunctionRef<absl::Status()> work) {
  try {
    absl::Status status = std::ranges::count(needed, nullptr) == 0
                              ? work()
                              : invalid("a pointer that is needed is null");
    if (status.ok())
      return TbeOk;
    lastError = std::string(status.message());
    return codeOf(status);
  } catch (const std::bad_alloc &) {
    lastError = "out of memory";
    return TbeErrorOutOfMemory;
  }
}

uint64_t capi::nextHandle() {
  static std::atomic<uint64_t> last;
  return ++last;
}

absl::Status capi::staleHandle(uint64_t handle, const char *kind) {
  return absl::NotFoundError(
      invalid(handle, " is not the handle of a live ", kind).message());
}

// These are never destroyed: AscendCL must not be called while a process exits.
HandleTable<Device> &capi::devices() {
  static auto &table = *new HandleTable<Device>("device");
  return table;
}

HandleTable<Tensor> &capi::tensors() {
  static auto &table = *new HandleTable<Tensor>("tensor");
  return table;
}

HandleTable<std::shared_ptr<Session>> &capi::sessions() {
  static auto &table = *new HandleTable<std::shared_ptr<Session>>("session");
  return table;
}

absl::StatusOr<TensorPlacement> capi::toPlacement(int32_t number) {
  static_assert(TensorPlacement{TbePlacementDevice} ==
                    TensorPlacement::Device &&
                TensorPlacement{TbePlacementInline} == TensorPlacement::Inline);
  if (number < TbePlacementHost || number > TbePlacementInline)
    return invalid("no placement has the number ", number);
  return static_cast<TensorPlacement>(number);
}
