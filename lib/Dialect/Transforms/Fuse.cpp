#include "tbe/Analysis/Stages.h"
#include "tbe/Dialect/Transforms/Passes.h"

#include "mlir/IR/Remarks.h"

namespace tbe {
#define GEN_PASS_DEF_FUSEPASS
#include "tbe/Dialect/Transforms/Passes.h.inc"
} // namespace tbe

using namespace mlir;
using namespace tbe;

/// The group takes the place of its last member, which all its inputs precede.
static void fuse(const FusionGroup &group) {
  Operation *last = group.members.back();
  OpBuilder builder(last);
  Location loc = builder.getFusedLoc(llvm::map_to_vector(
      group.members, [](Operation *member) { return member->getLoc(); }));
  auto fused = FusedOp::create(builder, loc, last->getResultTypes(),
                               builder.getStringAttr(group.rule));
  last->replaceAllUsesWith(fused);
  Block *body = builder.createBlock(&fused.getMembers());
  for (Operation *member : group.members)
    member->moveBefore(body, body->end());
  YieldOp::create(builder, loc, last->getResults());
}

namespace {
struct FusePass : tbe::impl::FusePassBase<FusePass> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (!isGraph(function))
      return;
    FailureOr<Target> target = lookupTarget(function);
    if (failed(target) || failed(verifyPlannedGraph(function)))
      return signalPassFailure();
    FusionPlan plan = planFusion(function, *target);
    for (const Refusal &refusal : plan.refusals)
      remark::missed(
          refusal.consumer,
          remark::RemarkOpts::name("NotFused").category("tbe-fusion"))
          << remark::metric("Producer", sourceName(refusal.producer))
          << remark::metric("Rule", refusal.rule)
          << remark::reason("{0}", refusal.reason);
    for (const FusionGroup &group : plan.groups)
      fuse(group);
    if (decisions)
      decisions->refusals = std::move(plan.refusals);
  }

  Decisions *decisions = nullptr;
};
} // namespace

std::unique_ptr<Pass> tbe::createFusePass(Decisions *decisions) {
  auto pass = std::make_unique<FusePass>();
  pass->decisions = decisions;
  return pass;
}
