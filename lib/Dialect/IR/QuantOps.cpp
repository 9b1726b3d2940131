#include "ShapeRules.h"

using namespace mlir;
using namespace tbe;

static FailureOr<Sizes> inferLinear(Operation *op, Conditions &conditions) {
  Sizes sizes = sizesOf(op->getOperand(0));
  for (Value parameter : op->getOperands().drop_front()) {
    FailureOr<Sizes> both =
        broadcastSizes(op, sizes, sizesOf(parameter), conditions);
    if (failed(both))
      return failure();
    if (!conditions.equal(*both, sizes))
      return op->emitOpError("has a parameter of shape ")
             << spell(parameter) << " for the input " << spell(sizes);
  }
  return sizes;
}

FailureOr<Sizes> QuantizeOp::inferResultShape(unsigned,
                                              Conditions &conditions) {
  return inferLinear(*this, conditions);
}

FailureOr<Sizes> DequantizeOp::inferResultShape(unsigned,
                                                Conditions &conditions) {
  return inferLinear(*this, conditions);
}

FailureOr<Sizes> AscendQuantOp::inferResultShape(unsigned, Conditions &) {
  return sizesOf(getInput());
}

FusionPattern AscendQuantOp::getFusionPattern() { return FusionPattern::Quant; }

bool AscendDequantOp::scalesImage() {
  return getAxis() == 1 && dimsOf(getInput()).size() == 4;
}

FailureOr<Sizes> AscendDequantOp::inferResultShape(unsigned,
                                                   Conditions &conditions) {
  FailureOr<Sizes> sizes =
      sizesWithAxis(*this, getInput(), getAxisAttr().getInt());
  if (succeeded(sizes) &&
      ((!scalesImage() &&
        (sizes->size() < 2 || getAxis() + 1 != sizes->size())) ||
       !conditions.equal(sizesOf(getScales()),
                         Sizes{1, (*sizes)[getAxis()], 1, 1})))
    return emitOpError("cannot apply the scales ")
           << spell(getScales()) << " along axis " << getAxis() << " of "
           << spell(*sizes);
  return sizes;
}

FusionPattern AscendDequantOp::getFusionPattern() {
  return FusionPattern::Dequant;
}
