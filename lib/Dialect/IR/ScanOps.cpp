// Operators that walk along one axis: tbe.arg_extreme, tbe.top_k and
// tbe.cumsum.

#include "RowBuilder.h"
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

Rows ArgExtremeOp::getRows(const Target &target, DataType dtype) {
  return rowMajorRows(*this, target, dtype);
}

StringRef ArgExtremeOp::getDefaultOperator() {
  return getSmallest() ? "ArgMin" : "ArgMaxV2";
}

OperatorCall ArgExtremeOp::getCall(StringRef) {
  return OperatorCall(getContext())
      .input("x", getInput())
      .constantInput("dimension", axisValue(getAxisAttr()))
      .output("y", getResult());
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

Rows TopKOp::getRows(const Target &target, DataType dtype) {
  return rowMajorRows(*this, target, dtype);
}

StringRef TopKOp::getDefaultOperator() { return "TopKV2"; }

OperatorCall TopKOp::getCall(StringRef) {
  return OperatorCall(getContext())
      .input("x", getInput())
      .sizesInput("k", getK())
      .output("values", getValues())
      .output("indices", getIndices())
      .boolAttr("sorted", true)
      .intAttr("dim", getAxisAttr().getInt())
      .boolAttr("largest", !getSmallest());
}

FailureOr<Sizes> CumSumOp::inferResultShape(unsigned, Conditions &) {
  return sizesWithAxis(*this, getInput(), getAxisAttr().getInt());
}

Rows CumSumOp::getRows(const Target &target, DataType dtype) {
  return rowMajorRows(*this, target, dtype);
}

StringRef CumSumOp::getDefaultOperator() { return "Cumsum"; }

OperatorCall CumSumOp::getCall(StringRef) {
  return OperatorCall(getContext())
      .input("x", getInput())
      .constantInput("axis", axisValue(getAxisAttr()))
      .output("y", getResult())
      .boolAttr("exclusive", getExclusive())
      .boolAttr("reverse", getReverse());
}
