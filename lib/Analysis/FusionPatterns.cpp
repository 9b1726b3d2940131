#include "FusionPatterns.h"

#include "KernelGraph.h"

using namespace mlir;
using namespace tbe;

StringRef tbe::operatorOf(Operation *op) {
  auto kernel = cast<KernelOpInterface>(op);
  return kernel.getKernelAttr() ? kernel.getKernelAttr().getOpType().getValue()
                                : kernel.getDefaultOperator();
}

static bool takes(const FusionRule &rule, const FusionStep &step,
                  Operation *op) {
  return (step.types.empty()
              ? isElementwise(op)
              : llvm::is_contained(step.types, operatorOf(op))) &&
         (rule.takesBroadcasts ||
          cast<KernelOpInterface>(op).getFusionPattern() !=
              FusionPattern::Broadcast) &&
         (!step.operands || step.operands == op->getNumOperands()) &&
         (!step.dtype || step.dtype == dataTypeOf(op->getResult(0)));
}

static bool match(ArrayRef<FusionStep> steps, ArrayRef<Operation *> members,
                  ChainMatch &found) {
  if (steps.empty())
    return members.empty();
  size_t before = found.steps.size();
  for (int count = 0;; ++count) {
    if (count >= steps[0].least && match(steps.drop_front(), members, found))
      return true;
    if (count == steps[0].most || members.empty() ||
        !takes(*found.rule, steps[0], members[0]))
      break;
    found.steps.push_back(&steps[0]);
    members = members.drop_front();
  }
  found.steps.truncate(before);
  return false;
}

std::optional<ChainMatch> tbe::matchChain(ArrayRef<Operation *> members,
                                          const Target &target) {
  for (auto [previous, member] : llvm::zip(members, members.drop_front()))
    if (!llvm::is_contained(llvm::map_range(member->getOperands(), producerOf),
                            previous))
      return std::nullopt;
  for (const FusionRule &rule : target.fusionRules())
    if (ChainMatch found{&rule}; match(rule.steps, members, found))
      return found;
  return std::nullopt;
}

void tbe::forEachReader(Operation *op, function_ref<bool(Operation *)> visit) {
  SmallVector<Value> values(op->getResults());
  while (!values.empty()) {
    for (OpOperand &use : values.pop_back_val().getUses()) {
      Operation *user = use.getOwner();
      if (auto kernel = dyn_cast<KernelOpInterface>(user);
          kernel && kernel.isView())
        values.push_back(user->getResult(0));
      else if (isa<YieldOp>(user))
        values.push_back(
            user->getParentOp()->getResult(use.getOperandNumber()));
      else if (!visit(user))
        return;
    }
  }
}
