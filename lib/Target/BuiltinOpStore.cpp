#include "tbe/Target/OpStore.h"

#include <tuple>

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
                kBytes = kI8 | kU8,
                kIntegers = kSigned | kShortUnsigned | kU32 | kU64,
                kCpuNumbers = kCpuFloats | kIntegers,
                kAll = kFloats | kIntegers | kBool;

/// An operator whose first input and output have one type and format.
struct Entry {
  std::string_view type;
  Selector selector;
  Types everywhere;
  Types addedAfter310;
  Types addedBy910B;
  Types aiCpu;
  Format format = Format::ND;
};

using enum Selector;
using enum ChipFamily;

// clang-format off
constexpr Entry kEntries[] = {
  {"Abs",         Agnostic, kFloats | kI32,       0,    kBF16 | kI64, kCpuFloats | kSigned},
  {"Erf",         Agnostic, kFloats,              0,    kBF16,        kCpuFloats},
  {"Exp",         Agnostic, kF16,                 kF32, kBF16,        kCpuFloats},
  {"HardSigmoid", Agnostic, kFloats,              0,    kBF16,        0},
  {"HardSwish",   Agnostic, kFloats,              0,    kBF16,        0},
  {"LeakyRelu",   Agnostic, kFloats,              0,    kBF16,        kCpuFloats | kBF16},
  {"Log",         Agnostic, kFloats,              0,    kBF16,        kCpuFloats | kBF16},
  {"Neg",         Agnostic, kFloats | kI8 | kI32, 0,    kBF16 | kI64, kCpuFloats | kI32 | kI64},
  {"Relu",        Agnostic, kFloats | kI8 | kI32, kI64, kBF16,        kCpuNumbers},
  {"Relu6",       Agnostic, kFloats | kI32,       0,    kBF16,        kCpuNumbers},
  {"Sigmoid",     Agnostic, kFloats,              0,    kBF16,        kCpuFloats},
  {"Sqrt",        Agnostic, kFloats,              0,    kBF16,        kCpuFloats},
  {"Tanh",        Agnostic, kFloats,              0,    kBF16,        kCpuFloats},
  {"TensorMove",  Agnostic, kAll,                 kF64, kBF16,        0},

  {"Add",         Rule,      kFloats | kI32,          0,             kBF16 | kI64, kCpuNumbers},
  {"Mul",         Rule,      kFloats | kI32,          0,             kBF16 | kI64, kCpuNumbers | kBF16},
  {"Sub",         Broadcast, kFloats | kI32,          kBytes | kI64, kBF16, kCpuFloats | kSigned | kShortUnsigned},
  {"RealDiv",     Broadcast, kFloats,                 0,             kBF16, kCpuFloats},
  {"Div",         Broadcast, kBytes | kI32,           0,             0,     kI16 | kI32 | kI64 | kShortUnsigned},
  {"Maximum",     Broadcast, kFloats | kI8 | kI32,    kI64,          kBF16, kCpuFloats | kI32 | kI64},
  {"Minimum",     Broadcast, kFloats | kI8 | kI32,    kI64,          kBF16, kCpuFloats | kI32 | kI64},
  {"Pow",         Broadcast, kFloats | kBytes | kI32, 0,             kBF16, kCpuFloats | kSigned | kU8},
  {"ClipByValue", Broadcast, kFloats | kI32,          kI64,          kBF16, kCpuFloats | kSigned | kShortUnsigned},

  {"ReduceSum",   Table,  kFloats,                 kI32 | kI64, kBF16, kCpuNumbers},
  {"ReduceMean",  Table,  kF16,                    kF32,        kBF16, kCpuNumbers},
  {"ReduceMax",   Table,  kF16 | kBytes | kI32,    kF32 | kI64, kBF16, kCpuNumbers},
  {"ReduceMin",   Table,  kF16 | kBytes | kI32,    kF32 | kI64, kBF16, kCpuNumbers},
  {"ReduceSumD",  Reduce, kFloats,                 0,           kBF16, 0},
  {"ReduceMeanD", Reduce, kFloats,                 0,           kBF16, 0},
  {"ReduceMaxD",  Reduce, kFloats | kBytes | kI32, 0,           kBF16, 0},
  {"ReduceMinD",  Reduce, kF16 | kBytes | kI32,    kF32,        kBF16, 0},
  {"SoftmaxV2",   Rule,   kFloats,                 0,           kBF16, kCpuFloats},

  {"Conv2D",          Rule,  kF16,    0, kF32 | kBF16, 0},
  {"FullyConnection", Rule,  kF16,    0, 0,            0},
  {"MatMulV2",        Rule,  kFloats, 0, kBF16,        0},
  {"BatchMatMulV2",   Rule,  kFloats, 0, kBF16,        kCpuFloats | kBF16},
  {"LRN",             Table, kFloats, 0, 0,            0,          Format::NCHW},
  {"MaxPoolV3",       Table, kF16,    0, kF32,         0,          Format::NC1HWC0},
  {"AvgPoolV2",       Table, kF16,    0, 0,            kCpuFloats, Format::NC1HWC0},
  {"ResizeNearestNeighborV2", Table, kFloats, 0, kBF16, kCpuFloats | kSigned | kShortUnsigned, Format::NC1HWC0},
  {"ResizeBilinearV2",        Table, kFloats, 0, 0,     kCpuNumbers,                           Format::NC1HWC0},

  {"ConcatD",       Rule,  kFloats | kIntegers, 0,    kBF16, 0},
  {"ConcatV2",      Table, 0,                   0,    0,     kCpuNumbers | kBool},
  {"GatherV2",      Table, kAll,                0,    kBF16, kCpuNumbers},
  {"PadV3",         Rule,  kFloats | kI32,      0,    kBF16, kCpuNumbers | kBool | kBF16},
  {"StridedSlice",  Table, kAll,                0,    kBF16, kCpuNumbers | kBool},
  {"StridedSliceD", Rule,  kF16 | kI32,         kF32, kBF16, 0},
  {"Transpose",     Table, kAll,                0,    kBF16, kCpuNumbers},
};

/// Kernels that the table above gives a family, but that it lacks.
constexpr std::tuple<ChipFamily, std::string_view, Types> kGaps[] = {
  {Ascend310,  "StridedSlice", kI16 | kU16 | kU32 | kU64},
  {Ascend310P, "ReduceSum",    kI32},
  {Ascend910A, "ReduceSum",    kI64},
  {Ascend910A, "ReduceMax",    kI8 | kI64},
  {Ascend910A, "ReduceMin",    kI8 | kI64},
};

/// The types that each type can be cast to.
struct Casts {
  DataType from;
  Types everywhere, addedAfter310, addedBy310B, addedBy310P;
};
constexpr Casts kCasts[] = {
  {DataType::Float16, kF32 | kI32 | kU8,     kI8 | kBool,         0,          0},
  {DataType::Float32, kF16 | kBool,          kI32,                kI64 | kU8, kI16 | kI8},
  {DataType::Int64,   kU8,                   kF16 | kI32 | kBool, kF32,       0},
  {DataType::Int32,   kF16 | kBytes | kBool, kF32 | kI64,         0,          0},
  {DataType::Int16,   0,                     0,                   0,          kF32},
  {DataType::Int8,    kFloats | kI32,        kBool,               0,          0},
  {DataType::UInt8,   kFloats | kI64 | kI32, 0,                   0,          0},
  {DataType::Bool,    kFloats | kI32 | kU8,  kI64 | kI8,          0,          0},
};
// clang-format on

/// TransData converts these both ways.
constexpr std::pair<Format, Format> kConversions[] = {
    {Format::NCHW, Format::NHWC},      {Format::NCHW, Format::NC1HWC0},
    {Format::NHWC, Format::NC1HWC0},   {Format::ND, Format::FRACTAL_NZ},
    {Format::NCHW, Format::FRACTAL_Z}, {Format::HWCN, Format::FRACTAL_Z}};

} // namespace

static std::vector<DataType> members(Types types) {
  std::vector<DataType> result;
  for (int number = 0; types >> number != 0; ++number)
    if (types >> number & 1)
      result.push_back(static_cast<DataType>(number));
  return result;
}

static OpInfo describeCast(ChipFamily family) {
  OpInfo cast{.pattern = Agnostic,
              .aiCpuTypes = members(kCpuNumbers | kBool | kBF16)};
  auto add = [&](DataType from, DataType to) {
    cast.aiCoreKernels.push_back({{{from}}, {{to}}});
  };
  bool newest = family == Ascend310P || family == Ascend910B;
  for (const Casts &casts : kCasts)
    for (DataType to :
         members(casts.everywhere |
                 (family != Ascend310 ? casts.addedAfter310 : 0) |
                 (newest || family == Ascend310B ? casts.addedBy310B : 0) |
                 (newest ? casts.addedBy310P : 0)))
      add(casts.from, to);
  for (DataType other : members(family == Ascend910B ? kFloats | kI32 : 0)) {
    add(other, DataType::BFloat16);
    add(DataType::BFloat16, other);
  }
  return cast;
}

static OpInfo describeTransData(ChipFamily family) {
  OpInfo transData;
  for (DataType dtype : members(kFloats | kI32 | kU32 | kBytes |
                                (family == Ascend910B ? kBF16 : 0))) {
    for (auto [origin, storage] : kConversions) {
      if (dtype == DataType::BFloat16 && isOriginFormat(storage))
        continue;
      transData.aiCoreKernels.push_back(
          {{{dtype, origin}}, {{dtype, storage}}});
      transData.aiCoreKernels.push_back(
          {{{dtype, storage}}, {{dtype, origin}}});
    }
  }
  return transData;
}

static OpInfo describe(const Entry &entry, ChipFamily family) {
  Types types = entry.everywhere |
                (family != Ascend310 ? entry.addedAfter310 : 0) |
                (family == Ascend910B ? entry.addedBy910B : 0);
  for (auto [where, type, missing] : kGaps)
    if (where == family && type == entry.type)
      types &= ~missing;
  OpInfo info{.pattern = entry.selector, .aiCpuTypes = members(entry.aiCpu)};
  for (DataType dtype : members(types))
    info.aiCoreKernels.push_back(
        {{{dtype, entry.format}}, {{dtype, entry.format}}});
  return info;
}

static OpStore describe(ChipFamily family) {
  OpStore store = {{"Cast", describeCast(family)},
                   {"TransData", describeTransData(family)}};
  for (const Entry &entry : kEntries)
    store.emplace(entry.type, describe(entry, family));
  for (const char *type :
       {"Conv2D", "FullyConnection", "MatMulV2", "BatchMatMulV2"}) {
    store[type].precision = PrecisionList::White;
    store[type].heavy =
        family != Ascend910B || !std::string_view(type).ends_with("MatMulV2");
  }
  store["LRN"].heavy = true;
  if (family != Ascend310P)
    store["ReduceMeanD"].precision = PrecisionList::Black;
  if (family != Ascend310P && family != Ascend310)
    for (const char *type : {"Log", "Pow", "ReduceSum"})
      store[type].precision = PrecisionList::Black;
  return store;
}

const OpStore *tbe::builtinOpStore(ChipFamily family) {
  static const std::map<ChipFamily, OpStore> stores = [] {
    std::map<ChipFamily, OpStore> all;
    for (ChipFamily each :
         {Ascend310, Ascend310B, Ascend310P, Ascend910A, Ascend910B})
      all[each] = describe(each);
    return all;
  }();
  auto found = stores.find(family);
  return found == stores.end() ? nullptr : &found->second;
}
