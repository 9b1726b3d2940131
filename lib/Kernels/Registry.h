// The prototype of each GE operator that has a kernel.

#ifndef TBE_LIB_KERNELS_REGISTRY_H
#define TBE_LIB_KERNELS_REGISTRY_H

#include "tbe/Kernels/Kernel.h"

namespace tbe::kernels {

using Ints = std::vector<int64_t>;

struct AttributeSpec {
  std::string_view name;
  /// Gives the type and, unless it is required, the default.
  KernelAttribute fallback;
  bool required = false;
};

/// A call that fits its prototype, with all attributes filled in.
class Call {
public:
  explicit Call(KernelCall call) : call(std::move(call)) {}

  /// For a kernel that restates its call as that of another.
  KernelCall copy() const { return call; }

  size_t numInputs() const { return call.inputs.size(); }
  const OperandInfo *optionalInput(size_t index) const {
    if (index >= call.inputs.size())
      return nullptr;
    const std::optional<OperandInfo> &input = call.inputs[index];
    return input ? &*input : nullptr;
  }
  const OperandInfo &input(size_t index = 0) const {
    return *optionalInput(index);
  }
  const OperandInfo &output(size_t index = 0) const {
    return call.outputs[index];
  }

  template <typename T>
  const T &get(std::string_view name) const {
    return std::get<T>(call.attributes.find(name)->second);
  }

  /// The value of an integer input that must be given with the call.
  absl::StatusOr<Ints> constantInts(size_t index) const;

  /// Likewise, of a scalar or a vector of one element.
  absl::StatusOr<int64_t> constantInt(size_t index) const;

  /// Checks that the output has this shape, and the first input's type.
  absl::Status expectOutput(ShapeRef shape) const;
  absl::Status expectOutput(size_t index, ShapeRef shape, DataType dtype) const;

  /// Checks that the first input and the output are stored alike.
  absl::Status expectSameLayout() const;

  /// Likewise, for kernels between types whose tiles differ in width.
  absl::Status expectRetiled(int64_t inputC0, int64_t outputC0) const;

private:
  KernelCall call;
};

struct Prototype {
  std::string_view type;
  size_t requiredInputs;
  size_t maxInputs;
  std::vector<AttributeSpec> attributes;
  /// The blocked formats it takes. Every operator takes origin formats.
  std::vector<Format> formats;
  /// `call` outlives the kernel.
  std::function<absl::StatusOr<Kernel>(const Call &call)> build;
  bool worksInPlace = false;
  size_t outputs = 1;
};

using Registry = std::vector<Prototype>;

/// All formats that the operators which ignore formats take.
std::vector<Format> anyFormat();

void addAttentionKernels(Registry &registry);
void addConversionKernels(Registry &registry);
void addConvolutionKernels(Registry &registry);
void addDetectionKernels(Registry &registry);
void addElementwiseKernels(Registry &registry);
void addImageKernels(Registry &registry);
void addIndexingKernels(Registry &registry);
void addMatMulKernels(Registry &registry);
void addMovementKernels(Registry &registry);
void addNormalizationKernels(Registry &registry);
void addOrderingKernels(Registry &registry);
void addQuantizationKernels(Registry &registry);
void addRandomKernels(Registry &registry);
void addReductionKernels(Registry &registry);
void addTransformerKernels(Registry &registry);

} // namespace tbe::kernels

#define TBE_REQUIRE(condition, ...)                                            \
  do {                                                                         \
    if (bool tbeHolds = (condition); !tbeHolds)                                \
      return invalid(__VA_ARGS__);                                             \
  } while (false)

#endif // TBE_LIB_KERNELS_REGISTRY_H
