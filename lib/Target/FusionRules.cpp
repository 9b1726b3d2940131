#include "tbe/Target/FusionRules.h"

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
    {"ATbeMatMulElemwiseFusionPass", {{{"MatMulV2"}}, kAny}, false, false},
    {"TbeBatchMatmulElementWiseFusionPass",
     {{{"BatchMatMulV2"}}, {{"Add", "Div", "RealDiv", "Relu"}}, maybe({{"Add", "Relu"}})}}});
  if (family != ChipFamily::Ascend310B)
    rules.push_back({"TbeConvDequantVaddReluQuantFusionPass", {kConv, kDequant, kAdd, kRelu, kQuant}});
}

/// The units that a cube result passes on its way out, in their fixed order.
static void addFixPipe(Rules &rules, ChipFamily family) {
  bool hasPostUnits = family == ChipFamily::Ascend310B;
  FusionStep sloped = inHalf(hasPostUnits ? kRelus : FusionStep{{"LeakyRelu"}});
  for (FusionStep convert : {inHalf({{"Cast"}}), FusionStep{{"AscendDequant", "AscendRequant", "AscendQuant"}}}) {
    convert.converts = true;
    for (const FusionStep &activate : {kRelu, sloped}) {
      rules.push_back({"FixPipe", {kConv, maybe(convert), maybe(activate)}});
      rules.push_back({"FixPipe", {kMatMuls, maybe(convert), maybe(activate),
                                   maybe({.types = {"TransData"}, .converts = true})}});
    }
    if (hasPostUnits)
      rules.push_back({"FixPipe", {kConv, maybe(convert), maybe(sloped), inHalf({{"Add", "Sub"}}),
                                   maybe(sloped), maybe(kQuant)}, false, false});
  }
}
// clang-format on

Rules tbe::builtinFusionRules(ChipFamily family) {
  Rules rules;
  if (family == ChipFamily::Ascend310B || family == ChipFamily::Ascend910B)
    addFixPipe(rules, family);
  // Its cube and vector units are separate cores.
  if (family != ChipFamily::Ascend910B)
    addEpilogues(rules, family);
  addVectorRules(rules);
  return rules;
}
