// Operators that make or follow indices.

#include "RowBuilder.h"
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

Rows GatherOp::getRows(const Target &target, DataType dtype) {
  return rowMajorRows(*this, target, dtype);
}

StringRef GatherOp::getDefaultOperator() { return "GatherV2"; }

OperatorCall GatherOp::getCall(StringRef) {
  return OperatorCall(getContext())
      .input("x", getInput())
      .input("indices", getIndices())
      .constantInput("axis", axisValue(getAxisAttr()))
      .output("y", getResult())
      .intAttr("batch_dims", 0)
      .boolAttr("negative_index_support", true);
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

/// The AI Core declines many reads from a large table, unless each row and its
/// indices fit the Unified Buffer.
static bool isTooLarge(GatherElementsOp op, const Chip &chip, DataType dtype) {
  Sizes table = sizesOf(op->getOperand(0)),
        indices = sizesOf(op->getOperand(1));
  if (!isStatic(table) || !isStatic(indices))
    return false;
  constexpr int64_t kTableBytes = int64_t{3000} << 10, kIndices = 2048,
                    kReserved = 2048, kBlock = 32;
  int64_t width = byteWidth(dtype),
          indexWidth = byteWidth(dataTypeOf(op->getOperand(1)));
  bool rowsFit =
      op.getAxis() + 1 == table.size() &&
      indices.back().isMultipleOf(kBlock / std::min(width, indexWidth)) &&
      table.back().dim() * width + indices.back().dim() * (width + indexWidth) <
          chip.unifiedBufferBytes - kReserved;
  return !rowsFit && product(table).dim() >= kTableBytes / width - kBlock &&
         product(indices).dim() >= kIndices;
}

Rows GatherElementsOp::getRows(const Target &target, DataType dtype) {
  if (isTooLarge(*this, target.chip(), dtype))
    return {};
  return rowMajorRows(*this, target, dtype);
}

StringRef GatherElementsOp::getDefaultOperator() { return "GatherElements"; }

OperatorCall GatherElementsOp::getCall(StringRef) {
  return OperatorCall(getContext())
      .input("x", getInput())
      .input("index", getIndices())
      .output("y", getResult())
      .intAttr("dim", getAxisAttr().getInt());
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

Rows ScatterOp::getRows(const Target &target, DataType dtype) {
  // CANN's AI Core kernel declines static shapes, and cannot multiply.
  if (hasStaticShapes(*this) || getKind() == ScatterKind::Mul)
    return {};
  return rowMajorRows(*this, target, dtype);
}

StringRef ScatterOp::getDefaultOperator() { return "ScatterElements"; }

OperatorCall ScatterOp::getCall(StringRef) {
  return OperatorCall(getContext())
      .input("data", getInput())
      .input("indices", getIndices())
      .input("updates", getUpdates())
      .output("y", getResult())
      .intAttr("axis", getAxisAttr().getInt())
      .stringAttr("reduction", stringifyScatterKind(getKind()));
}

/// The first value past the range.
static Size limitOf(RangeOp op) {
  return op.getStart()[0] +
         sizesOf(op.getResult())[0] * op.getStepAttr().getInt();
}

FailureOr<Sizes> RangeOp::inferResultShape(unsigned, Conditions &) {
  if (getStart().size() != 1 || getStep() == 0 ||
      (hasKnownSizes(getType()) && !limitOf(*this).isKnown()))
    return emitOpError(
        "needs one start, a step that is not 0, and values that fit 64 bits");
  return sizesOf(getResult());
}

Rows RangeOp::getRows(const Target &target, DataType dtype) {
  if (!target.op("Range").hasAiCoreKernel({{dtype}}, {dtype}))
    return {};
  return {currentRow(*this, Engine::AiCore, "Range")};
}

StringRef RangeOp::getDefaultOperator() { return "Range"; }

OperatorCall RangeOp::getCall(StringRef) {
  return OperatorCall(getContext())
      .hostInput("start", getStart(), {})
      .hostInput("limit", limitOf(*this), {})
      .hostInput("delta", Size(getStepAttr().getInt()), {})
      .output("y", getResult());
}

FailureOr<Sizes> ShapeOp::inferResultShape(unsigned, Conditions &) {
  if (std::ssize(getValues()) != getType().getNumElements())
    return emitOpError("has ") << getValues().size() << " values for the shape "
                               << spell(getResult());
  return sizesOf(getResult());
}

Rows ShapeOp::getRows(const Target &target, DataType dtype) {
  return rowMajorRows(*this, target, dtype);
}

StringRef ShapeOp::getDefaultOperator() { return "TensorMove"; }

OperatorCall ShapeOp::getCall(StringRef) {
  return OperatorCall(getContext())
      .hostInput("x", getValues(), dimsOf(getResult()))
      .output("y", getResult());
}
