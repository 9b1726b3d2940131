#include "tbe/Target/FusionRules.h"

#include <algorithm>

using namespace tbe;
using Rules = std::vector<FusionRule>;

static FusionStep repeat(FusionStep step, int least, int most) {
  step.least = least;
  step.most = most;
  return step;
}
static FusionStep maybe(FusionStep step) {
  return repeat(std::move(step), 0, 1);
}
static FusionStep inHalf(FusionStep step) {
  step.dtype = DataType::Float16;
  return step;
}

// clang-format off
static const FusionStep
    kAny{}, kUnary{.operands = 1}, kBinary{.operands = 2},
    kConv{{"Conv2D"}}, kMatMuls{{"MatMulV2", "BatchMatMulV2"}},
    kReduce{{"ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin",
             "ReduceSumD", "ReduceMeanD", "ReduceMaxD", "ReduceMinD"}},
    kAdd{{"Add"}}, kMul{{"Mul"}}, kRelu{{"Relu"}}, kRelu6{{"Relu6"}},
    kRelus{{"Relu", "Relu6", "LeakyRelu"}},
    kQuant{.types = {"AscendQuant"}, .converts = true},
    kDequant{.types = {"AscendDequant"}, .converts = true};

static void addVectorRules(Rules &rules) {
  rules.insert(rules.end(), {
    {"TbeReduceElemwiseFusionPass", {kAny, repeat(kUnary, 0, 5), kReduce, repeat(kUnary, 0, 5)}, true, false},
    {"TbeReduceElemwiseFusionPass", {kReduce, repeat(kUnary, 1, 5)}, true, false},
    {"TbeEltwiseQuantFusionPass", {repeat(kAny, 1, 5), kQuant}}});
}

/// These reach the vector unit through the Unified Buffer.
static void addEpilogues(Rules &rules, ChipFamily family) {
  rules.insert(rules.end(), {
    {"TbeConvDoubleInFusionPass", {kConv, kBinary, kUnary}},
    {"TbeConvCommonRules0FusionPass", {kConv, maybe(kDequant), maybe(kRelus), maybe(kQuant)}}});
  if (family == ChipFamily::Ascend310)
    return;
  rules.insert(rules.end(), {
    // Only with Caffe's Pooling, which GE's graphs have and ours never launch.
    {"TbeAippConvReluMaxpoolingFusion", {kConv, maybe(kRelus), {{"Pooling"}}}},
    {"TbeConvSigmoidMulQuantFusionPass", {kConv, {{"Sigmoid"}}, kMul, maybe(kQuant)}},
    {"TbeConv2DAddMulQuantPass", {kConv, kDequant, kAdd, kQuant}},
    {"TbeConv2dAddRelu6MulMulFusionPass", {kConv, maybe(kDequant), kAdd, kRelu6, kMul, kMul, maybe(kQuant)}},
    {"ConvClipByValueFusionPass", {kConv, {{"ClipByValue"}}, repeat({{"Relu", "Add"}}, 0, 2)}, false, true, true},
    {"TbeFullyconnectionElemwiseDequantFusionPass",
     {{{"FullyConnection", "MatMulV2", "BatchMatMulV2"}}, maybe(kDequant),
      maybe({{"Relu", "Relu6", "Sigmoid", "Tanh", "Gelu", "Add"}}), maybe(kRelu6), maybe(kQuant)}},
    // The op compiler raises an error for any other operator after a product.
    {"ATbeMatMulElemwiseFusionPass",
     {{{"MatMulV2"}}, {{"Add", "Elu", "Gelu", "LeakyRelu", "Mul", "Relu", "Relu6", "Sigmoid", "Softplus",
                        "Swish", "Tanh"}}}, false, false},
    {"TbeBatchMatmulElementWiseFusionPass",
     {{{"BatchMatMulV2"}}, {{"Add", "Div", "RealDiv", "Relu"}}, maybe({{"Add", "Relu"}})}}});
  if (family != ChipFamily::Ascend310B)
    rules.push_back({"TbeConvDequantVaddReluQuantFusionPass", {kConv, kDequant, kAdd, kRelu, kQuant}});
}

/// The units that a cube result passes on its way out, in their fixed order.
/// A slope or a quantisation would need a constant that only GE can pack.
static void addFixPipe(Rules &rules) {
  for (FusionStep convert : {inHalf({{"Cast"}}), kDequant}) {
    convert.converts = true;
    rules.push_back({kFixPipe, {kConv, maybe(convert), maybe(kRelu)}});
    rules.push_back({kFixPipe, {kMatMuls, maybe(convert), maybe(kRelu),
                                maybe({.types = {"TransData"}, .converts = true})}});
  }
}

/// 310B's FixPipe has more units. We ask for these through the Unified Buffer.
static void addLaterUnits(Rules &rules) {
  for (FusionStep convert : {inHalf({{"Cast"}}), kDequant}) {
    convert.converts = true;
    rules.push_back({"TbeConvFixPipeFusionPass", {kConv, maybe(convert), maybe(inHalf(kRelus)),
                     maybe(inHalf({{"Add", "Sub"}})), maybe(inHalf(kRelus)), maybe(kQuant)}, false, false});
  }
}
// clang-format on

Rules tbe::builtinFusionRules(ChipFamily family) {
  Rules rules;
  if (family == ChipFamily::Ascend950)
    return rules;
  if (hasFixPipe(family))
    addFixPipe(rules);
  if (family == ChipFamily::Ascend310B)
    addLaterUnits(rules);
  // Its cube and vector units are separate cores.
  if (family != ChipFamily::Ascend910B)
    addEpilogues(rules, family);
  addVectorRules(rules);
  return rules;
}

bool tbe::hasOnlyDynamicImpl(std::string_view type) {
  static constexpr std::string_view kTypes[] = {"ArgMaxV2",
                                                "ArgMin",
                                                "BroadcastTo",
                                                "Conv2DTranspose",
                                                "Cumsum",
                                                "GatherElements",
                                                "GatherV2",
                                                "GeluV2",
                                                "IsInf",
                                                "IsNan",
                                                "PadV3",
                                                "Range",
                                                "ReduceMax",
                                                "ReduceMean",
                                                "ReduceMin",
                                                "ReduceProd",
                                                "ReduceSum",
                                                "ResizeBilinearV2",
                                                "ResizeNearestNeighborV2",
                                                "RmsNorm",
                                                "ScatterElements",
                                                "StridedSlice",
                                                "TopKV2",
                                                "Transpose"};
  return std::ranges::count(kTypes, type) != 0;
}
