#include "Functions.h"

using namespace mlir;
using namespace tbe;

namespace {
template <typename Enum>
constexpr uint64_t bit(Enum value) {
  return uint64_t{1} << static_cast<int>(value);
}

constexpr uint64_t k310B = bit(ChipFamily::Ascend310B),
                   k310P = bit(ChipFamily::Ascend310P),
                   k910A = bit(ChipFamily::Ascend910A),
                   k910B = bit(ChipFamily::Ascend910B),
                   k950 = bit(ChipFamily::Ascend950), kNew = k910B | k950;

using enum DataType;
constexpr uint64_t kF16 = bit(Float16), kF32 = bit(Float32), kI8 = bit(Int8),
                   kI32 = bit(Int32), kBool = bit(Bool),
                   kHalves = kF16 | bit(BFloat16), kFloats = kHalves | kF32,
                   kReals = kFloats | bit(Float64), kWide = kI32 | bit(Int64),
                   kBytes = kI8 | bit(UInt8),
                   kIntegers = kWide | kBytes | bit(Int16),
                   kNumbers = kReals | kIntegers, kCommon = kNumbers | kBool,
                   kAll = kCommon | bit(UInt16) | bit(UInt32) | bit(UInt64);

struct Function {
  std::string_view name;
  uint64_t chips, types;
  /// The TransData around its kernel before the 950, and the further ones where
  /// the cube reads only tiles.
  int64_t conversions = 0, tilings = 0;
};

// From each function's page in CANN 9's manual.
// clang-format off
constexpr Function kFunctions[] = {
    {"Abs",                        k310P | k910A | kNew,         kNumbers},
    {"Acos",                       k310P | k910A | k910B,        kReals},
    {"Acosh",                      k310P | k910A | k910B,        kReals},
    {"Asin",                       k310P | k910A | kNew,         kReals},
    {"Asinh",                      k310P | k910A | k910B,        kReals},
    {"Atan",                       k310P | k910A | kNew,         kReals},
    {"Atanh",                      k310P | k910A | k910B,        kReals},
    {"Ceil",                       k310P | k910A | kNew,         kReals},
    {"Cos",                        k310B | k310P | k910A | k910B,kReals},
    {"Cosh",                       k310P | k910A | k910B,        kReals},
    {"Elu",                        k310P | k910A | kNew,         kFloats},
    {"Erf",                        k910A | kNew,                 kReals},
    {"Exp",                        kNew,                         kReals},
    {"Floor",                      k910A | kNew,                 kReals},
    {"GeluV2",                     k310P | k910A | kNew,         kFloats},
    {"Hardsigmoid",                k910A | kNew,                 kFloats},
    {"Hardswish",                  k910A | kNew,                 kFloats},
    {"Hardtanh",                   k310P | k910A | kNew,         kNumbers},
    {"LeakyRelu",                  k910A | kNew,                 kFloats},
    {"Log",                        kNew,                         kReals},
    {"Mish",                       k910A | kNew,                 kFloats},
    {"Neg",                        k310B | k910A | kNew,         kReals | kWide | kI8},
    {"Reciprocal",                 k310P | k910A | kNew,         kReals},
    {"Relu",                       k910A | kNew,                 kFloats | kWide | kI8},
    {"Round",                      k910A | kNew,                 kReals},
    {"Sigmoid",                    k310P | k910A | kNew,         kReals},
    {"Sign",                       kNew,                         kReals | kWide},
    {"Sin",                        k310B | k310P | k910A | kNew, kReals},
    {"Sinh",                       k310P | k910A | k910B,        kReals},
    {"Softplus",                   k310P | k910A | k910B,        kFloats},
    {"Sqrt",                       k910A | kNew,                 kReals},
    {"Swish",                      k310P | k910A | kNew,         kFloats},
    {"Tan",                        k310P | k910A | k910B,        kReals},
    {"Tanh",                       k910A | kNew,                 kFloats},
    {"Add",                        k910A | kNew,                 kNumbers},
    {"Sub",                        k310B | k910A | kNew,         kNumbers},
    {"Mul",                        k310P | k910A | kNew,         kNumbers},
    {"Div",                        k310B | k910A | kNew,         kReals},
    {"DivMod",                     k910A | kNew,                 kIntegers},
    {"FmodTensor",                 k310P | k910A | kNew,         kReals | kWide | kBytes},
    {"RemainderTensorTensor",      k310P | k910A | kNew,         kReals | kWide},
    {"Maximum",                    k310P | k910A | kNew,         kNumbers},
    {"Minimum",                    k310P | k910A | kNew,         kNumbers},
    {"PowTensorTensor",            k310B | k310P | k910A | kNew, kNumbers},
    {"ClampTensor",                k310P | k910A | kNew,         kNumbers},
    {"BitwiseNot",                 k310P | k910A | kNew,         kIntegers},
    {"BitwiseAndTensor",           k310P | k910A | kNew,         kIntegers},
    {"BitwiseOrTensor",            k310P | k910A | kNew,         kIntegers},
    {"BitwiseXorTensor",           k310P | k910A | kNew,         kIntegers},
    {"LogicalNot",                 k310P | k910A | kNew,         kBool},
    {"LogicalAnd",                 k310P | k910A | kNew,         kBool},
    {"LogicalOr",                  k310P | k910A | kNew,         kBool},
    {"EqTensor",                   k910A | kNew,                 kCommon},
    {"NeTensor",                   k910A | kNew,                 kCommon},
    {"LtTensor",                   k310B | k910A | kNew,         kNumbers},
    {"LeTensor",                   k310P | k910A | kNew,         kNumbers},
    {"GtTensor",                   k310P | k910A | kNew,         kNumbers},
    {"GeTensor",                   k310P | k910A | kNew,         kNumbers},
    {"SWhere",                     k310P | k910A | kNew,         kAll},
    {"Cast",                       k310P | k910A | kNew,         kAll},
    {"InplaceCopy",                k310B | k310P | k910A | kNew, kAll},
    {"Convolution",                k310B | k310P | kNew,         kFloats, 3},
    {"Matmul",                     k310P | k910A | kNew,         kFloats, 0, 3},
    {"Addmm",                      k310P | k910A | kNew,         kFloats, 0, 3},
    {"MatmulWeightNz",             k310P | kNew,                 kHalves, 0, 2},
    {"AddmmWeightNz",              kNew,                         kHalves},
    {"WeightQuantBatchMatmulV2",   k310P | kNew,                 kHalves},
    {"MaxPool",                    k910A | kNew,                 kF16 | kF32, 2},
    {"AvgPool2d",                  k310P | k910A | kNew,         kFloats, 2},
    {"UpsampleNearest2d",          k310P | k910A | kNew,         kFloats, 2},
    {"UpsampleNearestExact2d",     k310P | kNew,                 kFloats},
    {"UpsampleBilinear2d",         k310P | k910A | kNew,         kFloats, 2},
    {"ReduceSum",                  k310P | k910A | kNew,         kNumbers},
    {"Mean",                       k310P | k910A | kNew,         kNumbers},
    {"Amax",                       k310P | k910A | kNew,         kCommon},
    {"Amin",                       k310P | k910A | kNew,         kCommon},
    {"ProdDim",                    k310P | k910A | kNew,         kNumbers},
    {"CumsumV2",                   k310B | k310P | k910A | kNew, kNumbers},
    {"Softmax",                    k310B | k310P | k910A | kNew, kReals},
    {"LogSoftmax",                 k310P | k910A | kNew,         kReals},
    {"LayerNorm",                  k310B | k910A | kNew,         kFloats},
    {"RmsNorm",                    k310P | kNew,                 kFloats},
    {"AddLayerNorm",               k310P | kNew,                 kFloats},
    {"AddRmsNorm",                 k310P | kNew,                 kFloats},
    {"ArgMax",                     k310P | k910A | kNew,         kNumbers},
    {"ArgMin",                     k310P | k910A | kNew,         kNumbers},
    {"Topk",                       k310P | k910A | kNew,         kNumbers},
    {"Permute",                    k910A | kNew,                 kAll},
    {"Cat",                        k310P | k910A | kNew,         kCommon},
    {"SliceV2",                    k910A | kNew,                 kFloats | kWide | kBytes | kBool},
    {"ConstantPadNd",              k310P | k910A | kNew,         kAll},
    {"Expand",                     k310P | k910A | kNew,         kFloats | kWide | kBytes | kBool},
    {"Arange",                     k310P | k910A | kNew,         kWide},
    {"GatherV2",                   k310P | k910A | kNew,         kCommon},
    {"Gather",                     k910B,                        kAll},
    {"Scatter",                    kNew,                         kCommon},
    {"InplaceScatterUpdate",       k910A | kNew,                 kFloats | kI8 | kI32},
    {"FusedInferAttentionScoreV3", k910B,                        kHalves},
    {"FusedInferAttentionScoreV5", k950,                         kHalves},
    {"IncreFlashAttentionV4",      k310P,                        kF16},
    {"RotaryPositionEmbedding",    k310P | kNew,                 kFloats},
    {"SwiGlu",                     k310P | kNew,                 kFloats},
};
// clang-format on
} // namespace

/// Null for a function that only hand-written IR names.
static const Function *find(llvm::StringRef function) {
  static const llvm::StringMap<const Function *> byName = [] {
    llvm::StringMap<const Function *> all;
    for (const Function &known : kFunctions)
      all["aclnn" + std::string(known.name)] = &known;
    return all;
  }();
  return byName.lookup(function);
}

std::string aclnn::whyNotCallable(llvm::StringRef function, const Chip &chip,
                                  DataType dtype) {
  const Function &known = *find(function);
  if (!(known.chips & bit(chip.family)))
    return llvm::formatv("{0} lacks {1}", chip.name, function);
  uint64_t types = known.types;
  if (!(bit(chip.family) & kNew)) {
    types &= ~bit(BFloat16);
    // These run on the cube, or in its layout.
    if (known.tilings != 0 || known.name == "Convolution" ||
        known.name.find("Pool") != std::string_view::npos)
      types &= kF16;
  }
  if (!(types & bit(dtype)))
    return llvm::formatv("{0} takes no {1} on {2}", function,
                         stringifyDataType(dtype), chip.name);
  return "";
}

int64_t aclnn::hiddenKernelsOf(llvm::StringRef function, const Chip &chip) {
  const Function *known = find(function);
  if (!known)
    return 0;
  // A cast of the indices, and a copy of the operand.
  bool addsOne = known->name == "Topk" || known->name == "Scatter";
  return addsOne + (bit(chip.family) == k950 ? 0 : known->conversions) +
         (chip.cubeReadsRowMajor() ? 0 : known->tilings);
}
