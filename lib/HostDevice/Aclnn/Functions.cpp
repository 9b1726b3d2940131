#include "Functions.h"

#include "Operators.h"
#include "tbe/Layout/Cast.h"

#include "absl/strings/str_split.h"

#include <algorithm>

using namespace tbe;
using namespace tbe::acl;

namespace {
enum class Types : uint8_t {
  Halves,
  Floats,
  Reals,
  /// With the signed integers and uint8.
  Numbers,
  /// With bool too.
  Common,
  /// The same without float64 and int16.
  Narrow,
  All,
};

struct Rules {
  std::string_view name;
  /// The operator stores that lack it, without "ascend". The 310 lacks all.
  std::string_view lackedBy;
  Types types;
  std::string_view kernel;
  Lower lower = lowerElementwise;
};

using enum Types;
// clang-format off
constexpr Rules kFunctions[] = {
    {"Abs",                         "310b",                   Numbers, "Abs"},
    {"Acos",                        "310b 950",               Reals,   "Acos"},
    {"Acosh",                       "310b 950",               Reals,   "Acosh"},
    {"Add",                         "310b 310p",              Numbers, "Add", lowerArithmetic},
    {"AddLayerNorm",                "310b 910",               Floats,  "AddLayerNorm", lowerAddNorm},
    {"AddRmsNorm",                  "310b 910",               Floats,  "AddRmsNorm", lowerAddNorm},
    {"Addmm",                       "310b",                   Floats,  "BatchMatMulV2", lowerProduct},
    {"AddmmWeightNz",               "310b 310p 910",          Halves,  "BatchMatMulV2", lowerProduct},
    {"Amax",                        "310b",                   Common,  "ReduceMax", lowerReduction},
    {"Amin",                        "310b",                   Common,  "ReduceMin", lowerReduction},
    {"Arange",                      "310b",                   Numbers, "Range", lowerRange},
    {"ArgMax",                      "310b",                   Numbers, "ArgMaxV2", lowerAlongAxis},
    {"ArgMin",                      "310b",                   Numbers, "ArgMin", lowerAlongAxis},
    {"Asin",                        "310b",                   Reals,   "Asin"},
    {"Asinh",                       "310b 950",               Reals,   "Asinh"},
    {"Atan",                        "310b",                   Reals,   "Atan"},
    {"Atanh",                       "310b 950",               Reals,   "Atanh"},
    {"AvgPool2d",                   "310b",                   Floats,  "AvgPoolV2", lowerPool},
    {"BitwiseAndTensor",            "310b",                   Common,  "BitwiseAnd"},
    {"BitwiseNot",                  "310b",                   Common,  "Invert"},
    {"BitwiseOrTensor",             "310b",                   Common,  "BitwiseOr"},
    {"BitwiseXorTensor",            "310b",                   Common,  "BitwiseXor"},
    {"Cast",                        "310b",                   All,     "Cast", lowerCast},
    {"Cat",                         "310b",                   Common,  "ConcatD", lowerCat},
    {"Ceil",                        "310b",                   Reals,   "Ceil"},
    {"ClampTensor",                 "310b",                   Numbers, "ClipByValue"},
    {"ConstantPadNd",               "310b",                   All,     "PadV3", lowerPad},
    {"Convolution",                 "910",                    Floats,  "Conv2D", lowerConvolution},
    {"Cos",                         "950",                    Reals,   "Cos"},
    {"Cosh",                        "310b 950",               Reals,   "Cosh"},
    {"CumsumV2",                    "",                       Numbers, "Cumsum", lowerAlongAxis},
    {"Div",                         "310p",                   Reals,   "RealDiv"},
    {"DivMod",                      "310b 310p",              Numbers, "TruncateDiv", lowerArithmetic},
    {"Elu",                         "310b",                   Floats,  "Elu", lowerActivation},
    {"EqTensor",                    "310b 310p",              Common,  "Equal"},
    {"Erf",                         "310b 310p",              Reals,   "Erf"},
    {"Exp",                         "310b 310p 910",          Reals,   "Exp"},
    {"Expand",                      "310b",                   Narrow,  "BroadcastTo", lowerByInts},
    {"Floor",                       "310b 310p",              Reals,   "Floor"},
    {"FmodTensor",                  "310b",                   Numbers, "Mod"},
    {"FusedInferAttentionScoreV3",  "310b 310p 910 950",      Halves,  "FusedInferAttentionScore", lowerAttention},
    {"FusedInferAttentionScoreV5",  "310b 310p 910 910b",     Halves,  "FusedInferAttentionScore", lowerAttention},
    {"Gather",                      "310b 310p 910 950",      All,     "GatherElements", lowerIndexing},
    {"GatherV2",                    "310b",                   Common,  "GatherV2", lowerIndexing},
    {"GeTensor",                    "310b",                   Numbers, "GreaterEqual"},
    {"GeluV2",                      "310b",                   Floats,  "GeluV2", lowerActivation},
    {"GtTensor",                    "310b",                   Numbers, "Greater"},
    {"Hardsigmoid",                 "310b 310p",              Floats,  "HardSigmoid"},
    {"Hardswish",                   "310b 310p",              Floats,  "HardSwish"},
    {"Hardtanh",                    "310b",                   Numbers, "ClipByValue", lowerActivation},
    {"IncreFlashAttentionV4",       "310b 910 950",           Halves,  "FusedInferAttentionScore", lowerAttention},
    {"InplaceCopy",                 "",                       All,     "TensorMove", lowerCopy},
    {"InplaceScatterUpdate",        "310b 310p",              Narrow,  "Scatter", lowerUpdate},
    {"LayerNorm",                   "310p",                   Floats,  "LayerNorm", lowerLayerNorm},
    {"LeTensor",                    "310b",                   Numbers, "LessEqual"},
    {"LeakyRelu",                   "310b 310p",              Floats,  "LeakyRelu", lowerActivation},
    {"Log",                         "310b 310p 910",          Reals,   "Log"},
    {"LogSoftmax",                  "310b",                   Reals,   "LogSoftmaxV2", lowerAlongAxis},
    {"LogicalAnd",                  "310b",                   Common,  "LogicalAnd"},
    {"LogicalNot",                  "310b",                   Common,  "LogicalNot"},
    {"LogicalOr",                   "310b",                   Common,  "LogicalOr"},
    {"LtTensor",                    "310p",                   Numbers, "Less"},
    {"Matmul",                      "310b",                   Floats,  "BatchMatMulV2", lowerProduct},
    {"MatmulWeightNz",              "310b 910",               Halves,  "BatchMatMulV2", lowerProduct},
    {"MaxPool",                     "310b 310p",              Floats,  "MaxPoolV3", lowerPool},
    {"Maximum",                     "310b",                   Numbers, "Maximum"},
    {"Mean",                        "310b",                   Numbers, "ReduceMean", lowerReduction},
    {"Minimum",                     "310b",                   Numbers, "Minimum"},
    {"Mish",                        "310b 310p",              Floats,  "Mish"},
    {"Mul",                         "310b",                   Numbers, "Mul"},
    {"NeTensor",                    "310b 310p",              Common,  "NotEqual"},
    {"Neg",                         "310p",                   Numbers, "Neg"},
    {"Permute",                     "310b 310p",              All,     "Transpose", lowerByInts},
    {"PowTensorTensor",             "",                       Numbers, "Pow"},
    {"ProdDim",                     "310b",                   Numbers, "ReduceProd", lowerReduction},
    {"Reciprocal",                  "310b",                   Reals,   "Reciprocal"},
    {"ReduceSum",                   "310b",                   Numbers, "ReduceSum", lowerReduction},
    {"Relu",                        "310b 310p",              Numbers, "Relu"},
    {"RemainderTensorTensor",       "310b",                   Numbers, "FloorMod"},
    {"RmsNorm",                     "310b 910",               Floats,  "RmsNorm", lowerRmsNorm},
    {"RotaryPositionEmbedding",     "310b 910",               Floats,  "RotaryPositionEmbedding", lowerRotary},
    {"Round",                       "310b 310p",              Reals,   "Round"},
    {"SWhere",                      "310b",                   All,     "SelectV2"},
    {"Scatter",                     "310b 310p 910",          Common,  "ScatterElements", lowerIndexing},
    {"Sigmoid",                     "310b",                   Reals,   "Sigmoid"},
    {"Sign",                        "310b 310p 910",          Numbers, "Sign"},
    {"Sin",                         "",                       Reals,   "Sin"},
    {"Sinh",                        "310b 950",               Reals,   "Sinh"},
    {"SliceV2",                     "310b 310p",              Narrow,  "StridedSlice", lowerSlice},
    {"Softmax",                     "",                       Reals,   "SoftmaxV2", lowerAlongAxis},
    {"Softplus",                    "310b 950",               Floats,  "Softplus", lowerActivation},
    {"Sqrt",                        "310b 310p",              Reals,   "Sqrt"},
    {"Sub",                         "310p",                   Numbers, "Sub", lowerArithmetic},
    {"SwiGlu",                      "310b 910",               Floats,  "SwiGlu", lowerSwiGlu},
    {"Swish",                       "310b",                   Floats,  "Swish", lowerActivation},
    {"Tan",                         "310b 950",               Reals,   "Tan"},
    {"Tanh",                        "310b 310p",              Floats,  "Tanh"},
    {"Topk",                        "310b",                   Numbers, "TopKV2", lowerTopK},
    {"UpsampleBilinear2d",          "310b",                   Floats,  "ResizeBilinearV2", lowerResize},
    {"UpsampleNearest2d",           "310b",                   Floats,  "ResizeNearestNeighborV2", lowerResize},
    {"UpsampleNearestExact2d",      "310b 910",               Floats,  "ResizeNearestNeighborV2", lowerResize},
    {"WeightQuantBatchMatmulV2",    "310b 910",               Halves,  "WeightQuantBatchMatmulV2", lowerWeightQuant},
};
// clang-format on
} // namespace

static bool includes(Types types, DataType dtype) {
  if (!isCastable(dtype))
    return false;
  if (isFloat(dtype))
    return bitWidth(dtype) == 16 ||
           (bitWidth(dtype) == 32 ? types >= Floats
                                  : types >= Reals && types != Narrow);
  if (dtype == DataType::Bool)
    return types >= Common;
  if (kindOf(dtype) == DataTypeKind::Unsigned && bitWidth(dtype) > 8)
    return types == All;
  return types >= Numbers && (types != Narrow || dtype != DataType::Int16);
}

bool acl::isOptional(std::string_view function, size_t index) {
  if (function == "aclnnConvolution")
    return index == 2;
  if (function == "aclnnWeightQuantBatchMatmulV2")
    return index == 3 || index == 6;
  return function.find("Attention") != std::string_view::npos &&
         (index == 3 || index == 4);
}

static bool isLackedBy(const Rules &function, const Chip &chip) {
  std::vector<std::string> stores =
      absl::StrSplit(std::string(function.lackedBy), ' ');
  return chip.family == ChipFamily::Ascend310 ||
         std::ranges::any_of(stores, [&](const std::string &store) {
           return "ascend" + store == (chip.family == ChipFamily::Ascend910B
                                           ? "ascend910b"
                                           : chip.storeName);
         });
}

absl::StatusOr<Task> acl::planCall(Lowering &call) {
  const Rules &function =
      *std::ranges::find(kFunctions, call.function.substr(5), &Rules::name);
  if (call.chip && isLackedBy(function, *call.chip))
    return absl::UnimplementedError(call.chip->storeName + " lacks it");
  std::vector<View> views;
  for (const Argument &argument : call.arguments)
    if (const auto *view = std::get_if<View>(&argument))
      views.push_back(*view);
    else if (const auto *list = std::get_if<std::vector<View>>(&argument))
      views.insert(views.end(), list->begin(), list->end());
  for (const View &view : views) {
    TBE_RETURN_IF_ERROR(view.check());
    TBE_REQUIRE(!view.isTiled() || function.name.ends_with("Nz"),
                "it takes no FRACTAL_NZ");
    TBE_REQUIRE(view.dtype() != DataType::BFloat16 || !call.isOld(),
                "this chip has no bfloat16");
  }
  DataType dtype = views[function.name == "SWhere" ? 1 : 0].dtype();
  TBE_REQUIRE(includes(function.types, dtype), "it does not take ", dtype);
  call.call.type = function.kernel;
  TBE_RETURN_IF_ERROR(function.lower(call));
  return call.build();
}
