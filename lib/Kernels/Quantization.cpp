// The kernels before and after an int8 product on the cube.

#include "Arithmetic.h"
#include "Operands.h"

#include <bit>

using namespace tbe;
using namespace tbe::kernels;

using Rounding = float (*)(float);

static absl::StatusOr<Rounding> parseRounding(std::string_view mode) {
  if (mode == "Round")
    return +[](float x) { return std::nearbyint(x); };
  if (mode == "Floor")
    return +[](float x) { return std::floor(x); };
  if (mode == "Ceil")
    return +[](float x) { return std::ceil(x); };
  if (mode == "Trunc")
    return +[](float x) { return std::trunc(x); };
  return invalid("round_mode is '", mode, "'; use Round, Floor, Ceil or Trunc");
}

static absl::StatusOr<Kernel> buildQuant(const Call &call) {
  const OperandInfo &x = call.input();
  TBE_REQUIRE(isFloat(x.dtype) && dataTypeFromNumber(call.get<int64_t>(
                                      "dst_type")) == DataType::Int8,
              "only floats to int8 are implemented");
  TBE_RETURN_IF_ERROR(call.expectOutput(0, x.shape, DataType::Int8));
  TBE_RETURN_IF_ERROR(call.expectRetiled(16, 32));
  TBE_ASSIGN_OR_RETURN(Rounding round,
                       parseRounding(call.get<std::string>("round_mode")));
  return [&, round](const KernelBuffers &data) -> absl::Status {
    float scale = call.get<float>("scale"), offset = call.get<float>("offset");
    float again = call.get<bool>("sqrt_mode") ? scale : 1;
    TBE_ASSIGN_OR_RETURN(std::vector<float> values,
                         loadOrigin<float>(x, data.inputs[0]));
    for (float &value : values)
      value = clip(round(value * scale * again) + offset, INT8_MIN, INT8_MAX);
    return storeOrigin(call.output(), values.data(), data.outputs[0]);
  };
}

/// The first-generation chips take float16 scales, and the others a float32 in
/// the low half of a uint64.
static absl::StatusOr<std::vector<float>> loadScales(const OperandInfo &info,
                                                     const std::byte *data) {
  if (info.dtype == DataType::Float16)
    return loadOrigin<float>(info, data);
  TBE_ASSIGN_OR_RETURN(std::vector<uint32_t> words,
                       loadOrigin<uint32_t>(info, data));
  std::vector<float> scales(words.size());
  for (size_t i = 0; i < words.size(); ++i)
    scales[i] = std::bit_cast<float>(words[i]);
  return scales;
}

static absl::StatusOr<Kernel> buildDequant(const Call &call) {
  const OperandInfo &x = call.input(), &scale = call.input(1),
                    &y = call.output();
  TBE_REQUIRE(x.dtype == DataType::Int32 && isFloat(y.dtype),
              "it converts int32 to floats, not ", x.dtype, " to ", y.dtype);
  TBE_REQUIRE(dataTypeFromNumber(call.get<int64_t>("dtype")) == y.dtype,
              "dtype is not the output's type, ", y.dtype);
  TBE_REQUIRE(!call.get<bool>("sqrt_mode"), "sqrt_mode is not implemented");
  TBE_RETURN_IF_ERROR(call.expectOutput(0, x.shape, y.dtype));
  TBE_RETURN_IF_ERROR(call.expectSameLayout());
  TBE_ASSIGN_OR_RETURN(size_t axis, normalizeAxis(x.layout.origin == Format::NCHW ? 1 : -1, x.shape.size()));
  TBE_REQUIRE(
      (scale.dtype == DataType::UInt64 || scale.dtype == DataType::Float16) &&
          scale.shape == (Shape{1, x.shape[axis], 1, 1}),
      "deq_scale must be 1x", x.shape[axis], "x1x1 uint64 or float16");
  return [&, axis](const KernelBuffers &data) -> absl::Status {
    TBE_ASSIGN_OR_RETURN(std::vector<float> scales,
                         loadScales(scale, data.inputs[1]));
    TBE_ASSIGN_OR_RETURN(std::vector<float> values,
                         loadOrigin<float>(x, data.inputs[0]));
    float lowest = call.get<bool>("relu_flag") ? 0 : -INFINITY;
    AxisSplit split(x.shape, axis);
    float *value = values.data();
    for (int64_t row = 0; row < split.outer * split.size; ++row)
      for (int64_t i = 0; i < split.inner; ++i, ++value)
        *value = larger(*value * scales[row % split.size], lowest);
    return storeOrigin(y, values.data(), data.outputs[0]);
  };
}

void kernels::addQuantizationKernels(Registry &registry) {
  registry.push_back({"AscendQuant",
                      1,
                      1,
                      {{"scale", 0.0F, true},
                       {"offset", 0.0F, true},
                       {"sqrt_mode", false},
                       {"round_mode", "Round"},
                       {"dst_type", int64_t{2}}},
                      {Format::NC1HWC0, Format::FRACTAL_NZ},
                      buildQuant});
  registry.push_back(
      {"AscendDequant",
       2,
       2,
       {{"sqrt_mode", false}, {"relu_flag", false}, {"dtype", int64_t{0}}},
       {Format::NC1HWC0, Format::FRACTAL_NZ},
       buildDequant});
}
