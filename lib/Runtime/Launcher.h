// Picks a route for each launch at load, and takes it at run time.

#ifndef TBE_LIB_RUNTIME_LAUNCHER_H
#define TBE_LIB_RUNTIME_LAUNCHER_H

#include "Context.h"
#include "tbe/Runtime/Route.h"
#include "tbe/Runtime/Session.h"

struct TbeLauncher {
public:
  explicit TbeLauncher(tbe::runtime::Context &context) : context(context) {}

  /// Adds to `fallbacks` why each binary that it finds is not used.
  absl::Status load(const std::string &kernelFolder,
                    std::vector<std::string> &fallbacks);

  /// Whether some fused group runs member by member.
  bool needsScratch() const { return splitsGroups; }

  /// Calls the model's function of the same name.
  absl::Status measure(const int64_t *dims, int64_t *results);
  absl::Status run(const int64_t *dims, void *const *buffers,
                   const tbe::LaunchObserver &observer = {});

  /// Runs one operator at a time, which needs the scratch buffer, until
  /// `hasFault` says so after one. Gives the nodes that it came from, or
  /// nothing.
  absl::StatusOr<std::optional<std::string>>
  findFault(const int64_t *dims, void *const *buffers,
            std::function<absl::StatusOr<bool>()> hasFault);

private:
  /// A group that has no route runs its members.
  struct Step {
    int64_t numAddresses = 0, numDims = 0;
    std::unique_ptr<tbe::Route> route;
    /// The host device's tbeHostDeviceJoinKernels, if it is to stand in for a
    /// generated kernel.
    tbe::acl::Error (*join)(void *stream, const char *name) = nullptr;
  };

  friend void tbeLaunch(TbeLauncher *, int64_t, void *const *, const int64_t *);
  friend void tbeRequire(TbeLauncher *, int64_t, int64_t, int64_t,
                         const int64_t *);
  absl::Status loadBinary(const std::string &folder, size_t index,
                          std::vector<std::string> &fallbacks);
  absl::Status launch(int64_t index, void *const *addresses,
                      const int64_t *dims);
  absl::Status launchMembers(int64_t index, void *const *addresses,
                             const int64_t *dims);

  tbe::runtime::Context &context;
  /// One for each entry of the launch table.
  std::vector<Step> steps;
  bool splitsGroups = false;
  /// Only while `run` runs.
  const tbe::LaunchObserver *watching = nullptr;
  absl::Status firstFailure;
  /// Only while `findFault` runs.
  std::function<absl::Status(int64_t index)> afterLaunch;
};

#endif // TBE_LIB_RUNTIME_LAUNCHER_H
