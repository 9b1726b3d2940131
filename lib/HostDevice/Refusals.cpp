#include "Refusals.h"

#include <algorithm>

using namespace tbe;
using namespace tbe::acl;
using enum ChipFamily;
using enum DataType;

template <typename T>
static bool isAnyOf(const T &value,
                    std::initializer_list<std::type_identity_t<T>> list) {
  return std::ranges::count(list, value) != 0;
}

static bool isAnyOf(const std::string &type,
                    std::initializer_list<const char *> list) {
  return std::ranges::count(list, type) != 0;
}

static std::vector<OperandInfo> operandsOf(const KernelCall &call) {
  std::vector<OperandInfo> all = call.outputs;
  for (const std::optional<OperandInfo> &input : call.inputs)
    if (input)
      all.push_back({input->dtype, input->layout});
  return all;
}

static OperandInfo inputOf(const KernelCall &call, size_t index) {
  const std::optional<OperandInfo> absent;
  const auto &input = index < call.inputs.size() ? call.inputs[index] : absent;
  return input ? OperandInfo{input->dtype, input->layout, input->shape}
               : OperandInfo{Undefined};
}

template <typename T>
static T attributeOf(const KernelCall &call, std::string_view name) {
  auto found = call.attributes.find(name);
  const T *value =
      found == call.attributes.end() ? nullptr : std::get_if<T>(&found->second);
  return value ? *value : T();
}

static bool isBlocked(const OperandInfo &info) {
  return !isOriginFormat(info.layout.storage);
}

static bool isProduct(const KernelCall &call) {
  return isAnyOf(call.type, {"MatMulV2", "BatchMatMulV2"});
}

static bool isConvolution(const KernelCall &call) {
  return call.type.starts_with("Conv2D");
}

/// Conv2DTranspose takes its result's shape first.
static size_t firstFactor(const KernelCall &call) {
  return call.type == "Conv2DTranspose";
}

/// What no engine takes as it is given.
static std::string_view whyNowhere(const KernelCall &call, const Chip &chip) {
  if (call.type == "FullyConnection" && inputOf(call, 1).shape.size() != 2)
    return "the verifier takes only a weight of rank 2";
  for (const OperandInfo &operand : operandsOf(call))
    if (operand.dtype == Float32 && operand.layout.c0 == 8)
      return "a format without its C0 means 16 for float32";
  if (call.type == "ResizeBilinearV2" &&
      attributeOf<int64_t>(call, "dtype") !=
          static_cast<int64_t>(call.outputs[0].dtype))
    return "its result has the type of the attribute 'dtype'";
  if ((isProduct(call) || isConvolution(call)) &&
      inputOf(call, firstFactor(call) + 2).dtype == BFloat16)
    return "the bias of bfloat16 factors is float32";
  if (call.type == "TransData" && chip.family == Ascend310B &&
      std::ranges::none_of(operandsOf(call), isBlocked))
    return "it does not convert between origin formats";
  return "";
}

static std::string_view whyNoPool(const KernelCall &call, const Chip &chip) {
  bool averages = call.type == "AvgPoolV2";
  if (inputOf(call, 0).dtype != Float16 &&
      (averages || chip.family != Ascend910B))
    return "it takes only float16";
  using Ints = std::vector<int64_t>;
  Ints window = attributeOf<Ints>(call, "ksize"),
       strides = attributeOf<Ints>(call, "strides");
  if (attributeOf<bool>(call, "global_pooling") || window.size() != 4 ||
      strides.size() != 4)
    return "";
  int64_t longest = std::ranges::max(window),
          taps = window[1] * window[2] * window[3];
  if (longest > 255 || (taps > 255 && longest > 20))
    return "its window has more than 255 taps, and a side above 20";
  return std::ranges::max(strides) > 63 ? "a stride is above 63" : "";
}

static bool lacksOperator(const std::string &type, ChipFamily family) {
  switch (family) {
  case Ascend310:
    return isAnyOf(type, {"GatherElements", "GeluV2", "IsInf", "IsNan", "Range",
                          "RmsNorm", "ScatterElements", "TopKV2"});
  case Ascend310B:
    return isAnyOf(type, {"IsInf", "RmsNorm"});
  case Ascend310P:
    return isAnyOf(type, {"IsNan", "ScatterElements"});
  case Ascend910A:
    return isAnyOf(type, {"IsInf", "IsNan"});
  default:
    return false;
  }
}

/// What the AI Core's store lacks, or a `check_supported` declines.
static std::string_view whyNoAiCore(const KernelCall &call, const Chip &chip) {
  DataType from = inputOf(call, firstFactor(call)).dtype,
           to = call.outputs[0].dtype;
  if (lacksOperator(call.type, chip.family))
    return "it has no AI Core kernel";
  if ((from == BFloat16 || to == BFloat16) && chip.family < Ascend910B)
    return "its AI Core has no bfloat16";
  if (call.type == "Cast" &&
      (from == Int16 ? to != Float16
                     : from == Float32 && isAnyOf(to, {Int8, Int16})))
    return "the kernel declines these types";
  if (call.type == "FloorMod" && from == Float32)
    return "the kernel declines float32 in high precision";
  if (isConvolution(call) && from == Float32 && chip.family < Ascend910B)
    return "its cube has no float32";
  if (isAnyOf(call.type, {"MaxPoolV3", "AvgPoolV2"}))
    return whyNoPool(call, chip);
  return "";
}

static absl::Status refusal(const KernelCall &call, const Chip &chip,
                            std::string_view why) {
  return why.empty() ? absl::OkStatus()
                     : absl::UnimplementedError(
                           invalid("CANN refuses this ", call.type, " on ",
                                   chip.storeName, ": ", why)
                               .message());
}

absl::Status acl::checkSingleOperator(const KernelCall &call,
                                      const Chip &chip) {
  if (call.outputs.empty())
    return absl::OkStatus();
  TBE_RETURN_IF_ERROR(refusal(call, chip, whyNowhere(call, chip)));
  // The AI CPU steps in, but knows only origin formats.
  if (std::ranges::none_of(operandsOf(call), isBlocked))
    return absl::OkStatus();
  return refusal(call, chip, whyNoAiCore(call, chip));
}

static std::string_view whyNoStaticCompute(const KernelCall &call) {
  if (isAnyOf(call.type, {"GeluV2", "ReduceMax", "ReduceMean", "ReduceMin",
                          "ReduceProd", "ReduceSum"}))
    return "it has no static implementation";
  if (isAnyOf(call.type, {"BitwiseOr", "SelectV2"}))
    return "its static compute function cannot be called by its name";
  DataType from = inputOf(call, 0).dtype;
  if (call.type == "Cast" &&
      (isAnyOf(from, {Int64, BFloat16}) ||
       (from == Float32 && !isAnyOf(call.outputs[0].dtype, {Float16, Int32}))))
    return "its static compute function lacks these types";
  return "";
}

static std::string_view whyNoMember(const FusedGroup::Member &member,
                                    const FusedGroup &group, const Chip &chip) {
  const KernelCall &call = member.call;
  if (member.inFixPipe)
    return chip.family == Ascend310B || chip.family == Ascend910B
               ? ""
               : "the chip has no FixPipe";
  if (isAnyOf(call.type, {"IsInf", "IsNan", "TensorMove"}))
    return "it registers no compute function";
  if (call.type == "AvgPoolV2" &&
      std::ranges::any_of(attributeOf<std::vector<int64_t>>(call, "pads"),
                          std::identity()))
    return "without a filter it takes no pads";
  if (isConvolution(call) && inputOf(call, firstFactor(call)).dtype == Float32)
    return "its compute function takes float32 only with C0 = 8";
  bool followsProduct = group.members.front().call.type == "MatMulV2" &&
                        isAnyOf(member.pattern, {"ElemWise", "Broadcast"});
  if (followsProduct &&
      !isAnyOf(call.type, {"Add", "Elu", "Gelu", "LeakyRelu", "Mul", "Relu",
                           "Relu6", "Sigmoid", "Softplus", "Swish", "Tanh"}))
    return "it may not follow a matrix product";
  return member.isDynamicImpl ? "" : whyNoStaticCompute(call);
}

absl::Status acl::checkGroup(const FusedGroup &group, const Chip &chip) {
  for (const FusedGroup::Member &member : group.members)
    if (!member.call.outputs.empty())
      for (std::string_view why :
           {whyNowhere(member.call, chip), whyNoAiCore(member.call, chip),
            whyNoMember(member, group, chip)})
        TBE_RETURN_IF_ERROR(refusal(member.call, chip, why));
  return absl::OkStatus();
}
