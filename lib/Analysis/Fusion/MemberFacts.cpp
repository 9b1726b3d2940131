#include "MemberFacts.h"

#include "Analysis/KernelGraph.h"

using namespace mlir;
using namespace tbe;

static SmallVector<Operation *, 2> readersOf(Operation *op) {
  SmallVector<Operation *, 2> readers;
  SmallVector<Value> values(op->getResults());
  llvm::SmallPtrSet<Operation *, 8> seen;
  while (!values.empty()) {
    for (OpOperand &use : values.pop_back_val().getUses()) {
      Operation *user = use.getOwner();
      if (auto kernel = dyn_cast<KernelOpInterface>(user);
          kernel && kernel.isView())
        values.push_back(user->getResult(0));
      else if (isa<YieldOp>(user))
        values.push_back(
            user->getParentOp()->getResult(use.getOperandNumber()));
      else if (seen.insert(user).second)
        readers.push_back(user);
    }
  }
  return readers;
}

MemberFacts MemberFacts::of(Operation *op) {
  MemberFacts facts;
  auto mark = [&](Trait trait, bool has) { facts.traits |= has ? trait : 0; };
  mark(
      Unranked,
      !llvm::all_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>) ||
          !llvm::all_of(op->getResultTypes(), llvm::IsaPred<RankedTensorType>));
  if (facts.traits & Unranked)
    return facts;
  auto kernel = cast<KernelOpInterface>(op);
  mark(Dynamic, !hasStaticShapes(op));
  mark(UnknownSizes, (facts.traits & Dynamic) && !hasKnownSizes(op));
  mark(NotElementwise, !kernel.isElementwise());
  mark(Atomic, kernel.getAtomicSplit().has_value());
  mark(OnStream,
       static_cast<bool>(op->getDiscardableAttr(TbeDialect::kStreamAttr)));
  Value result = op->getResult(0);
  facts.elementBytes = byteWidth(dataTypeOf(result));
  for (Value operand : op->getOperands()) {
    Value source = viewSource(operand);
    mark(ReadsView, source != operand);
    mark(ChangesType, operand.getType() != result.getType());
    facts.elementBytes += byteWidth(dataTypeOf(source));
    facts.producers.push_back(producerOf(source));
  }
  facts.readers = readersOf(op);
  return facts;
}
