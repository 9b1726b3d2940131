#include "Registry.h"
#include "tbe/Layout/Cast.h"

#include <algorithm>
#include <memory>

using namespace tbe;
using namespace tbe::kernels;

std::vector<Format> kernels::anyFormat() {
  return {Format::NC1HWC0, Format::FRACTAL_NZ, Format::FRACTAL_Z};
}

absl::StatusOr<Ints> Call::constantInts(size_t index) const {
  const OperandInfo &info = input(index);
  if (!info.constant || kindOf(info.dtype) != DataTypeKind::Signed)
    return invalid("input ", index, " must be an integer constant");
  Ints values(numElements(info.shape));
  castElements(info.dtype, info.constant->data(), DataType::Int64,
               values.data(), std::ssize(values));
  return values;
}

absl::StatusOr<int64_t> Call::constantInt(size_t index) const {
  TBE_ASSIGN_OR_RETURN(Ints values, constantInts(index));
  TBE_REQUIRE(values.size() == 1, "input ", index, " must be one number");
  return values[0];
}

absl::Status Call::expectOutput(ShapeRef shape) const {
  return expectOutput(0, shape, input().dtype);
}

absl::Status Call::expectOutput(size_t index, ShapeRef shape,
                                DataType dtype) const {
  const OperandInfo &info = output(index);
  TBE_REQUIRE(info.shape == shape && info.dtype == dtype,
              index == 0 ? "the output" : "output " + std::to_string(index),
              " is ", stringifyShape(info.shape), " ", info.dtype,
              ", but the inputs give ", stringifyShape(shape), " ", dtype);
  return absl::OkStatus();
}

absl::Status Call::expectSameLayout() const {
  const Layout &from = input().layout, &to = output().layout;
  TBE_REQUIRE(from == to ||
                  (isOriginFormat(from.storage) && isOriginFormat(to.storage)),
              "the input is ", from.storage, " and the output ", to.storage,
              ", or their C0 differs; convert with TransData");
  return absl::OkStatus();
}

absl::Status Call::expectRetiled(int64_t inputC0, int64_t outputC0) const {
  const Layout &from = input().layout, &to = output().layout;
  if (isOriginFormat(from.storage) && isOriginFormat(to.storage))
    return absl::OkStatus();
  TBE_REQUIRE(from.storage == to.storage && from.c0 == inputC0 &&
                  to.c0 == outputC0,
              "the input needs C0 = ", inputC0,
              ", and the output the same format with C0 = ", outputC0);
  return absl::OkStatus();
}

static const Prototype *findPrototype(std::string_view type) {
  static const Registry registry = [] {
    Registry all;
    for (auto *add :
         {addAttentionKernels, addConversionKernels, addConvolutionKernels,
          addDetectionKernels, addElementwiseKernels, addImageKernels,
          addIndexingKernels, addMatMulKernels, addMovementKernels,
          addNormalizationKernels, addOrderingKernels, addQuantizationKernels,
          addRandomKernels, addReductionKernels, addTransformerKernels})
      add(all);
    return all;
  }();
  auto found = std::ranges::find(registry, type, &Prototype::type);
  return found == registry.end() ? nullptr : &*found;
}

static absl::Status checkOperand(const Prototype &prototype,
                                 const OperandInfo &info) {
  Format format = info.layout.storage;
  TBE_REQUIRE(isCastable(info.dtype), "no kernel takes ", info.dtype);
  TBE_REQUIRE(std::ranges::count(prototype.formats, format) != 0 ||
                  (isOriginFormat(format) && info.shape == info.storageShape),
              "the kernel does not take ", info.layout.origin, " as ", format);
  TBE_RETURN_IF_ERROR(byteSize(info.storageShape, info.dtype).status());
  TBE_ASSIGN_OR_RETURN(Shape expected, storageShape(info.layout, info.shape));
  TBE_REQUIRE(expected == info.storageShape, "the storage shape is ",
              stringifyShape(info.storageShape), ", but ",
              stringifyShape(info.shape), " as ", format, " is ",
              stringifyShape(expected));
  TBE_REQUIRE(!info.constant || std::ssize(*info.constant) == info.bytes(),
              "the constant does not have ", info.bytes(), " bytes");
  return absl::OkStatus();
}

static absl::Status checkOperands(const Prototype &prototype,
                                  const KernelCall &call) {
  TBE_REQUIRE(call.inputs.size() >= prototype.requiredInputs &&
                  call.inputs.size() <= prototype.maxInputs &&
                  call.outputs.size() == prototype.outputs,
              "it does not take ", call.inputs.size(), " inputs and ",
              call.outputs.size(), " outputs");
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    const std::optional<OperandInfo> &input = call.inputs[i];
    TBE_REQUIRE(input || i >= prototype.requiredInputs, "input ", i,
                " is absent");
    absl::Status status =
        input ? checkOperand(prototype, *input) : absl::OkStatus();
    TBE_REQUIRE(status.ok(), "input ", i, ": ", status.message());
  }
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    absl::Status status = checkOperand(prototype, call.outputs[i]);
    TBE_REQUIRE(status.ok(), "output ", i, ": ", status.message());
  }
  return absl::OkStatus();
}

static absl::Status completeAttributes(const Prototype &prototype,
                                       KernelCall &call) {
  for (const auto &[name, value] : call.attributes) {
    auto spec =
        std::ranges::find(prototype.attributes, name, &AttributeSpec::name);
    TBE_REQUIRE(spec != prototype.attributes.end(), "unknown attribute '", name,
                "'");
    TBE_REQUIRE(spec->fallback.index() == value.index(), "attribute '", name,
                "' has the wrong type");
  }
  for (const AttributeSpec &spec : prototype.attributes) {
    bool added = call.attributes.emplace(spec.name, spec.fallback).second;
    TBE_REQUIRE(!added || !spec.required, "attribute '", spec.name,
                "' is missing");
  }
  return absl::OkStatus();
}

static absl::StatusOr<Kernel> build(const Prototype &prototype,
                                    KernelCall call) {
  TBE_RETURN_IF_ERROR(checkOperands(prototype, call));
  TBE_RETURN_IF_ERROR(completeAttributes(prototype, call));
  bool writesNothing = std::ranges::all_of(
      call.outputs, [](const OperandInfo &info) { return info.bytes() == 0; });
  auto checked = std::make_shared<const Call>(std::move(call));
  TBE_ASSIGN_OR_RETURN(Kernel kernel, prototype.build(*checked));
  return [checked, kernel, writesNothing](KernelBuffers buffers) {
    if (writesNothing)
      return absl::OkStatus();
    for (size_t i = 0; i < checked->numInputs(); ++i)
      if (const OperandInfo *info = checked->optionalInput(i);
          info && info->constant)
        buffers.inputs[i] = info->constant->data();
    return kernel(buffers);
  };
}

bool tbe::worksInPlace(std::string_view type) {
  const Prototype *prototype = findPrototype(type);
  return prototype && prototype->worksInPlace;
}

absl::StatusOr<Kernel> tbe::buildKernel(KernelCall call) {
  const Prototype *prototype = findPrototype(call.type);
  if (!prototype)
    return absl::NotFoundError("no kernel for operator '" + call.type + "'");
  absl::StatusOr<Kernel> kernel = build(*prototype, std::move(call));
  if (!kernel.ok())
    return invalid(prototype->type, ": ", kernel.status().message());
  return kernel;
}
