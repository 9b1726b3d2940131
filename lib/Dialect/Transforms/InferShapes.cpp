#include "tbe/Analysis/Stages.h"
#include "tbe/Dialect/Transforms/InputShapes.h"
#include "tbe/Dialect/Transforms/Passes.h"

namespace tbe {
#define GEN_PASS_DEF_INFERSHAPESPASS
#include "tbe/Dialect/Transforms/Passes.h.inc"
} // namespace tbe

using namespace mlir;
using namespace tbe;

static LogicalResult inferShapes(func::FuncOp function, StringRef inputShape) {
  if (!function.getBody().hasOneBlock())
    return emitError(function.getLoc(), "control flow is not supported");
  FailureOr<InputShapes> shapes =
      InputShapes::parse(inputShape, function.getLoc());
  if (failed(shapes) || failed(shapes->apply(function)))
    return failure();
  for (ShapeRuleOpInterface op : function.getOps<ShapeRuleOpInterface>())
    if (failed(refineResultTypes(op)))
      return failure();
  function.setType(
      FunctionType::get(function.getContext(), function.getArgumentTypes(),
                        function.front().back().getOperandTypes()));
  return success();
}

namespace {
struct InferShapesPass : tbe::impl::InferShapesPassBase<InferShapesPass> {
  using Base::Base;

  void runOnOperation() override {
    if (isGraph(getOperation()) &&
        failed(inferShapes(getOperation(), inputShape)))
      signalPassFailure();
  }
};
} // namespace
