// Operators that keep every element: tbe.trans_data, tbe.reshape and
// tbe.transpose.

#include "Heads.h"
#include "ShapeRules.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace tbe;

LayoutAttr TransDataOp::getBlockedSide() {
  LayoutAttr input = blockingOf(getInput());
  return input ? input : blockingOf(getResult());
}

LogicalResult TransDataOp::verify() {
  if (!blockingOf(getInput()) == !blockingOf(getResult()))
    return emitOpError(
        "needs a blocked layout on exactly one side; between two, "
        "go through a row-major tensor");
  if (hasHeads(getBlockedSide()))
    return emitOpError(
        "cannot convert a layout with heads, which only views take");
  return success();
}

FailureOr<Sizes> TransDataOp::inferResultShape(unsigned, Conditions &) {
  return sizesOf(getInput());
}

bool TransDataOp::keepsBytes() {
  return packingKeepsBytes(sizesOf(getInput()), getBlockedSide().getValue());
}

FusionPattern TransDataOp::getFusionPattern() {
  return FusionPattern::Transdata;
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

/// Whether both are FRACTAL_NZ with the same tiles.
static bool haveSameTiles(LayoutAttr from, LayoutAttr to) {
  const Layout &a = from.getValue(), &b = to.getValue();
  return a.storage == Format::FRACTAL_NZ && b.storage == a.storage &&
         a.c0 == b.c0;
}

bool ReshapeOp::keepsBytesBetween(LayoutAttr from, LayoutAttr to) {
  if (!from || !to)
    return !from && !to;
  Sizes before = sizesOf(getInput()), after = sizesOf(getResult());
  if (isImage(from.getValue()) && isImage(to.getValue()))
    return imageShape(before, from.getValue()) ==
           imageShape(after, to.getValue());
  if (!haveSameTiles(from, to) || before.size() < 2 || after.size() < 2)
    return false;
  // The rows, and all that each row holds.
  ArrayRef<Size> a = ArrayRef(before).drop_front(
                     rowAxisOf(from.getValue(), before.size())),
                 b = ArrayRef(after).drop_front(
                     rowAxisOf(to.getValue(), after.size()));
  int64_t c0 = *from.getValue().c0;
  return a[0] == b[0] && product(a.drop_front()) == product(b.drop_front()) &&
         (a.back() == b.back() ||
          (a.back().isMultipleOf(c0) && b.back().isMultipleOf(c0)));
}

bool ReshapeOp::keepsBytes() {
  return keepsBytesBetween(blockingOf(getInput()), blockingOf(getResult()));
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

bool TransposeOp::keepsBytesBetween(LayoutAttr from, LayoutAttr to) {
  if (!to)
    return false;
  const Layout &after = to.getValue();
  if (!from)
    return isOriginFormat(after.storage) &&
           renames(*this, axisNames(after.storage), dimNames(to));
  if (size_t rank = getPermutation().size();
      haveSameTiles(from, to) && rank >= 2) {
    // Only the rows move, past batches that keep their order.
    Dims others(getPermutation());
    size_t rows = rowAxisOf(after, rank);
    others.erase(others.begin() + rows);
    return getPermutation()[rows] ==
               static_cast<int64_t>(rowAxisOf(from.getValue(), rank)) &&
           llvm::is_sorted(others);
  }
  return isImage(from.getValue()) && isImage(after) &&
         from.getValue().c0 == after.c0 &&
         renames(*this, dimNames(from), dimNames(to));
}

bool TransposeOp::keepsBytes() {
  return keepsBytesBetween(blockingOf(getInput()), blockingOf(getResult()));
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
