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
                kBytes = kI8 | kU8, kCompared = kFloats | kBytes | kI32,
                kIntegers = kSigned | kShortUnsigned | kU32 | kU64,
                kCpuNumbers = kCpuFloats | kIntegers,
                kAll = kFloats | kIntegers | kBool;

/// The types of the first input and output, of an entry's type T.
enum class Signature : uint8_t {
  /// T to T.
  Uniform,
  /// T to bool.
  Predicate,
  /// T to int64.
  Position,
  /// A bool, and then T, to T.
  Selection,
};

/// An operator whose first input and output have one format.
struct Entry {
  std::string_view type;
  Selector selector;
  Types everywhere;
  Types addedAfter310;
  Types addedBy910B;
  Types aiCpu;
  Format format = Format::ND;
  Signature signature = Signature::Uniform;
};

using enum Selector;
using enum Signature;
using Format::ND, Format::NC1HWC0, Format::FRACTAL_NZ, Format::FRACTAL_Z;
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
  {"TruncateDiv", Broadcast, kBytes | kI32,           0,             0,     kSigned | kShortUnsigned},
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

  {"Acos",       Agnostic, kFloats,        0,       kBF16, kCpuFloats},
  {"Acosh",      Agnostic, kFloats,        0,       kBF16, kCpuFloats},
  {"Asinh",      Agnostic, kFloats,        0,       kBF16, kCpuFloats},
  {"Atan",       Agnostic, kFloats,        0,       kBF16, kCpuFloats},
  {"Atanh",      Agnostic, kFloats,        0,       kBF16, kCpuFloats},
  {"Ceil",       Agnostic, kFloats,        0,       kBF16, kCpuFloats},
  {"Cosh",       Agnostic, kFloats,        0,       kBF16, kCpuFloats},
  {"Floor",      Agnostic, kFloats,        0,       kBF16, kCpuFloats},
  {"Sin",        Agnostic, kFloats,        0,       kBF16, kCpuFloats},
  {"Sinh",       Agnostic, kFloats,        0,       kBF16, kCpuFloats},
  {"Softplus",   Agnostic, kFloats,        0,       kBF16, kCpuFloats},
  {"Tan",        Agnostic, kFloats,        0,       kBF16, kCpuFloats},
  {"Asin",       Agnostic, kFloats,        0,       kBF16, kF32 | kF64},
  {"Gelu",       Agnostic, kFloats,        0,       kBF16, 0},
  {"Swish",      Agnostic, kFloats,        0,       kBF16, 0},
  {"GeluV2",     Agnostic, 0,              kFloats, kBF16, 0},
  {"Mish",       Agnostic, kF16,           kF32,    kBF16, 0},
  {"Elu",        Agnostic, kF16,           kF32,    kBF16, kCpuFloats | kBF16},
  {"Round",      Agnostic, kFloats | kI32, 0,       kBF16, kCpuFloats | kI32 | kI64},
  {"Sign",       Agnostic, kFloats | kI32, 0,       kBF16, kCpuFloats | kI32 | kI64},
  {"Cos",        Rule,     kFloats,        0,       kBF16, kCpuFloats},
  {"Reciprocal", Rule,     kFloats,        0,       kBF16, kCpuFloats},
  {"LogicalNot", Agnostic, kBool,          0,       0,     kBool},
  {"Invert",     Agnostic, kI16 | kU16,    0,       0,     kIntegers},

  {"Mod",        Broadcast, kFloats | kBytes,   kI32,        kBF16, kCpuFloats | kBytes | kI32 | kI64},
  {"FloorMod",   Broadcast, kFloats,            kI32 | kI64, kBF16, kCpuFloats | kI32 | kI64},
  {"BitwiseAnd", Broadcast, kI16 | kU16 | kI32, 0,           kI64,  kIntegers},
  {"BitwiseOr",  Broadcast, kI16 | kU16 | kI32, 0,           kI64,  kIntegers},
  {"BitwiseXor", Broadcast, kI16 | kU16 | kI32, 0,           kI64,  kIntegers},
  {"LeftShift",  Table,     0,                  0,           0,     kIntegers},
  {"RightShift", Table,     0,                  0,           0,     kIntegers},
  {"LogicalAnd", Broadcast, kBool,              0,           0,     kBool},
  {"LogicalOr",  Broadcast, kBool,              0,           0,     kBool},

  {"Equal",        Broadcast, kCompared | kBool, kI64,    kBF16, kCpuFloats | kSigned | kU8 | kBool, ND, Predicate},
  {"NotEqual",     Broadcast, kCompared | kBool, kI64,    kBF16, kCpuNumbers | kBool,                ND, Predicate},
  {"Less",         Broadcast, kCompared,         kI64,    kBF16, kCpuNumbers,                        ND, Predicate},
  {"LessEqual",    Broadcast, kCompared,         kI64,    kBF16, kCpuNumbers,                        ND, Predicate},
  {"Greater",      Broadcast, kCompared,         kI64,    kBF16, kCpuNumbers,                        ND, Predicate},
  {"GreaterEqual", Broadcast, kCompared | kI64,  0,       kBF16, kCpuNumbers,                        ND, Predicate},
  {"IsNan",        Agnostic,  0,                 kFloats, kBF16, kCpuFloats,                         ND, Predicate},
  {"IsInf",        Table,     0,                 kFloats, kBF16, kCpuFloats,                         ND, Predicate},
  {"SelectV2",     Table,     kCompared,         kI64,    kBF16, kBool,                              ND, Selection},

  {"ArgMaxV2", Table, 0, kFloats | kI64, kBF16 | kI32, kCpuFloats | kSigned | kShortUnsigned, ND, Position},
  {"ArgMin",   Table, 0, kFloats | kI64, kBF16 | kI32, kCpuFloats | kSigned | kShortUnsigned, ND, Position},

  {"ReduceProd",   Table, kFloats | kBytes, kI64,        kBF16, kCpuNumbers},
  {"Cumsum",       Table, kFloats | kI32,   0,           kBF16, kCpuNumbers},
  {"TopKV2",       Table, 0,                kFloats,     kBF16, kCpuNumbers},
  {"LogSoftmaxV2", Table, kFloats,          0,           kBF16, kCpuFloats},
  {"LayerNorm",    Rule,  kFloats,          0,           kBF16, 0},
  {"RmsNorm",      Table, 0,                kFloats,     kBF16, 0},
  {"Range",        Table, 0,                kI32 | kI64, 0,     kI32 | kI64},

  {"BroadcastTo",     Table, kFloats | kI32, kBytes | kU32 | kI64 | kBool, kBF16, kCpuNumbers | kBool},
  {"GatherElements",  Table, 0,              kFloats | kIntegers,          kBF16, kCpuNumbers | kBool | kBF16},
  {"Scatter",         Table, 0,              kFloats | kI8,                kBF16 | kI32, 0},
    {"ScatterElements", Table, 0,              kFloats | kBytes | kI32,      kBF16, kCpuNumbers | kBool | kBF16},

  {"Conv2D",          Rule,  kF16,    0, kF32 | kBF16, 0},
  {"FullyConnection", Rule,  kF16,    0, 0,            0},
  {"MatMulV2",        Rule,  kFloats | kI32, 0, kBF16, 0},
  {"BatchMatMulV2",   Rule,  kFloats | kI32, 0, kBF16, kCpuFloats | kBF16 | kSigned | kU8},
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
  {Ascend310B, "FloorMod",        kI64},
  {Ascend310B, "Range",           kI64},
  {Ascend310B, "ArgMaxV2",        kAll},
  {Ascend310B, "ArgMin",          kAll},
  {Ascend310B, "IsInf",           kAll},
  {Ascend310B, "RmsNorm",         kAll},
  {Ascend310B, "Scatter",         kAll},
    {Ascend310P, "ArgMaxV2",        kAll},
  {Ascend310P, "ArgMin",          kAll},
  {Ascend310P, "IsNan",           kAll},
  {Ascend310P, "ScatterElements", kAll},
  {Ascend910A, "IsInf",           kAll},
  {Ascend910A, "IsNan",           kAll},
  {Ascend910A, "TopKV2",          kF32},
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
  // The weights of an int8 matrix product.
  for (DataType dtype : members(kBytes))
    transData.aiCoreKernels.push_back({{{dtype, ND}}, {{dtype, FRACTAL_Z}}});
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
  for (DataType dtype : members(types)) {
    PortInfo port{dtype, entry.format};
    KernelInfo kernel{{port}, {port}};
    if (entry.signature == Selection)
      kernel.inputs = {{DataType::Bool}, port};
    else if (entry.signature != Uniform)
      kernel.outputs[0].dtype =
          entry.signature == Predicate ? DataType::Bool : DataType::Int64;
    info.aiCoreKernels.push_back(std::move(kernel));
  }
  return info;
}

static OpInfo describeConvTranspose(ChipFamily family) {
  OpInfo info;
  for (DataType dtype :
       members(family == Ascend910B ? kFloats | kBF16 : kF16)) {
    PortInfo image{dtype, NC1HWC0};
    info.aiCoreKernels.push_back(
        {{{DataType::Int32}, image, {dtype, FRACTAL_Z}}, {image}});
  }
  return info;
}

/// The int8 products, and the operators before and after them.
static void addQuantized(OpStore &store, ChipFamily family) {
  using enum DataType;
  auto add = [&](const char *type, std::vector<PortInfo> inputs,
                 PortInfo output) {
    store[type].aiCoreKernels.push_back({std::move(inputs), {output}});
  };
  add("Conv2D", {{Int8, NC1HWC0}, {Int8, FRACTAL_Z}, {Int32}},
      {Int32, NC1HWC0});
  for (const char *type : {"MatMulV2", "BatchMatMulV2"})
    add(type, {{Int8, FRACTAL_NZ}, {Int8, FRACTAL_Z}, {Int32}},
        {Int32, FRACTAL_NZ});
  DataType scale =
      family == Ascend310 || family == Ascend910A ? Float16 : UInt64;
  for (Format format : {NC1HWC0, FRACTAL_NZ})
    add("AscendDequant", {{Int32, format}, {scale, NC1HWC0}},
        {Float16, format});
  for (Format format : {NC1HWC0, FRACTAL_NZ, ND})
    if (format != ND || family == Ascend310P || family == Ascend910B)
      for (DataType dtype : members(kFloats))
        add("AscendQuant", {{dtype, format}}, {Int8, format});
}

/// The products that write their float32 sums, without rounding them.
static void addWideSums(OpStore &store, ChipFamily family) {
  using enum DataType;
  for (std::string_view type : {"Conv2D", "MatMulV2", "BatchMatMulV2"})
    if (family != Ascend310 || type != "Conv2D")
      store[std::string(type)].aiCoreKernels.push_back(
          {{{Float16}, {Float16}, {Float32}}, {{Float32}}});
}

/// Operators of the AI CPU that importers build as a tbe.generic.
static void addPrototypes(OpStore &store) {
  for (const char *type : {"RandomStandardNormal", "RandomUniform"}) {
    store[type].inputs = {{"shape"}};
    store[type].outputs = {{"y"}};
    store[type].aiCpuTypes = members(kCpuFloats);
  }
  OpInfo &suppression = store["NonMaxSuppressionV4"];
  suppression.inputs = {{"boxes"},
                        {"scores"},
                        {"max_output_size"},
                        {"iou_threshold"},
                        {"score_threshold"}};
  suppression.outputs = {{"selected_indices"}, {"valid_outputs"}};
  suppression.aiCpuTypes = members(kFloats);
}

static OpStore describe(ChipFamily family) {
  OpStore store = {{"Cast", describeCast(family)},
                   {"TransData", describeTransData(family)},
                   {"Conv2DTranspose", describeConvTranspose(family)}};
  for (const Entry &entry : kEntries)
    store.emplace(entry.type, describe(entry, family));
  addQuantized(store, family);
  addWideSums(store, family);
  addPrototypes(store);
  // Later stores list row-major formats for these, which outranks the pattern.
  if (family != Ascend310)
    for (const char *type : {"Equal", "FloorMod"})
      store[type].pattern = Table;
  for (const char *type : {"Conv2D", "Conv2DTranspose", "FullyConnection",
                           "MatMulV2", "BatchMatMulV2"}) {
    store[type].precision = PrecisionList::White;
    store[type].heavy =
        family != Ascend910B || !std::string_view(type).ends_with("MatMulV2");
  }
  store["LRN"].heavy = true;
  store["IsInf"].precision = PrecisionList::White;
  if (family == Ascend910B)
    store["RmsNorm"].precision = PrecisionList::White;
  if (family != Ascend310P)
    store["ReduceMeanD"].precision = PrecisionList::Black;
  if (family != Ascend310P && family != Ascend310)
    for (const char *type :
         {"Log", "LogSoftmaxV2", "Pow", "ReduceProd", "ReduceSum"})
      store[type].precision = PrecisionList::Black;
  return store;
}

const OpStore &tbe::builtinOpStore(ChipFamily family) {
  static const std::map<ChipFamily, OpStore> stores = [] {
    std::map<ChipFamily, OpStore> all;
    for (ChipFamily each :
         {Ascend310, Ascend310B, Ascend310P, Ascend910A, Ascend910B})
      all[each] = describe(each);
    return all;
  }();
  return stores.at(std::min(family, Ascend910B));
}
