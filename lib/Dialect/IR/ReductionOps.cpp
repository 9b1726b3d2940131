// tbe.reduce and tbe.softmax.

#include "RowBuilder.h"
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

/// The twin that takes its axes as an attribute. Only it has blocked rows.
static StringRef blockedOperator(ReduceKind kind) {
  static constexpr StringRef kTypes[] = {
      "ReduceSumD", "ReduceMeanD", "ReduceMaxD", "ReduceMinD", "ReduceProdD"};
  return kTypes[static_cast<size_t>(kind)];
}

Rows ReduceOp::getRows(const Target &target, DataType dtype) {
  if (getParts() || getKind() == ReduceKind::Prod)
    return rowMajorRows(*this, target, dtype);
  RowBuilder rows(*this, target, dtype);
  StringRef twin = blockedOperator(getKind());
  auto rank = std::ssize(dimsOf(getInput()));
  for (LayoutAttr image :
       rank == 4 ? rows.images(4) : SmallVector<LayoutAttr>()) {
    if (!llvm::is_contained(getAxes(), channelAxis(image)))
      rows.addLanewise(twin, image);
    // The kernel reduces the padding too, which only a sum of zeros survives.
    else if (getKind() == ReduceKind::Sum && dtype == DataType::Float16)
      rows.add(twin, image, {});
  }
  if (getAxes().back() + 2 < rank && bitWidth(dtype) == 16)
    rows.addLanewise(twin, rows.nz());
  rows.addRowMajor(getDefaultOperator());
  Rows result = rows.take();
  // A sum of finite junk can overflow, and so can no elements at all.
  bool isEmpty = llvm::any_of(getAxes(), [&](int64_t axis) {
    return sizesOf(getInput())[axis].bounds().min <= 0;
  });
  for (Row &row : result)
    if (Padding &padding = row.results[0].padding;
        isEmpty || (getKind() == ReduceKind::Sum && padding == Padding::Finite))
      padding = Padding::Anything;
  return result;
}

StringRef ReduceOp::getDefaultOperator() {
  return blockedOperator(getKind()).drop_back();
}

FusionPattern ReduceOp::getFusionPattern() { return FusionPattern::CommReduce; }

OperatorCall ReduceOp::getCall(StringRef type) {
  OperatorCall call(getContext());
  call.input("x", getInput()).output("y", getResult());
  if (type == blockedOperator(getKind()))
    call.intsAttr("axes", getAxes());
  else
    call.intsInput("axes", getAxes());
  call.boolAttr("keep_dims", true);
  // In a fused kernel, CANN has no default for it.
  if (type == "ReduceMeanD")
    call.boolAttr("noop_with_empty_axes", false);
  return call;
}

FailureOr<Sizes> SoftmaxOp::inferResultShape(unsigned, Conditions &) {
  return sizesWithAxis(*this, getInput(), getAxisAttr().getInt());
}

static bool softmaxTakesNz(SoftmaxOp op, ChipFamily family, DataType dtype) {
  Sizes dims = sizesOf(op.getInput());
  if (dims.size() < 2)
    return false;
  const Size &rows = dims[dims.size() - 2];
  if (dims.size() > 2 && rows.isMultipleOf(16) && dims.back().isMultipleOf(16))
    return true;
  if (op.getAxis() + 1 != dims.size())
    return false;
  if (dims.size() == 2)
    return rows.bounds().min > 1 && dtype == DataType::Float16;
  return family == ChipFamily::Ascend310P || rows.bounds().min >= 5;
}

Rows SoftmaxOp::getRows(const Target &target, DataType dtype) {
  if (getLog())
    return rowMajorRows(*this, target, dtype);
  RowBuilder rows(*this, target, dtype);
  ChipFamily family = target.chip().family;
  // The kernel masks the padding along its axis, and normalises the rest of it.
  auto offer = [&](LayoutAttr blocking) {
    if (Row *row = rows.add("SoftmaxV2", blocking, blocking))
      row->operands[0].padding = row->results[0].padding = Padding::Finite;
  };
  if (dimsOf(getInput()).size() == 4 &&
      (family != ChipFamily::Ascend310P || dtype == DataType::Float16))
    for (LayoutAttr image : rows.images(4))
      offer(image);
  if (softmaxTakesNz(*this, family, dtype))
    offer(rows.nz());
  rows.addRowMajor("SoftmaxV2");
  return rows.take();
}

StringRef SoftmaxOp::getDefaultOperator() {
  return getLog() ? "LogSoftmaxV2" : "SoftmaxV2";
}

FusionPattern SoftmaxOp::getFusionPattern() { return FusionPattern::Softmax; }

OperatorCall SoftmaxOp::getCall(StringRef) {
  return OperatorCall(getContext())
      .input(getLog() ? "logits" : "x", getInput())
      .output(getLog() ? "logsoftmax" : "y", getResult())
      .intsAttr("axes", getAxisAttr().getInt());
}
