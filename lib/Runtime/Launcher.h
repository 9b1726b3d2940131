// Picks a route for each launch at load, and takes it at run time.

#ifndef TBE_LIB_RUNTIME_LAUNCHER_H
#define TBE_LIB_RUNTIME_LAUNCHER_H

#include "BinaryKernel.h"
#include "SingleOperator.h"

struct TbeLauncher {
public:
  explicit TbeLauncher(tbe::runtime::Context &context) : context(context) {}

  absl::Status load(const std::string &kernelFolder);

  /// Whether some fused group runs member by member.
  bool needsScratch() const { return splitsGroups; }

  /// Queues the whole model.
  absl::Status run(void *const *buffers);

private:
  /// A group that has neither route runs its members.
  struct Step {
    int64_t numAddresses = 0;
    std::optional<tbe::runtime::BinaryKernel> binary;
    std::optional<tbe::runtime::SingleOperator> single;
  };

  friend void tbeLaunch(TbeLauncher *, int64_t, void *const *);
  absl::Status launch(int64_t index, void *const *addresses);

  tbe::runtime::Context &context;
  /// One for each entry of the launch table.
  std::vector<Step> steps;
  bool splitsGroups = false;
  absl::Status firstFailure;
};

#endif // TBE_LIB_RUNTIME_LAUNCHER_H
