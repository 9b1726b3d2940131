// Scores finished IR. It shares nothing with the solver, and so checks it.

#include "Backend/Backends.h"
#include "tbe/Analysis/FormatPlan.h"
#include "tbe/Target/Cost.h"

using namespace mlir;
using namespace tbe;

/// The row that `op` was given, if it may cost more than a plain one.
static Row rowOf(KernelOpInterface op, const Target &target) {
  KernelAttr kernel = op.getKernelAttr();
  const Backend *backend =
      kernel ? findBackend(op->getContext(), kernel.getBackendName()) : nullptr;
  if (!backend || (!op.isProduct() && !kernel.getBackend()))
    return {};
  if (kernel.getEngine() == Engine::AiCpu)
    return backend->lastResort(op, target).value_or(Row());
  auto isStored = [](const Form &form, Value value) {
    return form.layout == blockingOf(value);
  };
  // A product that writes float32 has the rows of its factors.
  Value typed = op.isProduct() && isFloat(dataTypeOf(op->getOperand(0)))
                    ? op->getOperand(0)
                    : op->getResult(0);
  for (const Row &row : backend->rows(op, target, dataTypeOf(typed)))
    if (llvm::equal(row.operands, op->getOperands(), isStored))
      return row;
  return {};
}

int64_t tbe::scoreFormats(Block &block, const Target &target) {
  int64_t cost = 0;
  for (Operation &op : block) {
    auto kernel = dyn_cast<KernelOpInterface>(op);
    if (kernel ? kernel.isView() : !isa<FusedOp>(op))
      continue;
    int64_t bytes = 0;
    for (OpOperand *operand : outsideOperands(&op))
      bytes += storageBytes(operand->get());
    for (Value result : op.getResults())
      bytes += storageBytes(result);
    Row row = kernel ? rowOf(kernel, target) : Row();
    cost += costOf({bytes, row.slowdown, row.hiddenKernels});
  }
  return cost;
}
