// Operators that keep every element: tbe.trans_data, tbe.reshape and
// tbe.transpose.

#include "RowBuilder.h"
#include "ShapeRules.h"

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

FailureOr<Sizes> TransDataOp::inferResultShape(unsigned, Conditions &) {
  return sizesOf(getInput());
}

bool TransDataOp::keepsBytes() {
  return packingKeepsBytes(sizesOf(getInput()), blockedSide(*this).getValue());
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
      !target.op("TransData").hasAiCoreKernel({{dtype, from}}, {dtype, to}))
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
  Layout plain{
      .origin = layout.origin, .storage = layout.origin, .axes = layout.axes};
  bool packs = !blockingOf(getInput());
  return OperatorCall(getContext())
      .input("src", getInput(), packs ? plain : layout)
      .output("dst", getResult(), packs ? layout : plain)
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

FailureOr<Sizes> ReshapeOp::inferResultShape(unsigned, Conditions &conditions) {
  FailureOr<Sizes> sizes = statedSizes(*this);
  if (failed(sizes) || llvm::count(*sizes, Size::unknown()) > 1 ||
      !hasKnownSizes(getInput().getType()))
    return sizes;
  Size count = product(sizesOf(getInput()));
  if (Size *missing = llvm::find(*sizes, Size::unknown());
      missing != sizes->end()) {
    *missing = 1;
    *missing = floorDiv(count, product(*sizes));
  }
  if (!product(*sizes).isKnown() || !conditions.equal(product(*sizes), count))
    return emitOpError("cannot reshape ")
           << spell(getInput()) << " to " << spell(getResult());
  return sizes;
}

namespace {
/// All that decides where NC1HWC0 puts the elements of a tensor.
struct ImageShape {
  Size batch, channels, pixels;
  bool channelsLast;
  std::optional<int64_t> c0;

  bool operator==(const ImageShape &) const = default;
};
} // namespace

static ImageShape imageShape(ArrayRef<Size> sizes, const Layout &layout) {
  Sizes full = expandSizes(layout, sizes);
  full.resize(4);
  auto size = [&](char axis) {
    return full[axisNames(layout.origin).find(axis)];
  };
  Size pixels = size('H') * size('W');
  return {size('N'), size('C'), pixels,
          layout.origin == Format::NHWC && size('C') != 1 && pixels != 1,
          layout.c0};
}

static bool isImage(const Layout &layout) {
  return layout.storage == Format::NC1HWC0 &&
         (layout.origin == Format::NCHW || layout.origin == Format::NHWC);
}

static bool reshapeKeepsBytes(ReshapeOp op, LayoutAttr from, LayoutAttr to) {
  if (!from || !to)
    return !from && !to;
  Sizes before = sizesOf(op.getInput()), after = sizesOf(op.getResult());
  if (isImage(from.getValue()) && isImage(to.getValue()))
    return imageShape(before, from.getValue()) ==
           imageShape(after, to.getValue());
  return from == to && from.getValue().storage == Format::FRACTAL_NZ &&
         before.size() >= 2 &&
         ArrayRef(before).take_back(2) == ArrayRef(after).take_back(2);
}

bool ReshapeOp::keepsBytes() {
  return reshapeKeepsBytes(*this, blockingOf(getInput()),
                           blockingOf(getResult()));
}

Rows ReshapeOp::getRows(const Target &target, DataType dtype) {
  RowBuilder rows(*this, target, dtype);
  rows.addViews({}, {});
  auto layoutsOf = [&](Value value) {
    SmallVector<LayoutAttr> layouts = rows.images(dimsOf(value).size());
    if (bitWidth(dtype) == 16)
      layouts.push_back(rows.nz());
    return layouts;
  };
  SmallVector<LayoutAttr> results = layoutsOf(getResult());
  for (LayoutAttr from : layoutsOf(getInput()))
    for (LayoutAttr to : results)
      if (reshapeKeepsBytes(*this, from, to))
        rows.addViews(from, to);
  return rows.take();
}

StringRef ReshapeOp::getDefaultOperator() { return ""; }

OperatorCall ReshapeOp::getCall(StringRef) {
  return OperatorCall(getContext());
}

OpFoldResult ReshapeOp::fold(FoldAdaptor) {
  if (getInput().getType() == getType() && hasKnownSizes(getType()))
    return getInput();
  auto inner = getInput().getDefiningOp<ReshapeOp>();
  if (!inner || !isUndecided(*this) || !isUndecided(inner))
    return {};
  getInputMutable().assign(inner.getInput());
  return getResult();
}

FailureOr<Sizes> TransposeOp::inferResultShape(unsigned, Conditions &) {
  Sizes dims = sizesOf(getInput());
  if (!std::ranges::is_permutation(
          getPermutation(), llvm::to_vector(llvm::seq<int64_t>(dims.size()))))
    return emitOpError("needs a permutation of the ")
           << dims.size() << " dims of " << spell(dims);
  return Sizes(applyPermutation(ArrayRef(dims), getPermutation()));
}

/// Whether `op` turns a tensor whose axes are `from` into one whose axes are
/// `to`.
static bool renames(TransposeOp op, std::string_view from,
                    std::string_view to) {
  return from.size() == op.getPermutation().size() &&
         llvm::equal(op.getPermutation(), to, [&](int64_t axis, char name) {
           return from[axis] == name;
         });
}

static bool transposeKeepsBytes(TransposeOp op, LayoutAttr from,
                                LayoutAttr to) {
  if (!to)
    return false;
  const Layout &after = to.getValue();
  if (!from)
    return isOriginFormat(after.storage) &&
           renames(op, axisNames(after.storage), dimNames(to));
  return isImage(from.getValue()) && isImage(after) &&
         from.getValue().c0 == after.c0 &&
         renames(op, dimNames(from), dimNames(to));
}

bool TransposeOp::keepsBytes() {
  return transposeKeepsBytes(*this, blockingOf(getInput()),
                             blockingOf(getResult()));
}

Rows TransposeOp::getRows(const Target &target, DataType dtype) {
  RowBuilder rows(*this, target, dtype);
  // Without a kernel, the views alone would keep the AI CPU from being chosen.
  if (!rows.add("Transpose", {}, {}))
    return {};
  SmallVector<LayoutAttr> images = rows.images(getPermutation().size());
  for (LayoutAttr from : images)
    for (LayoutAttr to : images)
      if (transposeKeepsBytes(*this, from, to))
        rows.addViews(from, to);
  // Some convolutions read NHWC.
  if (auto nhwc =
          LayoutAttr::get(getContext(), Layout{Format::NCHW, Format::NHWC});
      target.chip().family == ChipFamily::Ascend910B &&
      transposeKeepsBytes(*this, {}, nhwc) &&
      llvm::all_of((*this)->getUsers(), llvm::IsaPred<ConvOp>))
    rows.addViews({}, nhwc);
  return rows.take();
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
                                       sizesOf(op.getResult())));
  return success();
}
