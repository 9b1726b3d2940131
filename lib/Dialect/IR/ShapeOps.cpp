// Operators that keep every element: tbe.trans_data, tbe.reshape and
// tbe.transpose.

#include "RowBuilder.h"
#include "ShapeRules.h"
#include "tbe/Layout/Pack.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace tbe;

static LayoutAttr blockedSide(TransDataOp op) {
  LayoutAttr input = blockingOf(op.getInput());
  return input ? input : blockingOf(op.getResult());
}

LogicalResult TransDataOp::verify() {
  if (!blockingOf(getInput()) == !blockingOf(getResult()))
    return emitOpError(
        "needs a blocked layout on exactly one side; between two, "
        "go through a row-major tensor");
  return success();
}

FailureOr<Dims> TransDataOp::inferResultShape(unsigned) {
  return Dims(dimsOf(getInput()));
}

bool TransDataOp::keepsBytes() {
  return packingIsIdentity(blockedSide(*this).getValue(),
                           toShape(dimsOf(getInput())));
}

/// The formats that CANN is told for the input and the result.
static std::pair<Format, Format> formatsOf(TransDataOp op) {
  const Layout &layout = blockedSide(op).getValue();
  if (blockingOf(op.getInput()))
    return {layout.storage, layout.origin};
  return {layout.origin, layout.storage};
}

Rows TransDataOp::getRows(const Target &target, DataType dtype) {
  auto [from, to] = formatsOf(*this);
  if (!keepsBytes() &&
      !target.op("TransData").hasAiCoreKernel({dtype, from}, {dtype, to}))
    return {};
  Row row = keepsBytes() ? currentRow(*this, Engine::View, "")
                         : currentRow(*this, Engine::AiCore, "TransData");
  row.operands[0].dtype = row.results[0].dtype = dtype;
  row.operands[0].padding = Padding::Anything;
  return {row};
}

StringRef TransDataOp::getDefaultOperator() { return "TransData"; }

FusionPattern TransDataOp::getFusionPattern() {
  return FusionPattern::Transdata;
}

OperatorCall TransDataOp::getCall(StringRef) {
  auto [from, to] = formatsOf(*this);
  const Layout &layout = blockedSide(*this).getValue();
  return OperatorCall(getContext())
      .input("src", getInput(), layout.origin)
      .output("dst", getResult(), layout.origin)
      .stringAttr("src_format", stringifyFormat(from))
      .stringAttr("dst_format", stringifyFormat(to))
      .intAttr("src_subformat", 0)
      .intAttr("dst_subformat", 0)
      .intAttr("groups", layout.groups);
}

OpFoldResult TransDataOp::fold(FoldAdaptor) {
  // The other way round is no identity: it clears the padding.
  auto packing = getInput().getDefiningOp<TransDataOp>();
  if (packing && !blockingOf(getResult()) &&
      packing.getInput().getType() == getType())
    return packing.getInput();
  return {};
}

FailureOr<Dims> ReshapeOp::inferResultShape(unsigned) {
  if (!getType().hasRank())
    return emitOpError("needs the new shape as its result type");
  Dims dims(getType().getShape());
  int64_t unknowns = llvm::count_if(dims, isUnknown);
  if (!getInput().getType().hasStaticShape() || unknowns > 1)
    return dims;
  Dims known = dims;
  llvm::erase_if(known, isUnknown);
  int64_t count = getInput().getType().getNumElements();
  int64_t knownCount = storageBytes(known, DataType::Int8, {}).value_or(-1);
  if (unknowns == 0 ? knownCount != count
                    : knownCount <= 0 || count % knownCount != 0)
    return emitOpError("cannot reshape ")
           << spell(dimsOf(getInput())) << " to " << spell(dims);
  if (unknowns == 1)
    *llvm::find_if(dims, isUnknown) = count / knownCount;
  return dims;
}

bool ReshapeOp::keepsBytes() {
  return !blockingOf(getInput()) && !blockingOf(getResult());
}

Rows ReshapeOp::getRows(const Target &target, DataType dtype) {
  RowBuilder rows(*this, target, dtype);
  rows.addView({}, {});
  return rows.take();
}

StringRef ReshapeOp::getDefaultOperator() { return ""; }

OperatorCall ReshapeOp::getCall(StringRef) {
  return OperatorCall(getContext());
}

OpFoldResult ReshapeOp::fold(FoldAdaptor) {
  if (getInput().getType() == getType() && getType().hasStaticShape())
    return getInput();
  auto inner = getInput().getDefiningOp<ReshapeOp>();
  if (!inner || !isUndecided(*this) || !isUndecided(inner))
    return {};
  getInputMutable().assign(inner.getInput());
  return getResult();
}

FailureOr<Dims> TransposeOp::inferResultShape(unsigned) {
  ArrayRef<int64_t> dims = dimsOf(getInput());
  if (!std::ranges::is_permutation(
          getPermutation(), llvm::to_vector(llvm::seq<int64_t>(dims.size()))))
    return emitOpError("needs a permutation of the ")
           << dims.size() << " dims of " << spell(dims);
  return applyPermutation(dims, getPermutation());
}

/// Whether `op` turns a tensor whose axes are `from` into one whose axes are
/// `to`.
static bool renames(TransposeOp op, Format from, Format to) {
  std::string_view before = axisNames(from);
  return before.size() == op.getPermutation().size() &&
         llvm::equal(
             op.getPermutation(), axisNames(to),
             [&](int64_t axis, char name) { return before[axis] == name; });
}

bool TransposeOp::keepsBytes() {
  LayoutAttr from = blockingOf(getInput()), to = blockingOf(getResult());
  if (!from || !to)
    return false;
  Layout renamed = from.getValue();
  renamed.origin = to.getValue().origin;
  return renamed == to.getValue() && renamed.storage == Format::NC1HWC0 &&
         renames(*this, from.getValue().origin, renamed.origin);
}

Rows TransposeOp::getRows(const Target &target, DataType dtype) {
  RowBuilder rows(*this, target, dtype);
  rows.addRowMajor("Transpose");
  for (auto [from, to] :
       {std::pair{Format::NCHW, Format::NHWC}, {Format::NHWC, Format::NCHW}}) {
    if (!renames(*this, from, to))
      continue;
    for (int64_t c0 : {target.chip().c0(dtype), target.chip().cubeC0(dtype)}) {
      for (Padding padding : kPaddings) {
        Row &row = rows.addView(rows.layout(from, Format::NC1HWC0, c0),
                                rows.layout(to, Format::NC1HWC0, c0));
        row.operands[0].padding = row.results[0].padding = padding;
      }
    }
  }
  Rows result = rows.take();
  // Without a kernel, the views alone would keep the AI CPU from being chosen.
  if (!target.hasKernel("Transpose", dtype))
    result.clear();
  return result;
}

StringRef TransposeOp::getDefaultOperator() { return "Transpose"; }

OperatorCall TransposeOp::getCall(StringRef) {
  return OperatorCall(getContext())
      .input("x", getInput())
      .intsInput("perm", getPermutation())
      .output("y", getResult());
}

OpFoldResult TransposeOp::fold(FoldAdaptor) {
  auto inner = getInput().getDefiningOp<TransposeOp>();
  if (!inner || !isUndecided(*this) || !isUndecided(inner))
    return {};
  setPermutation(applyPermutation(inner.getPermutation(), getPermutation()));
  getInputMutable().assign(inner.getInput());
  return getResult();
}

/// A transpose that moves only dims of size 1 is a reshape.
LogicalResult TransposeOp::canonicalize(TransposeOp op,
                                        PatternRewriter &rewriter) {
  if (!isUndecided(op))
    return failure();
  Dims moved(op.getPermutation());
  llvm::erase_if(
      moved, [&](int64_t axis) { return dimsOf(op.getInput())[axis] == 1; });
  if (!llvm::is_sorted(moved))
    return failure();
  rewriter.replaceOp(op, createReshape(rewriter, op.getLoc(), op.getInput(),
                                       op.getType().getShape()));
  return success();
}
