// A compiled model, loaded on a device.

#ifndef TBE_RUNTIME_SESSION_H
#define TBE_RUNTIME_SESSION_H

#include "tbe/Runtime/Signature.h"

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
  /// Why each kernel binary that was found but is not used was passed over.
  absl::Span<const std::string> fallbacks() const;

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
  explicit Session(std::unique_ptr<State> state);

  std::unique_ptr<State> state;
};

} // namespace tbe

#endif // TBE_RUNTIME_SESSION_H
