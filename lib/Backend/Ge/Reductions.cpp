// Reductions, softmaxes and norms in GE's terms.

#include "Operators.h"
#include "RowBuilder.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::ge;

static StringRef typeOf(NormOp op) {
  return op.getKind() == NormKind::Layer ? "LayerNorm" : "RmsNorm";
}

static Rows rowsFor(NormOp op, const Target &target, DataType dtype) {
  RowBuilder rows(op, target, dtype);
  if (Row *row = rows.add(typeOf(op), {}, {});
      row && op.getKind() == NormKind::Rms)
    row->results[1].dtype = DataType::Float32;
  Sizes sizes = sizesOf(op.getInput());
  constexpr int64_t kWidestTiledRow = 4095;
  if (op.getKind() == NormKind::Layer && rows.wantsNz() &&
      dimsOf(op.getScale()).size() == 1 && sizes.size() >= 2 &&
      sizes.end()[-2].isMultipleOf(16) && sizes.back().isStatic() &&
      sizes.back().dim() <= kWidestTiledRow)
    if (Row *row = rows.add("LayerNorm", rows.nz(), rows.nz()))
      row->results[0].padding = Padding::Finite;
  return rows.take();
}

static OperatorCall callFor(NormOp op, StringRef) {
  OperatorCall call(op.getContext());
  call.input("x", op.getInput())
      .input("gamma", op.getScale())
      .output("y", op.getOutput());
  int64_t first =
      std::ssize(dimsOf(op.getInput())) - std::ssize(dimsOf(op.getScale()));
  if (op.getKind() == NormKind::Rms)
    call.output("rstd", op.getStatistics()[0]);
  else
    call.input("beta", op.getShift())
        .output("mean", op.getStatistics()[0])
        .output("variance", op.getStatistics()[1])
        .intAttr("begin_norm_axis", first)
        .intAttr("begin_params_axis", first);
  return call.floatAttr("epsilon", op.getEpsilon().convertToFloat());
}

/// The twin that takes its axes as an attribute. Only it has blocked rows.
static StringRef blockedOperator(ReduceKind kind) {
  static constexpr StringRef kTypes[] = {
      "ReduceSumD", "ReduceMeanD", "ReduceMaxD", "ReduceMinD", "ReduceProdD"};
  return kTypes[static_cast<size_t>(kind)];
}

static StringRef typeOf(ReduceOp op) {
  return blockedOperator(op.getKind()).drop_back();
}

static Rows rowsFor(ReduceOp op, const Target &target, DataType dtype) {
  if (op.getParts() || op.getKind() == ReduceKind::Prod)
    return rowMajorRows(op, target, dtype);
  RowBuilder rows(op, target, dtype);
  StringRef twin = blockedOperator(op.getKind());
  auto rank = std::ssize(dimsOf(op.getInput()));
  for (LayoutAttr image :
       rank >= 3 ? rows.images(rank) : SmallVector<LayoutAttr>()) {
    if (!llvm::is_contained(op.getAxes(), channelAxis(image)))
      rows.addLanewise(twin, image);
    // The kernel reduces the padding too, which only a sum of zeros survives.
    else if (rank == 4 && op.getKind() == ReduceKind::Sum &&
             dtype == DataType::Float16)
      rows.add(twin, image, {});
  }
  if (op.getAxes().back() + 2 < rank && bitWidth(dtype) == 16)
    rows.addLanewise(twin, rows.nz());
  rows.addRowMajor(typeOf(op));
  Rows result = rows.take();
  // A sum of finite junk can overflow, and so can no elements at all.
  bool isEmpty = llvm::any_of(op.getAxes(), [&](int64_t axis) {
    return sizesOf(op.getInput())[axis].bounds().min <= 0;
  });
  for (Row &row : result)
    if (Padding &padding = row.results[0].padding;
        isEmpty ||
        (op.getKind() == ReduceKind::Sum && padding == Padding::Finite))
      padding = Padding::Anything;
  return result;
}

static OperatorCall callFor(ReduceOp op, StringRef type) {
  OperatorCall call(op.getContext());
  call.input("x", op.getInput()).output("y", op.getResult());
  if (type == blockedOperator(op.getKind()))
    call.intsAttr("axes", llvm::map_to_vector(op.getAxes(), [&](int64_t axis) {
                    return describedAxis(op.getInput(), axis);
                  }));
  else
    call.intsInput("axes", op.getAxes());
  call.boolAttr("keep_dims", true);
  // In a fused kernel, CANN has no default for it.
  if (type == "ReduceMeanD")
    call.boolAttr("noop_with_empty_axes", false);
  return call;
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

static StringRef typeOf(SoftmaxOp op) {
  return op.getLog() ? "LogSoftmaxV2" : "SoftmaxV2";
}

static Rows rowsFor(SoftmaxOp op, const Target &target, DataType dtype) {
  if (op.getLog())
    return rowMajorRows(op, target, dtype);
  RowBuilder rows(op, target, dtype);
  ChipFamily family = target.chip().family;
  // The kernel masks the padding along its axis, and normalises the rest of it.
  auto offer = [&](LayoutAttr blocking) {
    if (Row *row = rows.add("SoftmaxV2", blocking, blocking))
      row->operands[0].padding = row->results[0].padding = Padding::Finite;
  };
  if (dimsOf(op.getInput()).size() == 4 &&
      (family != ChipFamily::Ascend310P || dtype == DataType::Float16))
    for (LayoutAttr image : rows.images(4))
      offer(image);
  if (softmaxTakesNz(op, family, dtype))
    offer(rows.nz());
  rows.addRowMajor("SoftmaxV2");
  return rows.take();
}

static OperatorCall callFor(SoftmaxOp op, StringRef) {
  return OperatorCall(op.getContext())
      .input(op.getLog() ? "logits" : "x", op.getInput())
      .output(op.getLog() ? "logsoftmax" : "y", op.getResult())
      .intsAttr("axes", op.getAxisAttr().getInt());
}

void ge::addReductions(Registry &registry) {
  registry.add<NormOp>(typeOf, rowsFor, callFor);
  registry.add<ReduceOp>(typeOf, rowsFor, callFor);
  registry.add<SoftmaxOp>(typeOf, rowsFor, callFor);
}
