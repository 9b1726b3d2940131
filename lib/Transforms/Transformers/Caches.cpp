// PyTorch's index_copy, which exporters spell as a scatter.

#include "Analysis/Stages.h"
#include "Dialect/IR/Decompositions/Indices.h"
#include "Dialect/IR/Decompositions/Layers.h"
#include "Patterns.h"
#include "Runtime/DecoderPorts.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace tbe;

static Value unshaped(Value value) {
  auto reshape = undecided<ReshapeOp>(value);
  return reshape ? reshape.getInput() : value;
}

/// The places along its axis at which `op` replaces whole slices, or null.
static Value placesOf(ScatterOp op) {
  int64_t axis = op.getAxisAttr().getInt();
  Sizes whole = sizesOf(op), written = sizesOf(op.getIndices());
  whole[axis] = written[axis];
  auto expand = undecided<ExpandOp>(op.getIndices());
  Value places = expand ? expand.getInput() : op.getIndices();
  Sizes own = sizesOf(places), line(whole.size(), 1);
  own.insert(own.begin(), whole.size() - own.size(), 1);
  line[axis] = written[axis];
  return op.getKind() == ScatterKind::Replace && written == whole &&
                 sizesOf(op.getUpdates()) == whole && own == line
             ? unshaped(places)
             : Value();
}

/// The order in which `value` has the dims of what it was made from, if it only
/// reorders them. A transpose of dims of size 1 has become a reshape.
static Dims orderOf(Value value) {
  if (auto transpose = undecided<TransposeOp>(value))
    return Dims(transpose.getPermutation());
  Sizes before = sizesOf(unshaped(value));
  auto order = llvm::to_vector_of<int64_t>(llvm::seq(before.size()));
  for (size_t axis = 1; axis < before.size() && before[axis - 1] == 1; ++axis) {
    std::swap(order[0], order[axis]);
    if (applyPermutation(before, order) == sizesOf(value) &&
        unshaped(value) != value)
      return Dims(order);
  }
  return {};
}

/// ScatterND reaches only the first dim, so a cache is transposed around it.
static void scatterWhereItLies(LayerRewriter &rewriter, ScatterOp op) {
  Value places = placesOf(op);
  Dims order = orderOf(op.getInput());
  if (!places || order.empty() || !op->hasOneUse() ||
      !isa<TransposeOp, ReshapeOp>(*op->user_begin()))
    return;
  rewriter.attempt(op.getLoc(), op.getResult(), [&](ExprBuilder &b) {
    int64_t axis = order[op.getAxis()];
    Expr updates = b(op.getUpdates()).transpose(invertPermutationVector(order));
    Sizes line(order.size(), 1);
    line[axis] = updates.size(axis);
    return SmallVector<Value>{
        b.create<ScatterOp>(updates.element(), ScatterKind::Replace,
                            op.getInput().getDefiningOp()->getOperand(0),
                            b(places).reshape(line).expand(updates.sizes()),
                            updates, axis)
            .transpose(order)};
  });
}

static bool areConsecutive(Value places) {
  if (product(sizesOf(places)) == 1)
    return true;
  if (auto input = dyn_cast<BlockArgument>(places)) {
    auto function = cast<func::FuncOp>(input.getOwner()->getParentOp());
    return function->hasAttr(TbeDialect::kCacheLengthAttr) &&
           inputName(function, input.getArgNumber()) == decoder::kCachePosition;
  }
  if (ElementwiseOp sum = undecided(places, ElementwiseKind::Add))
    for (unsigned side : {0, 1})
      if (product(sizesOf(sum.getOperand(side))) == 1)
        return areConsecutive(unshaped(sum.getOperand(1 - side)));
  auto range = undecided<RangeOp>(places);
  return range && range.getStep() == 1;
}

void tbe::formUpdates(LayerRewriter &rewriter) {
  for (ScatterOp op : rewriter.all<ScatterOp>())
    scatterWhereItLies(rewriter, op);
  for (ScatterOp op : rewriter.all<ScatterOp>()) {
    Value places = placesOf(op);
    if (!places || op.use_empty() || op.getAxis() == 0 ||
        product(sizesOf(places)).bounds().min == 0 ||
        !countsFromFront(places) || !areConsecutive(places))
      continue;
    rewriter.attempt(op.getLoc(), op.getResult(), [&](ExprBuilder &b) {
      Expr cache = b(op.getInput()), all = b(places),
           first = all.flatten(0, all.rank()).slice(0, 0, 1);
      return SmallVector<Value>{update(cache, b(op.getUpdates()),
                                       first.expand(cache.size(0)),
                                       op.getAxisAttr().getInt())};
    });
  }
}
