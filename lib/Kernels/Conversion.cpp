// Kernels that change how values are stored, but not the values.

#include "Operands.h"

#include <cstring>

using namespace tbe;
using namespace tbe::kernels;

static absl::StatusOr<Kernel> buildTransData(const Call &call) {
  const OperandInfo &from = call.input(), &to = call.output();
  TBE_RETURN_IF_ERROR(call.expectOutput(from.shape));
  TBE_REQUIRE(
      parseFormat(call.get<std::string>("src_format")) == from.layout.storage &&
          parseFormat(call.get<std::string>("dst_format")) == to.layout.storage,
      "src_format and dst_format must be ", from.layout.storage, " and ",
      to.layout.storage, ", as the descriptors say");
  bool packs = from.layout.storage == from.layout.origin;
  TBE_REQUIRE(packs != (to.layout.storage == to.layout.origin) &&
                  from.layout.origin == to.layout.origin,
              "it converts between an origin format and another form of it");
  return [&, packs](const KernelBuffers &data) {
    return (packs ? pack : unpack)((packs ? to : from).layout, to.shape,
                                   to.dtype, data.inputs[0], data.outputs[0]);
  };
}

static absl::StatusOr<Kernel> buildCast(const Call &call) {
  const OperandInfo &from = call.input(), &to = call.output();
  TBE_REQUIRE(dataTypeFromNumber(call.get<int64_t>("dst_type")) == to.dtype,
              "dst_type is not the output's type, ", to.dtype);
  TBE_REQUIRE(from.storageShape == to.storageShape, "the input is stored as ",
              stringifyShape(from.storageShape), " and the output as ",
              stringifyShape(to.storageShape));
  return [&](const KernelBuffers &data) {
    castElements(from.dtype, data.inputs[0], to.dtype, data.outputs[0],
                 numElements(to.storageShape));
    return absl::OkStatus();
  };
}

static absl::StatusOr<Kernel> buildMove(const Call &call) {
  TBE_RETURN_IF_ERROR(call.expectOutput(call.input().shape));
  TBE_RETURN_IF_ERROR(call.expectSameLayout());
  return [&](const KernelBuffers &data) {
    std::memmove(data.outputs[0], data.inputs[0], call.output().bytes());
    return absl::OkStatus();
  };
}

void kernels::addConversionKernels(Registry &registry) {
  registry.push_back({"TransData",
                      1,
                      1,
                      {{"src_format", "", true},
                       {"dst_format", "", true},
                       {"src_subformat", int64_t{0}},
                       {"dst_subformat", int64_t{0}},
                       {"groups", int64_t{1}}},
                      {Format::NC1HWC0, Format::FRACTAL_NZ, Format::FRACTAL_Z,
                       Format::NCHW, Format::NHWC},
                      buildTransData});
  registry.push_back({"Cast",
                      1,
                      1,
                      {{"dst_type", int64_t{0}, true}},
                      anyFormat(),
                      buildCast,
                      /*worksInPlace=*/true});
  registry.push_back({"TensorMove", 1, 1, {}, anyFormat(), buildMove});
}
