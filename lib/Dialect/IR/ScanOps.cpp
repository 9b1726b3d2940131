// Operators that walk along one axis: tbe.arg_extreme, tbe.top_k and
// tbe.cumsum.

#include "ShapeRules.h"

using namespace mlir;
using namespace tbe;

FailureOr<Sizes> ArgExtremeOp::inferResultShape(unsigned,
                                                Conditions &conditions) {
  FailureOr<Sizes> sizes =
      sizesWithAxis(*this, getInput(), getAxisAttr().getInt());
  if (failed(sizes))
    return failure();
  if (!conditions.atMost(1, (*sizes)[getAxis()]))
    return emitOpError("finds no element along axis ")
           << getAxis() << " of " << spell(*sizes);
  sizes->erase(sizes->begin() + getAxis());
  return sizes;
}

FailureOr<Sizes> TopKOp::inferResultShape(unsigned, Conditions &conditions) {
  FailureOr<Sizes> sizes =
      sizesWithAxis(*this, getInput(), getAxisAttr().getInt());
  if (failed(sizes))
    return failure();
  if (getK().size() != 1 || !conditions.atMost(getK()[0], (*sizes)[getAxis()]))
    return emitOpError("cannot take ")
           << spell(getK()) << " elements along axis " << getAxis() << " of "
           << spell(*sizes);
  (*sizes)[getAxis()] = getK()[0];
  return sizes;
}

FailureOr<Sizes> CumSumOp::inferResultShape(unsigned, Conditions &) {
  return sizesWithAxis(*this, getInput(), getAxisAttr().getInt());
}
