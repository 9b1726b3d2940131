// What the runtime's C functions share: handles, and errors as numbers.

#ifndef TBE_LIB_CAPI_HANDLES_H
#define TBE_LIB_CAPI_HANDLES_H

#include "tbe/CAPI/Runtime.h"
#include "tbe/Runtime/Session.h"

#include "absl/functional/function_ref.h"

#include <mutex>
#include <unordered_map>

namespace tbe::capi {

/// Calls `work` unless one of the pointers that it needs is null, and keeps the
/// message of a failure for tbeLastError.
TbeStatus guard(std::initializer_list<const void *> needed,
                absl::FunctionRef<absl::Status()> work);

/// What `guard` needs of an array, which may be null if it is empty.
template <typename T>
const void *array(const T *entries, size_t count) {
  return count == 0 ? "" : static_cast<const void *>(entries);
}

/// All kinds share one count, so a handle of the wrong kind is stale too.
uint64_t nextHandle();
absl::Status staleHandle(uint64_t handle, const char *kind);

/// `Object` is a shared reference, so that one thread may destroy a handle
/// whose object another is using.
template <typename Object>
class HandleTable {
public:
  explicit HandleTable(const char *kind) : kind(kind) {}

  uint64_t add(Object object) {
    std::scoped_lock lock(mutex);
    return objects.emplace(nextHandle(), std::move(object)).first->first;
  }

  absl::StatusOr<Object> find(uint64_t handle) {
    std::scoped_lock lock(mutex);
    auto found = objects.find(handle);
    if (found == objects.end())
      return staleHandle(handle, kind);
    return found->second;
  }

  absl::StatusOr<Object> take(uint64_t handle) {
    std::scoped_lock lock(mutex);
    auto node = objects.extract(handle);
    if (!node)
      return staleHandle(handle, kind);
    return std::move(node.mapped());
  }

private:
  const char *kind;
  std::mutex mutex;
  std::unordered_map<uint64_t, Object> objects;
};

HandleTable<Device> &devices();
HandleTable<Tensor> &tensors();
HandleTable<std::shared_ptr<Session>> &sessions();

absl::StatusOr<TensorPlacement> toPlacement(int32_t number);

} // namespace tbe::capi

#endif // TBE_LIB_CAPI_HANDLES_H
