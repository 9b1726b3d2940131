// TransData, reshapes and transposes in GE's terms.

#include "Dialect/IR/Heads.h"
#include "Operators.h"
#include "RowBuilder.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::ge;

/// The formats that CANN is told for the input and the result.
static std::pair<Format, Format> formatsOf(TransDataOp op) {
  const Layout &layout = op.getBlockedSide().getValue();
  if (blockingOf(op.getInput()))
    return {layout.storage, layout.origin};
  return {layout.origin, layout.storage};
}

static StringRef typeOf(TransDataOp) { return "TransData"; }

static Rows rowsFor(TransDataOp op, const Target &target, DataType dtype) {
  auto [from, to] = formatsOf(op);
  if (!op.keepsBytes() &&
      !target.op("TransData").hasAiCoreKernel({{dtype, from}}, {dtype, to}))
    return {};
  Row row = op.keepsBytes() ? currentRow(op, Engine::View, "")
                            : currentRow(op, Engine::AiCore, "TransData");
  row.operands[0].dtype = row.results[0].dtype = dtype;
  row.operands[0].padding = Padding::Anything;
  return {row};
}

static OperatorCall callFor(TransDataOp op, StringRef) {
  auto [from, to] = formatsOf(op);
  const Layout &layout = op.getBlockedSide().getValue();
  Layout plain{
      .origin = layout.origin, .storage = layout.origin, .axes = layout.axes};
  bool packs = !blockingOf(op.getInput());
  return OperatorCall(op.getContext())
      .input("src", op.getInput(), packs ? plain : layout)
      .output("dst", op.getResult(), packs ? layout : plain)
      .stringAttr("src_format", stringifyFormat(from))
      .stringAttr("dst_format", stringifyFormat(to))
      .intAttr("src_subformat", 0)
      .intAttr("dst_subformat", 0)
      .intAttr("groups", layout.groups);
}

/// Splitting the heads off a matrix, and joining them again, moves no tile.
template <typename Op>
static void addHeadViews(Op op, RowBuilder &rows) {
  if (!rows.wantsNz())
    return;
  for (bool splits : {false, true}) {
    size_t rank = dimsOf(splits ? op.getResult() : op.getInput()).size();
    for (size_t axis = 0; axis + 2 < rank; ++axis) {
      LayoutAttr from = withHeads(rows.nz(), rank, axis), to = rows.nz();
      if (splits)
        std::swap(from, to);
      if (op.keepsBytesBetween(from, to))
        rows.addViews(from, to);
    }
  }
}

static StringRef typeOf(ReshapeOp) { return ""; }

static Rows rowsFor(ReshapeOp op, const Target &target, DataType dtype) {
  RowBuilder rows(op, target, dtype);
  rows.addViews({}, {});
  auto layoutsOf = [&](Value value) {
    SmallVector<LayoutAttr> layouts = rows.images(dimsOf(value).size());
    if (rows.wantsNz())
      layouts.push_back(rows.nz());
    return layouts;
  };
  SmallVector<LayoutAttr> results = layoutsOf(op.getResult());
  for (LayoutAttr from : layoutsOf(op.getInput()))
    for (LayoutAttr to : results)
      if (op.keepsBytesBetween(from, to))
        rows.addViews(from, to);
  auto isTranspose = llvm::IsaPred<TransposeOp>;
  if (op.getInput().getDefiningOp<TransposeOp>() ||
      llvm::any_of(op->getUsers(), isTranspose))
    addHeadViews(op, rows);
  return rows.take();
}

static OperatorCall callFor(ReshapeOp op, StringRef) {
  return OperatorCall(op.getContext());
}

static StringRef typeOf(TransposeOp) { return "Transpose"; }

static Rows rowsFor(TransposeOp op, const Target &target, DataType dtype) {
  RowBuilder rows(op, target, dtype);
  // Without a kernel, the views alone would keep the AI CPU from being chosen.
  if (!rows.add("Transpose", {}, {}))
    return {};
  SmallVector<LayoutAttr> images = rows.images(op.getPermutation().size());
  for (LayoutAttr from : images)
    for (LayoutAttr to : images)
      if (op.keepsBytesBetween(from, to))
        rows.addViews(from, to);
  addHeadViews(op, rows);
  // Some convolutions read NHWC.
  if (auto nhwc =
          LayoutAttr::get(op.getContext(), Layout{Format::NCHW, Format::NHWC});
      target.chip().cubeReadsRowMajor() && op.keepsBytesBetween({}, nhwc) &&
      llvm::all_of(op->getUsers(), llvm::IsaPred<ConvOp>))
    rows.addViews({}, nhwc);
  return rows.take();
}

static OperatorCall callFor(TransposeOp op, StringRef) {
  return OperatorCall(op.getContext())
      .input("x", op.getInput())
      .intsInput("perm", op.getPermutation())
      .output("y", op.getResult());
}

void ge::addShapes(Registry &registry) {
  registry.add<TransDataOp>(typeOf, rowsFor, callFor);
  registry.add<ReshapeOp>(typeOf, rowsFor, callFor);
  registry.add<TransposeOp>(typeOf, rowsFor, callFor);
}
