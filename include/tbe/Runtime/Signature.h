// What a compiled model takes and gives.

#ifndef TBE_RUNTIME_SIGNATURE_H
#define TBE_RUNTIME_SIGNATURE_H

#include "tbe/Runtime/Model.h"
#include "tbe/Runtime/Tensor.h"

namespace tbe {

/// One input or output of a model.
struct ModelPort {
  std::string name;
  DataType dtype;
  /// The storage shape. It has kUnknownDim where `range` leaves a choice.
  Shape shape;
  ShapeRange range;
  /// These differ only if the model asks for a blocked layout.
  Format originFormat, storageFormat;
  Shape originShape;

  /// Describes a tensor for this port, given a storage shape that it allows.
  TensorBuilder builder(ShapeRef storageShape) const;
};

struct ModelSignature {
  std::string socVersion;
  std::vector<ModelPort> inputs;
  std::vector<ModelPort> outputs;
  /// The name of the entry point.
  std::string entry;
  /// If the model has a plan for each of some shapes, it takes only those. The
  /// ports above then span them.
  std::vector<ModelSignature> gears;

  /// Fails if the model was compiled for another version of the runtime.
  static absl::StatusOr<ModelSignature> of(const TbeModel &model);

  /// A row-major tensor may stand for a blocked one, as its stored bytes.
  absl::Status checkInputs(absl::Span<const Tensor> given) const;
  absl::Status checkOutputs(absl::Span<const Tensor> given) const;

  /// The index of the first gear that takes these inputs.
  absl::StatusOr<size_t> gearFor(absl::Span<const Tensor> given) const;
};

} // namespace tbe

#endif // TBE_RUNTIME_SIGNATURE_H
