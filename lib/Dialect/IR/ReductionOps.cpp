// tbe.reduce and tbe.softmax.

#include "ShapeRules.h"

using namespace mlir;
using namespace tbe;

FailureOr<Sizes> ReduceOp::inferResultShape(unsigned, Conditions &) {
  Sizes sizes = sizesOf(getInput());
  if (getAxes().empty())
    return emitOpError("needs an axis to reduce");
  for (int64_t axis : getAxes()) {
    if (failed(sizesWithAxis(*this, getInput(), axis)))
      return failure();
    sizes[axis] = 1;
  }
  if (getParts() &&
      (getKind() != ReduceKind::Sum || blockingOf(getInput()) ||
       !getInput().getType().hasStaticShape() ||
       dimsOf(getInput())[getAxes().front()] < getPartsAttr().getInt()))
    return emitOpError("can have parts only as a sum of a row-major tensor "
                       "whose first reduced dim has at least as many elements, "
                       "and whose shape is static");
  return sizes;
}

std::optional<std::pair<int64_t, int64_t>> ReduceOp::getAtomicSplit() {
  if (!getParts())
    return std::nullopt;
  return std::pair(getAxes().front(), getPartsAttr().getInt());
}

FusionPattern ReduceOp::getFusionPattern() { return FusionPattern::CommReduce; }

FailureOr<Sizes> SoftmaxOp::inferResultShape(unsigned, Conditions &) {
  return sizesWithAxis(*this, getInput(), getAxisAttr().getInt());
}

FusionPattern SoftmaxOp::getFusionPattern() { return FusionPattern::Softmax; }
