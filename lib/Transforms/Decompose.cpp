#include "Analysis/Stages.h"
#include "Constants.h"
#include "Dialect/IR/Expr.h"
#include "Dialect/IR/KeptConditions.h"
#include "EntryPoints/IndexArithmetic.h"
#include "Runnable.h"
#include "tbe/Transforms/Passes.h"

namespace tbe {
#define GEN_PASS_DEF_DECOMPOSEPASS
#include "tbe/Transforms/Passes.h.inc"
} // namespace tbe

using namespace mlir;
using namespace tbe;

static bool isOpen(KernelOpInterface op) {
  return !op.getKernelAttr() && hasKnownSizes(op) &&
         llvm::none_of(op->getOperandTypes(), layoutOf) &&
         llvm::none_of(op->getResultTypes(), layoutOf);
}

/// Says whether `op` has a simpler form.
static FailureOr<bool> replace(KernelOpInterface op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  ExprBuilder steps(builder);
  Decomposition results = op.decompose(steps);
  if (failed(results))
    return false;
  // A formula may come out in another form than the one that readers expect.
  for (auto [result, old] : llvm::zip_equal(*results, op->getResults()))
    result = steps(result).reshape(sizesOf(old));
  if (steps.hasFailed())
    return failure();
  op->replaceAllUsesWith(*results);
  return true;
}

/// One step for each op that needs one. Says whether any did.
static FailureOr<bool> decomposeOnce(Block &block, Runnable &runs,
                                     const Runnable &isPreferred) {
  bool changed = false;
  for (KernelOpInterface op :
       llvm::to_vector(block.getOps<KernelOpInterface>())) {
    if (!isOpen(op) || (op.isComposite() ? runs(op) : isPreferred(op)))
      continue;
    FailureOr<bool> replaced = replace(op);
    if (failed(replaced))
      return failure();
    if (!*replaced)
      continue;
    if (!op.isOnlyView())
      runs.explain(op);
    op->erase();
    changed = true;
  }
  return changed;
}

namespace {
struct DecomposePass : tbe::impl::DecomposePassBase<DecomposePass> {
  using Base::Base;

  LogicalResult decompose(func::FuncOp function) {
    FailureOr<Target> target = lookupTarget(function);
    if (failed(target) || failed(checkBackend(function, *target)))
      return failure();
    Runnable runs(*target, narrows),
        isPreferred(prefersCapture(function, *target)
                        ? target->only(kAclnnBackend)
                        : *target,
                    narrows);
    auto length =
        function->getAttrOfType<IntegerAttr>(TbeDialect::kCacheLengthAttr);
    // No chain of decompositions is longer.
    constexpr int kMostSteps = 8;
    for (int step = 0; step < kMostSteps; ++step) {
      FailureOr<bool> changed =
          decomposeOnce(function.front(), runs, isPreferred);
      if (failed(changed))
        return failure();
      if (!*changed) {
        if (step == 0 && !length)
          markAllAnalysesPreserved();
        break;
      }
      eraseKeepingConditions(function);
      if (failed(foldConstants(function.front())))
        return failure();
    }
    if (!length)
      return success();
    simplifyIndexArithmetic(function, *target, length.getInt());
    eraseKeepingConditions(function);
    return foldConstants(function.front());
  }

  void runOnOperation() override {
    if (isGraph(getOperation()) && failed(decompose(getOperation())))
      signalPassFailure();
  }
};
} // namespace
