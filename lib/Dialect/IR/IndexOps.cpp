// Operators that make or follow indices.

#include "ShapeRules.h"

using namespace mlir;
using namespace tbe;

FailureOr<Sizes> GatherOp::inferResultShape(unsigned, Conditions &) {
  FailureOr<Sizes> sizes =
      sizesWithAxis(*this, getInput(), getAxisAttr().getInt());
  Sizes indices = sizesOf(getIndices());
  if (succeeded(sizes))
    sizes->insert(sizes->erase(sizes->begin() + getAxis()), indices.begin(),
                  indices.end());
  return sizes;
}

/// Checks that `indices` has a place in `input` on every other axis.
static LogicalResult checkIndices(Operation *op, Value input, Value indices,
                                  int64_t axis, Conditions &conditions) {
  FailureOr<Sizes> sizes = sizesWithAxis(op, input, axis);
  if (failed(sizes))
    return failure();
  Sizes own = sizesOf(indices);
  bool fits = own.size() == sizes->size();
  for (int64_t i = 0; fits && i < std::ssize(own); ++i)
    fits = i == axis || conditions.atMost(own[i], (*sizes)[i]);
  if (!fits)
    return op->emitOpError("has indices of shape ")
           << spell(own) << " for the input " << spell(*sizes);
  return success();
}

FailureOr<Sizes> GatherElementsOp::inferResultShape(unsigned,
                                                    Conditions &conditions) {
  if (failed(checkIndices(*this, getInput(), getIndices(),
                          getAxisAttr().getInt(), conditions)))
    return failure();
  return sizesOf(getIndices());
}

FailureOr<Sizes> ScatterOp::inferResultShape(unsigned, Conditions &conditions) {
  if (failed(checkIndices(*this, getInput(), getIndices(),
                          getAxisAttr().getInt(), conditions)))
    return failure();
  if (!conditions.equal(sizesOf(getUpdates()), sizesOf(getIndices())))
    return emitOpError("has updates of shape ")
           << spell(getUpdates()) << " for the indices " << spell(getIndices());
  return sizesOf(getInput());
}

Size RangeOp::getLimit() {
  return getStart()[0] + sizesOf(getResult())[0] * getStepAttr().getInt();
}

FailureOr<Sizes> RangeOp::inferResultShape(unsigned, Conditions &) {
  if (getStart().size() != 1 || getStep() == 0 ||
      (hasKnownSizes(getType()) && !getLimit().isKnown()))
    return emitOpError(
        "needs one start, a step that is not 0, and values that fit 64 bits");
  return sizesOf(getResult());
}

FailureOr<Sizes> ShapeOp::inferResultShape(unsigned, Conditions &) {
  if (std::ssize(getValues()) != getType().getNumElements())
    return emitOpError("has ") << getValues().size() << " values for the shape "
                               << spell(getResult());
  return sizesOf(getResult());
}
