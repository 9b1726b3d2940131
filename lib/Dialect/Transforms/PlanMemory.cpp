#include "Analysis/Stages.h"
#include "Reorder.h"
#include "tbe/Analysis/MemoryPlan.h"
#include "tbe/Dialect/Transforms/Passes.h"

namespace tbe {
#define GEN_PASS_DEF_PLANMEMORYPASS
#include "tbe/Dialect/Transforms/Passes.h.inc"
} // namespace tbe

using namespace mlir;
using namespace tbe;

static void copyResults(func::FuncOp function) {
  OpBuilder builder(function.front().getTerminator());
  auto kernel = builder.getAttr<KernelAttr>(
      Engine::AiCore, builder.getStringAttr("TensorMove"));
  for (OpOperand *result : findResultsToCopy(function)) {
    Value value = result->get();
    Location loc = NameLoc::get(
        builder.getStringAttr(outputName(function, result->getOperandNumber())),
        result->getOwner()->getLoc());
    result->set(ElementwiseOp::create(builder, loc, value.getType(),
                                      ElementwiseKind::Identity, value, nullptr,
                                      kernel));
  }
}

namespace {
struct PlanMemoryPass : tbe::impl::PlanMemoryPassBase<PlanMemoryPass> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (!isGraph(function))
      return;
    if (failed(verifyPlannedGraph(function)))
      return signalPassFailure();
    copyResults(function);
    FailureOr<MemoryPlan> plan = planMemory(function);
    if (failed(plan))
      return signalPassFailure();
    reorder(function, plan->order);
    auto name = StringAttr::get(&getContext(), TbeDialect::kSlotsAttr);
    function.walk([&](Operation *op) {
      if (op->getNumResults() == 0 || !plan->slots.contains(op->getResult(0)))
        return;
      auto slots =
          llvm::map_to_vector(op->getResults(), [&](Value result) -> Attribute {
            return plan->slots.at(result);
          });
      op->setDiscardableAttr(name, ArrayAttr::get(&getContext(), slots));
    });
    if (decisions)
      decisions->arenaLowerBound = plan->lowerBound;
  }

  Decisions *decisions = nullptr;
};
} // namespace

std::unique_ptr<Pass> tbe::createPlanMemoryPass(Decisions *decisions) {
  auto pass = std::make_unique<PlanMemoryPass>();
  pass->decisions = decisions;
  return pass;
}
