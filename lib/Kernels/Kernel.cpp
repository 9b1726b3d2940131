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

absl::Status Call::expectOutput(ShapeRef shape) const {
  TBE_REQUIRE(output().shape == shape && output().dtype == input().dtype,
              "the output is ", stringifyShape(output().shape), " ",
              output().dtype, ", but the inputs give ", stringifyShape(shape),
              " ", input().dtype);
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

static const Prototype *findPrototype(std::string_view type) {
  static const Registry registry = [] {
    Registry all;
    for (auto *add :
         {addConversionKernels, addCubeKernels, addElementwiseKernels,
          addImageKernels, addMovementKernels, addReductionKernels})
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
                  call.outputs.size() == 1,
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
  absl::Status status = checkOperand(prototype, call.outputs.front());
  TBE_REQUIRE(status.ok(), "output 0: ", status.message());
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
  auto checked = std::make_shared<const Call>(std::move(call));
  TBE_ASSIGN_OR_RETURN(Kernel kernel, prototype.build(*checked));
  return [checked, kernel](KernelBuffers buffers) {
    if (checked->output().bytes() == 0)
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
