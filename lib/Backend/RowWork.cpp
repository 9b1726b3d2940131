#include "RowWork.h"

#include "Backends.h"
#include "Dialect/IR/LargestShape.h"

using namespace mlir;
using namespace tbe;

static KernelOutline::Tensor outlineOf(ArrayRef<Size> sizes, const Form &form) {
  Layout layout = form.layout ? form.layout.getValue() : Layout();
  Shape shape = storageShape(layout, largestShape(sizes)).value_or(Shape{0});
  return {isStatic(shape) ? shape : Shape{0}, form.dtype, layout.storage};
}

Work tbe::workOf(const Row &row, ArrayRef<Sizes> ports, const Chip &chip) {
  KernelOutline kernel{.type = row.type.str(),
                       .isOnAiCpu = row.engine == Engine::AiCpu,
                       .hiddenKernels = row.hiddenKernels};
  for (auto [sizes, form] : llvm::zip(ports, row.operands))
    kernel.inputs.push_back(outlineOf(sizes, form));
  for (auto [sizes, form] :
       llvm::zip_equal(ports.drop_front(row.operands.size()), row.results))
    kernel.outputs.push_back(outlineOf(sizes, form));
  return workOf(kernel, chip);
}

Work tbe::workOf(const Row &row, Operation *op, const Chip &chip) {
  SmallVector<Sizes, 4> ports;
  for (OpOperand *operand : outsideOperands(op))
    ports.push_back(sizesOf(operand->get()));
  for (Value result : op->getResults())
    ports.push_back(sizesOf(result));
  return workOf(row, ports, chip);
}

/// Only a row says what CANN adds.
static int64_t hiddenKernelsOf(KernelOpInterface op, const Row &chosen,
                               const Target &target) {
  const Backend *backend = findBackend(op->getContext(), chosen.backend);
  if (!backend || (!op.isProduct() && chosen.backend == kGeBackend))
    return 0;
  if (chosen.engine == Engine::AiCpu)
    return backend->lastResort(op, target).value_or(Row()).hiddenKernels;
  // A product that writes float32 has the rows of its factors.
  Value typed = op.isProduct() && isFloat(dataTypeOf(op->getOperand(0)))
                    ? op->getOperand(0)
                    : op->getResult(0);
  for (const Row &row : backend->rows(op, target, dataTypeOf(typed)))
    if (std::ranges::equal(row.operands, chosen.operands, {}, &Form::layout,
                           &Form::layout))
      return row.hiddenKernels;
  return 0;
}

Row tbe::chosenRow(Operation *op, const Target &target) {
  auto kernel = dyn_cast<KernelOpInterface>(op);
  if (!kernel || kernel.isView())
    return currentRow(op, isa<FusedOp>(op) ? Engine::AiCore : Engine::View, "");
  KernelAttr chosen = kernel.getKernelAttr();
  Row row = currentRow(op, chosen.getEngine(), chosen.getOpType());
  row.backend = chosen.getBackendName();
  row.hiddenKernels = hiddenKernelsOf(kernel, row, target);
  return row;
}
