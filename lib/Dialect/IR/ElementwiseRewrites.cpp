// The canonical forms of tbe.elementwise.

#include "Backend/Ge/RowBuilder.h"
#include "ShapeRules.h"

#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace tbe;

/// Gives each operand the result's rank, or makes it a scalar, since only such
/// operands can be blocked together.
static LogicalResult alignRanks(ElementwiseOp op, PatternRewriter &rewriter) {
  if (!isUndecided(op))
    return failure();
  size_t rank = dimsOf(op.getResult()).size();
  bool allSingle = product(sizesOf(op.getResult())) == 1;
  bool changed = false;
  for (OpOperand &operand : op.getInputsMutable()) {
    Sizes dims = sizesOf(operand.get());
    if (product(dims) == 1 && !allSingle)
      dims.truncate(std::min<size_t>(dims.size(), 1));
    else if (!isScalar(operand.get()))
      dims.insert(dims.begin(), rank - dims.size(), 1);
    if (dims == sizesOf(operand.get()))
      continue;
    Value aligned = createReshape(rewriter, op.getLoc(), operand.get(), dims);
    rewriter.modifyOpInPlace(op, [&] { operand.set(aligned); });
    changed = true;
  }
  return success(changed);
}

/// Relu and Relu6 fuse into a convolution, where a general clip does not.
static LogicalResult recognizeRelu(ElementwiseOp op,
                                   PatternRewriter &rewriter) {
  ValueRange inputs = op.getInputs();
  if (!isUndecided(op) || inputs[0].getType() != op.getType())
    return failure();
  std::optional<ElementwiseKind> kind;
  if (op.getKind() == ElementwiseKind::Maximum &&
      getSplatFloat(inputs[1]) == 0.0)
    kind = ElementwiseKind::Relu;
  if (op.getKind() == ElementwiseKind::Clip &&
      getSplatFloat(inputs[1]) == 0.0 && getSplatFloat(inputs[2]) == 6.0)
    kind = ElementwiseKind::Relu6;
  if (!kind)
    return failure();
  rewriter.replaceOpWithNewOp<ElementwiseOp>(op, op.getType(), *kind, inputs[0],
                                             nullptr, nullptr);
  return success();
}

/// CANN's Add takes a scalar beside a blocked tensor only as its second
/// operand.
static LogicalResult moveScalarRight(ElementwiseOp op,
                                     PatternRewriter &rewriter) {
  ValueRange inputs = op.getInputs();
  if (op.getKind() != ElementwiseKind::Add || !isUndecided(op) ||
      !isScalar(inputs[0]) || isScalar(inputs[1]))
    return failure();
  rewriter.modifyOpInPlace(op,
                           [&] { op->setOperands({inputs[1], inputs[0]}); });
  return success();
}

/// A kernel broadcasts by itself.
static LogicalResult absorbExpand(ElementwiseOp op, PatternRewriter &rewriter) {
  for (OpOperand &operand : op.getInputsMutable()) {
    auto expand = operand.get().getDefiningOp<ExpandOp>();
    auto hasFullShape = [&](OpOperand &other) {
      return &other != &operand &&
             sizesOf(other.get()) == sizesOf(op.getResult());
    };
    if (!expand || !isUndecided(op) || !isUndecided(expand) ||
        !conditionsOf(expand).open.empty() ||
        llvm::none_of(op.getInputsMutable(), hasFullShape))
      continue;
    rewriter.modifyOpInPlace(op, [&] { operand.set(expand.getInput()); });
    return success();
  }
  return failure();
}

void ElementwiseOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                                MLIRContext *) {
  patterns.add(alignRanks)
      .add(recognizeRelu)
      .add(moveScalarRight)
      .add(absorbExpand);
}
