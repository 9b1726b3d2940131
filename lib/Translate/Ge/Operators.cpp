// Which builder imports which GE operator.

#include "Builders.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::ge;

namespace {
struct Family {
  Value (*build)(Node &);
  /// Those that the op can call, and those that it only imports.
  std::vector<StringRef> types, aliases;
  size_t outputs = 1;
};
} // namespace

static ArrayRef<Family> families() {
  // clang-format off
  static const Family all[] = {
    {buildAlongAxis,       {"ArgMaxV2", "ArgMin", "Cumsum"}},
    {buildCast,            {"Cast"}},
    {buildConcat,          {"ConcatD", "ConcatV2"}, {"ConcatV2D"}},
    {buildConv,            {"Conv2D"}},
    {buildConvTranspose,   {"Conv2DTranspose"}},
    {buildDequant,         {"AscendDequant"}},
    {buildElementwise,     {}, {"AddV2", "Eltwise"}},
    {buildExpand,          {"BroadcastTo"}},
    {buildFullyConnection, {"FullyConnection"}},
    {buildGather,          {"GatherV2"}, {"GatherV2D"}},
    {buildGatherElements,  {"GatherElements"}},
    {buildLrn,             {"LRN"}},
    {buildMatMul,          {"MatMulV2", "BatchMatMulV2"}, {"MatMul", "BatchMatMul"}},
    {buildNorm,            {"LayerNorm"}, {}, 3},
    {buildNorm,            {"RmsNorm"}, {}, 2},
    {buildPad,             {"PadV3"}, {"Pad", "PadD", "PadV2", "MirrorPad"}},
    {buildPool,            {"MaxPoolV3", "AvgPoolV2"}, {"MaxPool", "AvgPool", "Pooling"}},
    {buildQuant,           {"AscendQuant"}},
    {buildRange,           {"Range"}},
    {buildReduce,          {"ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin", "ReduceProd",
                            "ReduceSumD", "ReduceMeanD", "ReduceMaxD", "ReduceMinD"}},
    {buildReshape,         {"Reshape"}, {"ExpandDims", "Flatten", "FlattenV2",
                                         "ReFormat", "Squeeze", "Unsqueeze"}},
    {buildResize,          {"ResizeBilinearV2", "ResizeNearestNeighborV2"},
                           {"ResizeBilinearV2D", "ResizeNearestNeighborV2D"}},
    {buildScatter,         {"ScatterElements", "Scatter"}},
    {buildSlice,           {"StridedSlice", "StridedSliceD"}},
    {buildSoftmax,         {"SoftmaxV2", "LogSoftmaxV2"}},
    {buildTopK,            {"TopKV2"}, {}, 2},
    {buildTransData,       {"TransData"}},
    {buildTranspose,       {"Transpose"}, {"TransposeD"}},
  };
  // clang-format on
  return all;
}

bool ge::isAlias(StringRef type) {
  return llvm::any_of(families(), [&](const Family &family) {
    return llvm::is_contained(family.aliases, type);
  });
}

Value ge::buildOperator(Node &node) {
  auto isRanked = [](Value value) {
    return !value || isa<RankedTensorType>(value.getType());
  };
  if (!node.input(0) ||
      !llvm::all_of(node.outputTypes, std::mem_fn(&TensorType::hasRank)) ||
      !llvm::all_of(node.inputs, isRanked))
    return {};
  StringRef type = node.def.type();
  for (const Family &family : families())
    if (llvm::is_contained(family.types, type) ||
        llvm::is_contained(family.aliases, type))
      return node.outputTypes.size() == family.outputs ? family.build(node)
                                                       : Value();
  return node.outputTypes.size() == 1 ? buildElementwise(node) : Value();
}
