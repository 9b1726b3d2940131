#include "tbe/Target/Target.h"

using namespace tbe;

absl::StatusOr<Target> Target::builtin(std::string_view socVersion) {
  TBE_ASSIGN_OR_RETURN(Chip chip, Chip::find(socVersion));
  const OpStore *store = builtinOpStore(chip.family);
  if (!store)
    return invalid("the operators of ", chip.name,
                   " are not described; compile for a chip such as "
                   "Ascend310P3 or Ascend910B2");
  return Target(std::move(chip), *store);
}

const OpInfo &Target::op(std::string_view type) const {
  static const OpInfo missing;
  auto found = store->find(type);
  return found == store->end() ? missing : found->second;
}

absl::Span<const EpilogueRule> Target::epilogues() const {
  // Cube results reach the vector unit through the Unified Buffer.
  static const std::vector<EpilogueRule> throughUnifiedBuffer = {
      {"TbeConvDoubleInFusionPass",
       {"Conv2D"},
       {{"Add", "Mul"}, {"Relu", "Relu6", "LeakyRelu"}}},
      {"TbeConvSigmoidMulQuantFusionPass", {"Conv2D"}, {{"Sigmoid"}, {"Mul"}}},
      {"TbeConv2dAddRelu6MulMulFusionPass",
       {"Conv2D"},
       {{"Add"}, {"Relu6"}, {"Mul"}, {"Mul"}}},
      {"TbeConvCommonRules0FusionPass",
       {"Conv2D"},
       {{"Relu", "Relu6", "LeakyRelu"}}},
      {"TbeFullyconnectionElemwiseDequantFusionPass",
       {"MatMulV2", "BatchMatMulV2"},
       {{"Relu", "Relu6", "Sigmoid", "Tanh", "Add"}, {"Relu6"}}}};
  // Cube and vector are separate cores, so only the FixPipe unit can help.
  static const std::vector<EpilogueRule> throughFixPipe = {
      {"FixPipe",
       {"Conv2D", "MatMulV2", "BatchMatMulV2"},
       {{"Relu", "LeakyRelu"}}}};
  return chipInfo.family == ChipFamily::Ascend910B ? throughFixPipe
                                                   : throughUnifiedBuffer;
}
