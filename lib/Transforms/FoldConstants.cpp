#include "Analysis/Stages.h"
#include "Constants.h"
#include "Dialect/IR/Limits.h"
#include "tbe/Transforms/Passes.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/SetVector.h"

namespace tbe {
#define GEN_PASS_DEF_FOLDCONSTANTSPASS
#include "tbe/Transforms/Passes.h.inc"
} // namespace tbe

using namespace mlir;
using namespace tbe;

/// Copies `root` and all that it depends on into one tbe.deferred.
static DeferredOp defer(Operation *root,
                        const DenseMap<Operation *, size_t> &position) {
  llvm::SmallSetVector<Operation *, 8> found;
  found.insert(root);
  for (size_t i = 0; i < found.size(); ++i)
    for (Value operand : found[i]->getOperands())
      found.insert(operand.getDefiningOp());
  SmallVector<Operation *> slice(found.begin(), found.end());
  llvm::sort(slice, [&](Operation *a, Operation *b) {
    return position.at(a) < position.at(b);
  });

  OpBuilder builder(root);
  auto deferred =
      DeferredOp::create(builder, root->getLoc(), root->getResult(0).getType());
  builder.createBlock(&deferred.getSteps());
  IRMapping copies;
  for (Operation *op : slice) {
    auto inner = dyn_cast<DeferredOp>(op);
    if (!inner) {
      builder.clone(*op, copies);
      continue;
    }
    for (Operation &step : inner.getBody()->without_terminator())
      builder.clone(step, copies);
    copies.map(inner.getResult(),
               copies.lookup(inner.getBody()->back().getOperand(0)));
  }
  YieldOp::create(builder, root->getLoc(), copies.lookup(root->getResult(0)));
  return deferred;
}

FailureOr<bool> tbe::foldConstants(Block &block) {
  // Every change ends by erasing an op.
  bool changed = false;
  auto erase = [&](Operation &op) {
    op.erase();
    changed = true;
  };
  for (Operation &op : llvm::make_early_inc_range(block))
    if (Value folded = foldShapeArithmetic(&op)) {
      op.getResult(0).replaceAllUsesWith(folded);
      erase(op);
    }
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
    if (op.use_empty() && op.getNumResults() == 1 && readSizes(op.getResult(0)))
      erase(op);

  // The ops whose result is known at compile time, in order.
  SmallVector<Operation *> known;
  DenseMap<Operation *, size_t> position;
  auto isKnown = [&](Value value) {
    return position.contains(value.getDefiningOp());
  };
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (!llvm::all_of(op.getOperands(), isKnown))
      continue;
    auto kernel = dyn_cast<KernelOpInterface>(op);
    if (!isa<ConstantOp, DeferredOp>(op) &&
        (!kernel || kernel.getKernelAttr() || !kernel.hasHostKernel() ||
         !hasStaticShapes(&op) || op.getNumResults() != 1))
      continue;
    FailureOr<DenseElementsAttr> value = evaluateIfSmall(&op);
    if (failed(value))
      return failure();
    Operation *result = &op;
    if (*value) {
      OpBuilder builder(&op);
      result = ConstantOp::create(builder, op.getLoc(), *value);
      op.replaceAllUsesWith(result);
      erase(op);
    }
    position[result] = known.size();
    known.push_back(result);
  }

  auto atRunTime = [&](OpOperand &use) {
    return !position.contains(use.getOwner());
  };
  // Each link of a chain that is read at run time copies all those before it.
  size_t copied = 0;
  for (Operation *op : known) {
    Value result = op->getResult(0);
    if (isConstant(result) || llvm::none_of(result.getUses(), atRunTime))
      continue;
    DeferredOp deferred = defer(op, position);
    result.replaceUsesWithIf(deferred, atRunTime);
    copied += deferred.getBody()->getOperations().size();
    if (copied > kMaxNodes)
      return emitError(
                 op->getLoc(),
                 "with this one, the constants to compute pass the limit of ")
             << kMaxNodes << " steps";
  }
  for (Operation *op : llvm::reverse(known))
    if (op->use_empty())
      erase(*op);
  return changed;
}

namespace {
struct FoldConstantsPass : tbe::impl::FoldConstantsPassBase<FoldConstantsPass> {
  void runOnOperation() override {
    if (!isGraph(getOperation()))
      return;
    FailureOr<bool> changed = foldConstants(getOperation().front());
    if (failed(changed))
      signalPassFailure();
    else if (!*changed)
      markAllAnalysesPreserved();
  }
};
} // namespace
