// Captures the launches of a run once, and then replays them in one call.

#ifndef TBE_LIB_RUNTIME_REPLAYS_H
#define TBE_LIB_RUNTIME_REPLAYS_H

#include "Context.h"

#include "absl/functional/function_ref.h"

#include <list>

namespace tbe::runtime {

/// A capture freezes dims and addresses, so there is one for each set of them.
class Replays {
public:
  /// Each capture uses up one of the device's streams.
  static constexpr size_t kMost = 12;

  struct Run {
    std::vector<int64_t> dims;
    std::vector<void *> addresses;
    /// Null until it is captured.
    acl::Capture *capture = nullptr;
    int64_t meetings = 0;
  };

  explicit Replays(Context &context) : context(context) {}

  /// Makes that run the latest, and forgets the oldest if there are too many.
  absl::StatusOr<Run *> meet(const std::vector<int64_t> &dims,
                             const std::vector<void *> &addresses);
  /// Nothing that `launch` queues is run.
  absl::Status capture(Run &run, absl::FunctionRef<absl::Status()> launch);
  /// The stream must be idle.
  absl::Status clear();

private:
  absl::Status forgetOldest();

  Context &context;
  std::list<Run> latestFirst;
};

} // namespace tbe::runtime

#endif // TBE_LIB_RUNTIME_REPLAYS_H
