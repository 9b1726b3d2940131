// A compiled model, loaded on a device.

#ifndef TBE_RUNTIME_SESSION_H
#define TBE_RUNTIME_SESSION_H

#include "tbe/Layout/Array.h"
#include "tbe/Runtime/Acl.h"
#include "tbe/Runtime/Model.h"

#include <memory>

namespace tbe {

/// One input or output of a model, in the order that it is stored in.
struct ModelPort {
  std::string name;
  DataType dtype;
  /// Has kUnknownDim where `range` leaves a choice.
  Shape shape;
  ShapeRange range;
};

struct ModelSignature {
  std::string socVersion;
  std::vector<ModelPort> inputs;
  std::vector<ModelPort> outputs;

  /// Fails if the model was compiled for another version of the runtime.
  static absl::StatusOr<ModelSignature> of(const TbeModel &model);

  absl::Status checkInputs(absl::Span<const Array> given) const;
};

struct SessionOptions {
  std::string weightsPath;
  /// Where to look for each fused group's `.o` and `.json`. A group without
  /// them runs member by member.
  std::string kernelFolder;
};

/// Use a session from the thread that created it.
class Session {
public:
  /// `model` must outlive the session.
  static absl::StatusOr<Session> create(const TbeModel &model,
                                        const acl::Library &acl,
                                        const SessionOptions &options);
  Session(Session &&) noexcept;
  ~Session();

  absl::StatusOr<std::vector<Array>> run(absl::Span<const Array> inputs);

private:
  struct State;
  explicit Session(std::unique_ptr<State> state);

  std::unique_ptr<State> state;
};

} // namespace tbe

#endif // TBE_RUNTIME_SESSION_H
