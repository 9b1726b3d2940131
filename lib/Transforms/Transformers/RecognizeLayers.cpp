#include "Analysis/Stages.h"
#include "Analysis/States.h"
#include "Dialect/IR/KeptConditions.h"
#include "Patterns.h"
#include "Transforms/Constants.h"
#include "tbe/Transforms/Passes.h"

#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace tbe {
#define GEN_PASS_DEF_RECOGNIZELAYERSPASS
#include "tbe/Transforms/Passes.h.inc"
} // namespace tbe

using namespace mlir;
using namespace tbe;

bool LayerRewriter::attempt(
    Location loc, ArrayRef<Value> replaced,
    function_ref<SmallVector<Value>(ExprBuilder &)> build) {
  Operation *anchor = replaced.front().getDefiningOp(),
            *before = anchor->getPrevNode();
  ImplicitLocOpBuilder builder(loc, anchor);
  ExprBuilder steps(builder);
  SmallVector<Value> values = build(steps);
  KernelOpInterface layer;
  for (Operation *op = anchor->getPrevNode(); op != before && !layer;
       op = op->getPrevNode())
    if (auto kernel = dyn_cast<KernelOpInterface>(op);
        kernel && kernel.isComposite() && !isa<DequantMatMulOp>(op))
      layer = kernel;
  bool fits =
      !steps.hasFailed() && llvm::equal(ValueRange(values).getTypes(),
                                        ValueRange(replaced).getTypes());
  if (fits && (!layer || runs(layer))) {
    for (auto [old, value] : llvm::zip_equal(replaced, values))
      Value(old).replaceAllUsesWith(value);
    noteChange();
    return true;
  }
  if (fits)
    runs.explain(layer);
  while (anchor->getPrevNode() != before)
    anchor->getPrevNode()->erase();
  return false;
}

LogicalResult LayerRewriter::tidy() {
  if (!std::exchange(isUntidy, false))
    return success();
  Block &block = function.front();
  sortTopologically(&block, block.without_terminator());
  eraseKeepingConditions(function);
  RewritePatternSet patterns(function.getContext());
  TransposeOp::getCanonicalizationPatterns(patterns, function.getContext());
  if (failed(
          applyPatternsGreedily(function, std::move(patterns),
                                GreedyRewriteConfig()
                                    .setUseTopDownTraversal()
                                    .setRegionSimplificationLevel(
                                        GreedySimplifyRegionLevel::Disabled))))
    return failure();
  return foldConstants(block);
}

namespace {
struct RecognizeLayersPass
    : tbe::impl::RecognizeLayersPassBase<RecognizeLayersPass> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (!isGraph(function))
      return;
    FailureOr<Target> target = lookupTarget(function);
    if (failed(target))
      return signalPassFailure();
    if (!target->allows(kAclnnBackend))
      return markAllAnalysesPreserved();
    Runnable runs(*target, narrows);
    LayerRewriter rewriter(function, runs);
    // Between products that work on tiles, each of these layers would need its
    // own conversions. For one token, they are as cheap as can be.
    SmallVector<void (*)(LayerRewriter &)> rewrites;
    if (target->chip().cubeReadsRowMajor() || hasState(function) ||
        !target->allows(kGeBackend))
      rewrites = {formUpdates,  formRotaries,  formAttention, formGates,
                  formAddNorms, mergeProducts, mergeRotaries};
    rewrites.push_back(absorbTransposes);
    for (auto *rewrite : rewrites) {
      rewrite(rewriter);
      if (failed(rewriter.tidy()))
        return signalPassFailure();
    }
    if (!rewriter.changedAnything)
      markAllAnalysesPreserved();
  }
};
} // namespace
