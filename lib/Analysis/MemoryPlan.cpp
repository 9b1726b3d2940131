#include "tbe/Analysis/MemoryPlan.h"

#include "ArenaPacking.h"

using namespace mlir;
using namespace tbe;

static MutableArrayRef<OpOperand> returnedBy(func::FuncOp function) {
  return function.front().getTerminator()->getOpOperands();
}

SmallVector<OpOperand *> tbe::findResultsToCopy(func::FuncOp function) {
  SmallVector<OpOperand *> results;
  DenseSet<Value> claimed;
  for (OpOperand &result : returnedBy(function)) {
    Value source = viewSource(result.get());
    if (isa<BlockArgument>(source) || isConstant(source) ||
        !claimed.insert(source).second)
      results.push_back(&result);
  }
  return results;
}

/// All groups reuse the scratch buffer. A member's result that the group yields
/// goes where the group's result does.
static void placeMembers(FusedOp group, MemoryPlan &plan) {
  for (auto [inner, outer] : llvm::zip_equal(
           group.getBody()->back().getOperands(), group.getResults())) {
    SlotAttr slot = plan.slots.at(outer);
    plan.slots[inner] = slot;
  }
  int64_t offset = 0;
  for (Operation &member : *group.getBody())
    for (Value result : member.getResults())
      if (plan.slots
              .try_emplace(result, SlotAttr::get(group.getContext(),
                                                 SlotKind::Scratch, offset))
              .second)
        offset += slotSize(result);
}

MemoryPlan tbe::planMemory(func::FuncOp function) {
  MLIRContext *context = function.getContext();
  MemoryPlan plan;
  for (OpOperand &result : returnedBy(function))
    plan.slots[viewSource(result.get())] =
        SlotAttr::get(context, SlotKind::Output, result.getOperandNumber());

  std::vector<Value> values;
  std::vector<Lifetime> lifetimes;
  DenseMap<Value, size_t> blockOf;
  for (auto [index, op] : llvm::enumerate(function.front())) {
    auto time = static_cast<int64_t>(index);
    if (auto kernel = dyn_cast<KernelOpInterface>(op);
        kernel && kernel.isView())
      continue;
    for (OpOperand *operand : outsideOperands(&op))
      if (auto block = blockOf.find(viewSource(operand->get()));
          block != blockOf.end())
        lifetimes[block->second].last = time;
    for (Value result : op.getResults()) {
      if (isConstant(result) || plan.slots.contains(result))
        continue;
      blockOf[result] = values.size();
      values.push_back(result);
      lifetimes.push_back({time, time, slotSize(result)});
    }
  }

  Packing packing = packArena(lifetimes);
  plan.arenaBytes = packing.bytes;
  plan.lowerBound = packing.lowerBound;
  for (auto [value, offset] : llvm::zip_equal(values, packing.offsets))
    plan.slots[value] = SlotAttr::get(context, SlotKind::Arena, offset);
  for (FusedOp group : function.getOps<FusedOp>())
    placeMembers(group, plan);
  return plan;
}
