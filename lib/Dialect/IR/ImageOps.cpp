// tbe.pool, tbe.resize and tbe.lrn.

#include "ShapeRules.h"

#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace tbe;

static bool padsFitWindow(ArrayRef<int64_t> pads, ArrayRef<int64_t> window) {
  return std::max(pads[0], pads[2]) < window[0] &&
         std::max(pads[1], pads[3]) < window[1];
}

FailureOr<Sizes> PoolOp::inferResultShape(unsigned, Conditions &conditions) {
  if (failed(checkImage(*this, getInput(), "input")))
    return failure();
  if (!padsFitWindow(getPads(), getWindow()))
    return emitOpError("has pads as large as its window, ")
           << spell(Sizes(getWindow()));
  return slideWindow(*this, sizesOf(getInput()), Sizes(getWindow()),
                     getStrides(), getPads(), tbe::detail::kUnitSteps,
                     conditions);
}

FusionPattern PoolOp::getFusionPattern() {
  return getKind() == PoolKind::Max ? FusionPattern::MaxPool
                                    : FusionPattern::Pool2d;
}

static bool isUnpadded(PoolOp op) {
  return op.getPads() == ArrayRef(tbe::detail::kNoPads);
}

/// A reduction has float32 kernels, and no limit on the window.
static LogicalResult reduceWholeImage(PoolOp op, PatternRewriter &rewriter) {
  if (!isUndecided(op) || !isUnpadded(op) ||
      op.getWindow() != dimsOf(op.getInput()).take_back(2))
    return failure();
  ReduceKind kind =
      op.getKind() == PoolKind::Max ? ReduceKind::Max : ReduceKind::Mean;
  rewriter.replaceOpWithNewOp<ReduceOp>(op, op.getType(), kind, op.getInput(),
                                        ArrayRef<int64_t>{2, 3}, nullptr);
  return success();
}

/// PyTorch exports an average that counts its padding as a Pad and a pool.
static LogicalResult absorbPad(PoolOp op, PatternRewriter &rewriter) {
  auto pad = op.getInput().getDefiningOp<PadOp>();
  if (!pad || op.getKind() != PoolKind::Average || !isUndecided(op) ||
      !isUndecided(pad) || (!op.getCountPads() && !isUnpadded(op)))
    return failure();
  std::optional<Dims> pads = pad.addToImagePads(op.getPads());
  if (!pads || !padsFitWindow(*pads, op.getWindow()))
    return failure();
  rewriter.modifyOpInPlace(op, [&] {
    op.getInputMutable().assign(pad.getInput());
    op.setPads(*pads);
    op.setCountPads(true);
  });
  return success();
}

void PoolOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                         MLIRContext *) {
  patterns.add(absorbPad, /*benefit=*/2).add(reduceWholeImage);
}

FailureOr<Sizes> ResizeOp::inferResultShape(unsigned, Conditions &conditions) {
  if (failed(checkImage(*this, getInput(), "input")))
    return failure();
  Sizes sizes = sizesOf(getInput());
  auto isPositive = [&](const Size &size) {
    return conditions.atMost(1, size);
  };
  if (!isPositive(sizes[2]) || !isPositive(sizes[3]))
    return emitOpError("cannot resize the empty image ") << spell(sizes);
  if (getSizes().size() != 2 || !llvm::all_of(getSizes(), isPositive))
    return emitOpError("needs a positive height and width, not ")
           << spell(getSizes());
  return Sizes{sizes[0], sizes[1], getSizes()[0], getSizes()[1]};
}

FailureOr<Sizes> LrnOp::inferResultShape(unsigned, Conditions &) {
  if (failed(checkImage(*this, getInput(), "input")))
    return failure();
  return sizesOf(getInput());
}
