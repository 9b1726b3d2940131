// What a session holds on its device, for all of its entry points.

#ifndef TBE_LIB_RUNTIME_RESOURCES_H
#define TBE_LIB_RUNTIME_RESOURCES_H

#include "AclCall.h"

#include <functional>
#include <vector>

namespace tbe::runtime {

class Resources {
public:
  explicit Resources(acl::Library acl) : acl(std::move(acl)) {}
  Resources(const Resources &) = delete;

  /// Has `releaseAll` call `release(handle)`, which has the name `function`.
  template <typename Handle, typename Result, typename Parameter>
  Handle own(Handle handle, Result (*release)(Parameter),
             const char *function) {
    if constexpr (std::is_void_v<Result>)
      releases.emplace_back([=] {
        release(handle);
        return absl::OkStatus();
      });
    else
      releases.emplace_back(
          [=, this] { return acl.check(release(handle), function); });
    return handle;
  }

  /// Goes from the latest to the first, and on past a failure.
  absl::Status releaseAll() {
    absl::Status status;
    for (; !releases.empty(); releases.pop_back())
      status.Update(releases.back()());
    return status;
  }

  /// The stream's kernels run one after another, so they share one workspace.
  /// One that is outgrown stays, for queued and captured launches. It at least
  /// doubles, so all of those together are smaller than the last.
  absl::StatusOr<void *> workspace(uint64_t bytes) {
    if (bytes > workspaceBytes) {
      bytes = std::max(bytes, 2 * workspaceBytes);
      void *grown = nullptr;
      TBE_ACL_CALL(acl, aclrtMalloc, &grown, bytes, 0);
      workspaceAddress = own(grown, acl.aclrtFree, "aclrtFree");
      workspaceBytes = bytes;
    }
    return workspaceAddress;
  }

  acl::Library acl;
  acl::Stream *stream = nullptr;

private:
  std::vector<std::function<absl::Status()>> releases;
  void *workspaceAddress = nullptr;
  uint64_t workspaceBytes = 0;
};

} // namespace tbe::runtime

#endif // TBE_LIB_RUNTIME_RESOURCES_H
