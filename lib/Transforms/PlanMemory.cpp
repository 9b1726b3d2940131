#include "Analysis/Stages.h"
#include "Analysis/States.h"
#include "Backend/Backends.h"
#include "Reorder.h"
#include "tbe/Analysis/MemoryPlan.h"
#include "tbe/Transforms/Passes.h"

#include "llvm/ADT/StringSet.h"

namespace tbe {
#define GEN_PASS_DEF_PLANMEMORYPASS
#include "tbe/Transforms/Passes.h.inc"
} // namespace tbe

using namespace mlir;
using namespace tbe;

/// Has `operand` read a copy, made by the back end that the function uses alone
/// if there is one.
static void copy(OpOperand &operand, Location loc, StringRef backend) {
  OpBuilder builder(operand.getOwner());
  Value value = operand.get();
  Row row{.type = backend == kAclnnBackend ? "aclnnInplaceCopy" : "TensorMove",
          .backend = backend};
  operand.set(ElementwiseOp::create(builder, loc, value.getType(),
                                    ElementwiseKind::Identity, value, nullptr,
                                    kernelOf(builder.getContext(), row)));
}

static StringRef backendForCopies(func::FuncOp function) {
  auto named = function->getParentOp()->getAttrOfType<TargetAttr>(
      TbeDialect::kTargetAttr);
  FailureOr<Target> target =
      named ? lookupTarget(function) : FailureOr<Target>(failure());
  if (succeeded(target) && !target->allows(kGeBackend))
    return kAclnnBackend;
  // aclnn cannot copy a blocked image.
  if (llvm::any_of(findResultsToCopy(function.front()),
                   [](OpOperand *result) { return blockingOf(result->get()); }))
    return kGeBackend;
  llvm::StringSet<> used;
  for (Operation &op : function.getOps())
    for (KernelOpInterface kernel : kernelsOf(&op))
      used.insert(kernel.getKernelAttr().getBackendName());
  return used.size() == 1 && used.contains(kAclnnBackend) ? kAclnnBackend
                                                          : kGeBackend;
}

static void addCopies(func::FuncOp function) {
  Block &block = function.front();
  SmallVector<OpOperand *> operands = findOperandsToCopy(block);
  if (operands.empty() && findResultsToCopy(block).empty())
    return;
  StringRef backend = backendForCopies(function);
  for (OpOperand *operand : operands)
    copy(*operand, operand->getOwner()->getLoc(), backend);
  for (OpOperand *result : findResultsToCopy(block)) {
    Location loc = NameLoc::get(
        StringAttr::get(function.getContext(),
                        outputName(function, result->getOperandNumber())),
        result->getOwner()->getLoc());
    // The state that it comes from may be replaced first.
    if (stateOf(*result) && stateOf(storageOf(result->get())))
      copy(*result, loc, backend);
    copy(*result, loc, backend);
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
    addCopies(function);
    FailureOr<MemoryPlan> plan = planMemory(function.front());
    if (failed(plan))
      return signalPassFailure();
    reorder(function.front(), plan->order);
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
    if (Decisions *decisions = DecisionLog::of(log, function))
      decisions->arenaLowerBound = plan->lowerBound;
  }

  DecisionLog *log = nullptr;
};
} // namespace

std::unique_ptr<Pass> tbe::createPlanMemoryPass(DecisionLog *log) {
  auto pass = std::make_unique<PlanMemoryPass>();
  pass->log = log;
  return pass;
}
