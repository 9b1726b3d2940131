// Fails a run in which float16 overflowed. See docs/precision.md.

#ifndef TBE_LIB_RUNTIME_OVERFLOWCHECK_H
#define TBE_LIB_RUNTIME_OVERFLOWCHECK_H

#include "Context.h"
#include "tbe/Runtime/Device.h"

#include "absl/functional/function_ref.h"

#include <optional>

namespace tbe::runtime {

/// A device has one status for all its streams. So it is cleared only once it
/// was found set, and a run that may have lost its own flag to that, or seen
/// another's, is repeated while no other session of the process is at work.
class OverflowCheck {
public:
  /// Repeats the last run, asks its argument after each launch, and gives the
  /// source of the first for which that says true.
  using Repeat = absl::FunctionRef<absl::StatusOr<std::optional<std::string>>(
      std::function<absl::StatusOr<bool>()>)>;

  OverflowCheck(Context &context, const Device &device);

  /// Gives the context a stream of its own, on which the check can work.
  absl::Status createStream();
  absl::Status open();

  /// Calls `enqueue`, which queues one run.
  absl::Status watch(absl::FunctionRef<absl::Status()> enqueue);
  /// Waits for the stream, and says whether the runs since the last wait may
  /// have overflowed.
  absl::StatusOr<bool> wait();
  /// The same, but it finds out. The status is OutOfRange after an overflow.
  absl::Status finish(Repeat repeat);

private:
  struct Shared;

  bool is(TbeOverflowCheck check) const {
    return context.header.overflowCheck == check;
  }
  /// Waits for the stream.
  absl::StatusOr<bool> isSet();
  absl::Status clear();

  Context &context;
  Shared &shared;
  void *status = nullptr;
  /// Only for TbeOverflowByOperator.
  acl::TensorDesc *statusDesc = nullptr;
  acl::DataBuffer *statusBuffer = nullptr;
  /// The runs since the last wait, and the clears before the first of them.
  int64_t queuedRuns = 0, clearsBefore = 0;
};

} // namespace tbe::runtime

#endif // TBE_LIB_RUNTIME_OVERFLOWCHECK_H
