#include "tbe/Target/OpStore.h"

#include <algorithm>

using namespace tbe;

namespace {

/// A set of data types, a bit for each.
using Types = uint64_t;

constexpr Types bit(DataType dtype) {
  return Types{1} << static_cast<int>(dtype);
}

constexpr Types kF16 = bit(DataType::Float16), kF32 = bit(DataType::Float32),
                kF64 = bit(DataType::Float64), kBF16 = bit(DataType::BFloat16),
                kI8 = bit(DataType::Int8), kI16 = bit(DataType::Int16),
                kI32 = bit(DataType::Int32), kI64 = bit(DataType::Int64),
                kU8 = bit(DataType::UInt8), kU16 = bit(DataType::UInt16),
                kU32 = bit(DataType::UInt32), kU64 = bit(DataType::UInt64),
                kBool = bit(DataType::Bool);
constexpr Types kFloats = kF16 | kF32, kCpuFloats = kFloats | kF64,
                kSigned = kI8 | kI16 | kI32 | kI64, kShortUnsigned = kU8 | kU16,
                kIntegers = kSigned | kShortUnsigned | kU32 | kU64,
                kCpuNumbers = kCpuFloats | kIntegers,
                kAll = kFloats | kIntegers | kBool;

/// An operator whose first input and output have one type and format.
struct Entry {
  std::string_view type;
  Selector selector;
  Types everywhere;
  Types addedBy910B;
  Types aiCpu;
  Format format = Format::ND;
};

using enum Selector;

// clang-format off
constexpr Entry kEntries[] = {
  {"Abs",         Agnostic, kFloats | kI32,              kBF16 | kI64, kCpuFloats | kSigned},
  {"Erf",         Agnostic, kFloats,                     kBF16,        kCpuFloats},
  {"Exp",         Agnostic, kFloats,                     kBF16,        kCpuFloats},
  {"HardSigmoid", Agnostic, kFloats,                     kBF16,        0},
  {"HardSwish",   Agnostic, kFloats,                     kBF16,        0},
  {"LeakyRelu",   Agnostic, kFloats,                     kBF16,        kCpuFloats | kBF16},
  {"Log",         Agnostic, kFloats,                     kBF16,        kCpuFloats | kBF16},
  {"Neg",         Agnostic, kFloats | kI8 | kI32,        kBF16 | kI64, kCpuFloats | kI32 | kI64},
  {"Relu",        Agnostic, kFloats | kI8 | kI32 | kI64, kBF16,        kCpuNumbers},
  {"Relu6",       Agnostic, kFloats | kI32,              kBF16,        kCpuNumbers},
  {"Sigmoid",     Agnostic, kFloats,                     kBF16,        kCpuFloats},
  {"Sqrt",        Agnostic, kFloats,                     kBF16,        kCpuFloats},
  {"Tanh",        Agnostic, kFloats,                     kBF16,        kCpuFloats},
  {"TensorMove",  Agnostic, kAll | kF64,                 kBF16,        0},

  {"Add",         Rule,      kFloats | kI32,                    kBF16 | kI64, kCpuNumbers},
  {"Mul",         Rule,      kFloats | kI32,                    kBF16 | kI64, kCpuNumbers | kBF16},
  {"Sub",         Broadcast, kFloats | kI8 | kU8 | kI32 | kI64, kBF16, kCpuFloats | kSigned | kShortUnsigned},
  {"RealDiv",     Broadcast, kFloats,                           kBF16, kCpuFloats},
  {"Div",         Broadcast, kI8 | kU8 | kI32,                  0,     kI16 | kI32 | kI64 | kShortUnsigned},
  {"Maximum",     Broadcast, kFloats | kI8 | kI32 | kI64,       kBF16, kCpuFloats | kI32 | kI64},
  {"Minimum",     Broadcast, kFloats | kI8 | kI32 | kI64,       kBF16, kCpuFloats | kI32 | kI64},
  {"Pow",         Broadcast, kFloats | kI8 | kU8 | kI32,        kBF16, kCpuFloats | kSigned | kU8},
  {"ClipByValue", Broadcast, kFloats | kI32 | kI64,             kBF16, kCpuFloats | kSigned | kShortUnsigned},

  {"ReduceSum",   Table,  kFloats | kI64,                    kBF16 | kI32, kCpuNumbers},
  {"ReduceMean",  Table,  kFloats,                           kBF16,        kCpuNumbers},
  {"ReduceMax",   Table,  kFloats | kI8 | kU8 | kI32 | kI64, kBF16,        kCpuNumbers},
  {"ReduceMin",   Table,  kFloats | kI8 | kU8 | kI32 | kI64, kBF16,        kCpuNumbers},
  {"ReduceSumD",  Reduce, kFloats,                           kBF16,        0},
  {"ReduceMeanD", Reduce, kFloats,                           kBF16,        0},
  {"ReduceMaxD",  Reduce, kFloats | kI8 | kU8 | kI32,        kBF16,        0},
  {"ReduceMinD",  Reduce, kFloats | kI8 | kU8 | kI32,        kBF16,        0},
  {"SoftmaxV2",   Rule,   kFloats,                           kBF16,        kCpuFloats},

  {"Conv2D",        Rule,  kF16,    kF32 | kBF16, 0},
  {"MatMulV2",      Rule,  kFloats, kBF16,        0},
  {"BatchMatMulV2", Rule,  kFloats, kBF16,        kCpuFloats | kBF16},
  {"MaxPoolV3",     Table, kF16,    kF32,         0,          Format::NC1HWC0},
  {"AvgPoolV2",     Table, kF16,    0,            kCpuFloats, Format::NC1HWC0},
  {"ResizeNearestNeighborV2", Table, kFloats, kBF16, kCpuFloats | kSigned | kShortUnsigned, Format::NC1HWC0},
  {"ResizeBilinearV2",        Table, kFloats, 0,     kCpuNumbers,                           Format::NC1HWC0},

  {"ConcatD",      Rule,  kFloats | kIntegers, kBF16, 0},
  {"ConcatV2",     Table, 0,                   0,     kCpuNumbers | kBool},
  {"GatherV2",     Table, kAll,                kBF16, kCpuNumbers},
  {"PadV3",        Rule,  kFloats | kI32,      kBF16, kCpuNumbers | kBool | kBF16},
  {"StridedSlice", Table, kAll,                kBF16, kCpuNumbers | kBool},
  {"Transpose",    Table, kAll,                kBF16, kCpuNumbers},
};

/// The types that each type can be cast to.
constexpr std::pair<DataType, Types> kCasts[] = {
  {DataType::Float16, kF32 | kI32 | kI8 | kU8 | kBool},
  {DataType::Float32, kF16 | kI64 | kI32 | kI16 | kI8 | kU8 | kBool},
  {DataType::Int64,   kFloats | kI32 | kU8 | kBool},
  {DataType::Int32,   kFloats | kI64 | kI8 | kU8 | kBool},
  {DataType::Int16,   kF32},
  {DataType::Int8,    kFloats | kI32 | kBool},
  {DataType::UInt8,   kFloats | kI64 | kI32},
  {DataType::Bool,    kFloats | kI64 | kI32 | kI8 | kU8},
};
// clang-format on

/// TransData converts these both ways.
constexpr std::pair<Format, Format> kConversions[] = {
    {Format::NCHW, Format::NC1HWC0},
    {Format::NHWC, Format::NC1HWC0},
    {Format::ND, Format::FRACTAL_NZ},
    {Format::NCHW, Format::FRACTAL_Z},
    {Format::HWCN, Format::FRACTAL_Z}};

} // namespace

static std::vector<DataType> members(Types types) {
  std::vector<DataType> result;
  for (int number = 0; types >> number != 0; ++number)
    if (types >> number & 1)
      result.push_back(static_cast<DataType>(number));
  return result;
}

static OpInfo describeCast(bool hasBFloat16) {
  OpInfo cast{Agnostic, {}, members(kCpuNumbers | kBool | kBF16)};
  for (auto [from, targets] : kCasts)
    for (DataType to : members(targets))
      cast.aiCoreKernels.push_back({{from}, {to}});
  for (DataType other : members(hasBFloat16 ? kFloats | kI32 : 0)) {
    cast.aiCoreKernels.push_back({{other}, {DataType::BFloat16}});
    cast.aiCoreKernels.push_back({{DataType::BFloat16}, {other}});
  }
  return cast;
}

static OpInfo describeTransData(bool hasBFloat16) {
  OpInfo transData;
  for (DataType dtype :
       members(kFloats | kI32 | kU32 | kI8 | kU8 | (hasBFloat16 ? kBF16 : 0))) {
    for (auto [origin, storage] : kConversions) {
      transData.aiCoreKernels.push_back({{dtype, origin}, {dtype, storage}});
      transData.aiCoreKernels.push_back({{dtype, storage}, {dtype, origin}});
    }
  }
  return transData;
}

static OpStore describe(bool is910B) {
  OpStore store = {{"Cast", describeCast(is910B)},
                   {"TransData", describeTransData(is910B)}};
  for (const Entry &entry : kEntries) {
    OpInfo info{entry.selector, {}, members(entry.aiCpu)};
    for (DataType dtype :
         members(entry.everywhere | (is910B ? entry.addedBy910B : 0)))
      info.aiCoreKernels.push_back(
          {{dtype, entry.format}, {dtype, entry.format}});
    store.emplace(entry.type, std::move(info));
  }
  store["Conv2D"].heavy = true;
  store["MatMulV2"].heavy = store["BatchMatMulV2"].heavy = !is910B;
  return store;
}

const OpStore *tbe::builtinOpStore(ChipFamily family) {
  static const std::map<ChipFamily, OpStore> stores = {
      {ChipFamily::Ascend310P, describe(false)},
      {ChipFamily::Ascend910B, describe(true)}};
  auto found = stores.find(family);
  return found == stores.end() ? nullptr : &found->second;
}

bool OpInfo::hasAiCoreKernel(PortInfo input, PortInfo output) const {
  if (selector != Selector::Table)
    input.format = output.format = Format::ND;
  return std::ranges::count(aiCoreKernels, KernelInfo{input, output}) != 0;
}
