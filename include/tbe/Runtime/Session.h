// A compiled model, loaded on a device.

#ifndef TBE_RUNTIME_SESSION_H
#define TBE_RUNTIME_SESSION_H

#include "tbe/Runtime/Signature.h"

#include <functional>

namespace tbe {

struct SessionOptions {
  std::string weightsPath;
  /// Where to look for each fused group's `.o` and `.json`. A group without
  /// them runs member by member.
  std::string kernelFolder;
  /// An aclrtStream of the caller's, which must outlive the session. If null,
  /// the session makes its own.
  void *stream = nullptr;
  /// Whether to refuse a chip other than the one the model was compiled for.
  bool checkChip = true;
};

/// What one launch wrote, in origin layout.
struct LaunchResult {
  /// Its operator, function or fused kernel, and the nodes that it came from.
  std::string_view type, source;
  std::vector<Array> outputs;
};

/// A failure ends the run.
using LaunchObserver = std::function<absl::Status(const LaunchResult &)>;

/// Any thread may use a session, and calls take turns. To run at the same time,
/// make several. Inputs and outputs may each be on the host or on the device.
class Session {
public:
  /// `model` must outlive the session.
  static absl::StatusOr<Session> create(const TbeModel &model, Device device,
                                        const SessionOptions &options);
  /// Keeps `model` alive.
  static absl::StatusOr<Session> create(std::shared_ptr<const TbeModel> model,
                                        Device device,
                                        const SessionOptions &options);
  Session(Session &&) noexcept;
  Session &operator=(Session &&) noexcept;
  ~Session();

  /// Does what the destructor does, but reports the first failure.
  absl::Status close() &&;

  const ModelSignature &signature() const;
  const Device &device() const;
  /// The aclrtStream that the model runs on.
  void *stream() const;
  /// Why each kernel binary that was found is not used, and why a capture
  /// failed.
  absl::Span<const std::string> fallbacks() const;

  /// A session runs the model's first entry point. This gives another, with the
  /// same weights, states and stream. The last of them to close frees those.
  absl::StatusOr<Session> entry(std::string_view name) const;
  /// Sets all states to zero, as they are at first.
  absl::Status resetState();
  /// How many tokens the cache of a decoder holds, or 0.
  int64_t cacheLength() const;

  /// Captures the launches for these tensors now, if the chip can, and runs
  /// nothing. On a stream of its own, a session does so anyway when it meets
  /// the same shapes and device addresses again. Later runs are then one call.
  absl::Status prepare(absl::Span<const Tensor> inputs,
                       absl::Span<const Tensor> outputs);

  /// From now on, waits after each launch and shows its results. Null ends
  /// that.
  void observe(LaunchObserver observer);

  /// Waits for the outputs, which are new tensors.
  absl::StatusOr<std::vector<Tensor>>
  run(absl::Span<const Tensor> inputs,
      TensorPlacement placement = TensorPlacement::Host);
  absl::StatusOr<TensorMap>
  runByName(const TensorMap &inputs,
            TensorPlacement placement = TensorPlacement::Host);

  /// New tensors of the shapes that `inputs` lead to, for the next two.
  absl::StatusOr<std::vector<Tensor>>
  allocateOutputs(absl::Span<const Tensor> inputs, TensorPlacement placement);

  /// Waits for the outputs. With static shapes it allocates nothing after the
  /// first time.
  absl::Status runInto(absl::Span<const Tensor> inputs,
                       absl::Span<const Tensor> outputs);

  /// Queues a run without waiting for it. All tensors must be on the device,
  /// and stay alive and unchanged until `synchronize`, which reports an
  /// overflow.
  absl::Status enqueue(absl::Span<const Tensor> inputs,
                       absl::Span<const Tensor> outputs);
  absl::Status synchronize();

private:
  struct State;
  Session(std::shared_ptr<State> state, size_t index);

  std::shared_ptr<State> state;
  /// Of its entry point.
  size_t index;
};

} // namespace tbe

#endif // TBE_RUNTIME_SESSION_H
