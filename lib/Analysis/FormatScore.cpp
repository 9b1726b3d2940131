// Scores finished IR. It shares nothing with the solver, and so checks it.

#include "tbe/Analysis/FormatPlan.h"

using namespace mlir;
using namespace tbe;

static int64_t slowdownOf(KernelOpInterface op, const Target &target) {
  if (!isa<WeightedOpInterface>(op.getOperation()))
    return 1;
  auto isStored = [](const Form &form, Value value) {
    return form.layout == blockingOf(value);
  };
  // A product that writes float32 has the rows of its factors.
  Value typed = isFloat(dataTypeOf(op->getOperand(0))) ? op->getOperand(0)
                                                       : op->getResult(0);
  for (const Row &row : op.getRows(target, dataTypeOf(typed)))
    if (llvm::equal(row.operands, op->getOperands(), isStored))
      return row.slowdown;
  return 1;
}

int64_t tbe::scoreFormats(func::FuncOp function, const Target &target) {
  int64_t cost = 0;
  for (Operation &op : function.front()) {
    auto kernel = dyn_cast<KernelOpInterface>(op);
    if (kernel ? kernel.isView() : !isa<FusedOp>(op))
      continue;
    int64_t bytes = 0;
    for (OpOperand *operand : outsideOperands(&op))
      bytes += storageBytes(operand->get());
    for (Value result : op.getResults())
      bytes += storageBytes(result);
    cost += kLaunchCost + bytes * (kernel ? slowdownOf(kernel, target) : 1);
  }
  return cost;
}
