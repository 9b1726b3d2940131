// tbe.generic.

#include "tbe/Dialect/IR/TbeOps.h"

using namespace mlir;
using namespace tbe;

LogicalResult GenericOp::verify() {
  if (getOpType().empty() || getInputs().empty() || getOutputs().empty())
    return emitOpError("needs a GE operator, an operand and a result");
  if (KernelAttr kernel = getKernelAttr();
      kernel && kernel.getOpType() != getOpTypeAttr())
    return emitOpError("has the kernel of another operator");
  return success();
}

FailureOr<Sizes> GenericOp::inferResultShape(unsigned index, Conditions &) {
  if (!cast<TensorType>(getResult(index).getType()).hasRank())
    return emitOpError("needs the shape of each result in its type");
  return sizesOf(getResult(index));
}
