#include "Analysis/Stages.h"
#include "tbe/Transforms/InputShapes.h"
#include "tbe/Transforms/Passes.h"

namespace tbe {
#define GEN_PASS_DEF_INFERSHAPESPASS
#include "tbe/Transforms/Passes.h.inc"
} // namespace tbe

using namespace mlir;
using namespace tbe;

/// Says whether any type changed.
static FailureOr<bool> inferShapes(func::FuncOp function,
                                   StringRef inputShape) {
  if (!function.getBody().hasOneBlock())
    return emitError(function.getLoc(), "control flow is not supported");
  FunctionType declared = function.getFunctionType();
  FailureOr<InputShapes> shapes =
      InputShapes::parse(inputShape, function.getLoc());
  if (failed(shapes) || failed(shapes->apply(function)))
    return failure();
  bool changed = !inputShape.empty();
  for (ShapeRuleOpInterface op : function.getOps<ShapeRuleOpInterface>()) {
    SmallVector<Type, 2> before(op->getResultTypes());
    if (failed(refineResultTypes(op)))
      return failure();
    changed |= !llvm::equal(before, op->getResultTypes());
  }
  retypeFunction(function);
  return changed || function.getFunctionType() != declared;
}

namespace {
struct InferShapesPass : tbe::impl::InferShapesPassBase<InferShapesPass> {
  using Base::Base;

  void runOnOperation() override {
    if (!isGraph(getOperation()))
      return;
    FailureOr<bool> changed = inferShapes(getOperation(), inputShape);
    if (failed(changed))
      signalPassFailure();
    else if (!*changed)
      markAllAnalysesPreserved();
  }
};
} // namespace
