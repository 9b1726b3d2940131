#include "SingleRows.h"

#include "Analysis/Concurrency.h"
#include "Analysis/Formats/RowSource.h"
#include "Dialect/IR/Expr.h"

using namespace mlir;
using namespace tbe;

static bool isSingleRow(MatMulOp op) {
  return isUndecided(op) && hasStaticShapes(op) && isFloat(dataTypeOf(op)) &&
         !op.getTransposeLhs() && isConstant(op.getRhs()) &&
         dimsOf(op.getRhs()).size() == 2 && op.getDepth() != 0 &&
         op.getDepth().isMultipleOf(16) && dimsOf(op).back() != 0 &&
         product(sizesOf(op.getLhs())) == op.getDepth();
}

/// Through elementwise steps and reshapes.
static bool followsOneOf(Value value,
                         const DenseSet<Operation *> &convolutions) {
  while (isa_and_present<ElementwiseOp, ReshapeOp>(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return convolutions.contains(value.getDefiningOp());
}

static bool computeAlike(const Row &a, const Row &b) {
  return a.engine == b.engine && a.operands[0].dtype == b.operands[0].dtype &&
         a.results[0].dtype == b.results[0].dtype;
}

/// Gives the activation of `op`, if that is its only reader, the shape of a
/// pixel too, since no group of CANN's holds a reshape. Returns the last op.
static Operation *takeActivation(MatMulOp op, Value &pixel,
                                 OpBuilder &builder) {
  auto activation =
      op->hasOneUse() ? dyn_cast<ElementwiseOp>(*op->user_begin()) : nullptr;
  if (!activation || activation->getNumOperands() != 1 ||
      activation.getKernelAttr() || activation.getType() != op.getType())
    return op;
  Operation *copy = builder.clone(*activation);
  copy->setOperand(0, pixel);
  copy->getResult(0).setType(pixel.getType());
  pixel = copy->getResult(0);
  return activation;
}

bool tbe::convolveSingleRows(Block &block, const Target &target,
                             const FormatOptions &options) {
  if (target.chip().cubeReadsRowMajor() || !target.allows(kGeBackend))
    return false;
  DenseSet<Operation *> made;
  RowSource source(target, options);
  for (MatMulOp op :
       llvm::filter_to_vector(block.getOps<MatMulOp>(), isSingleRow)) {
    // A ragged result needs its TransData anyway, so only a chain gains much.
    if (dimsOf(op).back() % 16 != 0 && !followsOneOf(op.getLhs(), made))
      continue;
    // The solver will say so again.
    Silence quiet(op.getContext());
    Rows rows = source.legalRows(op);
    auto takesItAsItIs = [](const Row &row) {
      return !row.operands[0].layout && row.hiddenKernels == 0;
    };
    auto isCanns = [](const Row &row) {
      return row.backend == kGeBackend || row.backend == kAclnnBackend;
    };
    if (rows.empty() || llvm::any_of(rows, takesItAsItIs) ||
        !llvm::all_of(rows, isCanns))
      continue;
    Operation *before = op->getPrevNode();
    ImplicitLocOpBuilder builder(op.getLoc(), op);
    ExprBuilder b(builder);
    Size depth = op.getDepth(), columns = sizesOf(op).back();
    Expr weights = b(op.getRhs());
    if (!op.getTransposeRhs())
      weights = weights.transpose({1, 0});
    Value pixel = b.create<ConvOp>(
        op.getType().getElementType(), b(op.getLhs()).reshape({1, depth, 1, 1}),
        weights.reshape({columns, depth, 1, 1}), op.getBias(), nullptr, nullptr,
        nullptr, nullptr);
    auto conv = pixel.getDefiningOp<ConvOp>();
    conv->setDiscardableAttrs(op->getDiscardableAttrDictionary());
    if (Rows others = source.legalRows(conv);
        !others.empty() && computeAlike(others[0], rows[0])) {
      Operation *last = takeActivation(op, pixel, builder);
      last->replaceAllUsesWith(ValueRange{b(pixel).reshape(sizesOf(op))});
      if (last != op)
        last->erase();
      op.erase();
      made.insert(conv);
      continue;
    }
    while (op->getPrevNode() != before)
      op->getPrevNode()->erase();
  }
  return !made.empty();
}
