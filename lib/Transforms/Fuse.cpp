#include "Analysis/Fusion/GeneratedPlan.h"
#include "Analysis/KernelGraph.h"
#include "Analysis/Stages.h"
#include "Dialect/IR/KernelSource.h"
#include "Dialect/IR/Tuning.h"
#include "Reorder.h"
#include "tbe/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Remarks.h"

namespace tbe {
#define GEN_PASS_DEF_FUSEGENERATEDPASS
#define GEN_PASS_DEF_FUSEL1PASS
#define GEN_PASS_DEF_FUSEPASS
#include "tbe/Transforms/Passes.h.inc"
} // namespace tbe

using namespace mlir;
using namespace tbe;

/// Takes the members of `group` out of it.
static void dissolve(FusedOp group) {
  Operation *yield = group.getBody()->getTerminator();
  group.replaceAllUsesWith(yield->getOperands());
  yield->erase();
  group->getBlock()->getOperations().splice(group->getIterator(),
                                            group.getBody()->getOperations());
  group.erase();
}

/// Gives `operand` its own copy of the views between it and another member.
static void cloneViews(OpBuilder &builder, OpOperand &operand) {
  SmallVector<Operation *> views;
  Value source = viewSource(operand.get());
  for (Value value = operand.get(); value != source;
       value = views.back()->getOperand(0))
    views.push_back(value.getDefiningOp());
  for (Operation *view : llvm::reverse(views)) {
    Operation *copy = builder.clone(*view);
    copy->setOperand(0, std::exchange(source, copy->getResult(0)));
  }
  operand.set(source);
  for (Operation *view : views)
    if (view->use_empty())
      view->erase();
}

/// Leaves the function to be put in order again.
static void fuse(const FusionGroup &group) {
  for (Operation *member : group.members)
    if (auto inner = dyn_cast<FusedOp>(member->getParentOp()))
      dissolve(inner);
  OpBuilder builder(group.members.back());
  auto body = std::make_unique<Block>();
  for (Operation *member : group.members) {
    builder.setInsertionPointToEnd(body.get());
    for (OpOperand &operand : member->getOpOperands())
      if (viewSource(operand.get()).getParentBlock() == body.get())
        cloneViews(builder, operand);
    if (member == group.members.back())
      builder.setInsertionPointAfter(member);
    member->moveBefore(body.get(), body->end());
  }

  auto isOutside = [inside = body.get()](OpOperand &use) {
    return use.getOwner()->getBlock() != inside;
  };
  SmallVector<Value> results;
  for (Operation *member : group.members)
    for (Value result : member->getResults())
      if (result.use_empty() || llvm::any_of(result.getUses(), isOutside))
        results.push_back(result);
  Location loc = builder.getFusedLoc(llvm::map_to_vector(
      group.members, [](Operation *member) { return member->getLoc(); }));
  auto fused = FusedOp::create(
      builder, loc, ValueRange(results).getTypes(),
      builder.getStringAttr(group.rule),
      group.l1 ? builder.getAttr<L1FusionAttr>(*group.l1) : nullptr,
      group.rows ? builder.getI64IntegerAttr(*group.rows) : nullptr);
  for (auto [inner, outer] : llvm::zip_equal(results, fused.getResults()))
    inner.replaceUsesWithIf(outer, isOutside);
  builder.setInsertionPointToEnd(body.get());
  fused.getMembers().push_back(body.release());
  YieldOp::create(builder, loc, results);
}

static remark::detail::InFlightRemark notFused(Location loc) {
  return remark::missed(
      loc, remark::RemarkOpts::name("NotFused").category("tbe-fusion"));
}

/// An engine tells of its filter only by the remarks that it starts.
static bool printsRefusals(func::FuncOp function) {
  remark::detail::InFlightRemark probe = notFused(function.getLoc());
  bool passes = static_cast<bool>(probe);
  // Its destructor would send it.
  probe = {};
  return passes;
}

static void explain(const FusionPlan &plan) {
  for (const Refusal &refusal : plan.refusals)
    notFused(refusal.consumer)
        << remark::metric("Producer", sourceName(refusal.producer))
        << remark::metric("Consumer", sourceName(refusal.consumer))
        << remark::metric("Rule", stringifyBreach(refusal.rule))
        << remark::reason("{0}", refusal.reason);
}

static LogicalResult apply(func::FuncOp function, const FusionPlan &plan) {
  if (printsRefusals(function))
    explain(plan);
  for (const FusionGroup &group : plan.groups)
    fuse(group);
  FailureOr<LaunchOrder> order = dependenceOrder(function.front());
  if (succeeded(order))
    reorder(function.front(), *order);
  return order;
}

/// `refusals` without the pairs that `plan` has joined or has its own reason
/// for.
static void replaceRefusals(std::vector<Refusal> &refusals,
                            const FusionPlan &plan) {
  DenseSet<std::pair<Location, Location>> settled;
  for (const FusionGroup &group : plan.groups)
    if (group.l1 == L1Fusion::Depth)
      for (auto [producer, consumer] :
           llvm::zip(group.members, llvm::drop_begin(group.members)))
        settled.insert({producer->getLoc(), consumer->getLoc()});
  for (const Refusal &refusal : plan.refusals)
    settled.insert({refusal.producer, refusal.consumer});
  llvm::erase_if(refusals, [&](const Refusal &refusal) {
    return settled.contains({refusal.producer, refusal.consumer});
  });
  llvm::append_range(refusals, plan.refusals);
}

/// Takes out of `refusals` the pairs that `plan` joins, and adds its reason to
/// the others.
static void amendRefusals(std::vector<Refusal> &refusals,
                          const FusionPlan &plan) {
  DenseSet<std::pair<Location, Location>> joined;
  for (const FusionGroup &group : plan.groups)
    for (Operation *consumer : group.members)
      for (Value operand : consumer->getOperands())
        if (Operation *producer = producerOf(operand);
            llvm::is_contained(group.members, producer))
          joined.insert({producer->getLoc(), consumer->getLoc()});
  llvm::MapVector<std::pair<Location, Location>, const Refusal *> ours;
  for (const Refusal &refusal : plan.refusals)
    ours[{refusal.producer, refusal.consumer}] = &refusal;
  llvm::erase_if(refusals, [&](const Refusal &refusal) {
    std::pair key(refusal.producer, refusal.consumer);
    return joined.contains(key) && !ours.contains(key);
  });
  for (Refusal &refusal : refusals)
    if (auto *own = ours.find({refusal.producer, refusal.consumer});
        own != ours.end() && own->second)
      refusal.reason += "; as a generated kernel, " +
                        std::exchange(own->second, nullptr)->reason;
  for (const Refusal *refusal : llvm::make_second_range(ours))
    if (refusal)
      refusals.push_back(*refusal);
}

/// CANN builds no binary for them.
static void dissolveDynamicGroups(func::FuncOp function) {
  for (FusedOp group : llvm::make_early_inc_range(function.getOps<FusedOp>()))
    if (!isGenerated(group) && !llvm::all_of(kernelsOf(group), hasStaticShapes))
      dissolve(group);
}

/// Emits an error unless every operator of `function` has its kernel.
static FailureOr<Target> targetOfPlanned(func::FuncOp function) {
  FailureOr<Target> target = lookupTarget(function);
  if (failed(target) || failed(verifyPlannedGraph(function)))
    return failure();
  return target;
}

namespace {
struct FusePass : tbe::impl::FusePassBase<FusePass> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (!isGraph(function))
      return;
    FailureOr<Target> target = targetOfPlanned(function);
    if (failed(target))
      return signalPassFailure();
    FailureOr<FusionPlan> plan =
        planFusion(function.front(), *target,
                   /*explain=*/log || printsRefusals(function));
    if (failed(plan) || failed(apply(function, *plan)))
      return signalPassFailure();
    if (Decisions *decisions = DecisionLog::of(log, function))
      decisions->refusals = std::move(plan->refusals);
  }

  DecisionLog *log = nullptr;
};

struct FuseL1Pass : tbe::impl::FuseL1PassBase<FuseL1Pass> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (!isGraph(function))
      return;
    FailureOr<Target> target = targetOfPlanned(function);
    if (failed(target))
      return signalPassFailure();
    if (!target->chip().hasL1Fusion()) {
      emitWarning(function.getLoc())
          << target->chip().name
          << " has no L1 fusion, so none is planned; Ascend310P and Ascend910A "
             "have it";
      return;
    }
    FailureOr<FusionPlan> plan = planL1Fusion(function.front(), *target);
    if (failed(plan) || failed(apply(function, *plan)))
      return signalPassFailure();
    if (Decisions *decisions = DecisionLog::of(log, function))
      replaceRefusals(decisions->refusals, *plan);
  }

  DecisionLog *log = nullptr;
};

struct FuseGeneratedPass : tbe::impl::FuseGeneratedPassBase<FuseGeneratedPass> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (!isGraph(function))
      return;
    FailureOr<Target> target = targetOfPlanned(function);
    if (failed(target))
      return signalPassFailure();
    if (!target->backend().empty() || isSwitchedOff(function, kGeneratedRule) ||
        isSwitchedOff(function, "AutomaticUbFusion"))
      return markAllAnalysesPreserved();
    dissolveDynamicGroups(function);
    FailureOr<FusionPlan> plan =
        planGeneratedKernels(function.front(), *target);
    if (failed(plan))
      return signalPassFailure();
    if (Decisions *decisions = DecisionLog::of(log, function))
      amendRefusals(decisions->refusals, *plan);
    if (failed(apply(function, *plan)))
      signalPassFailure();
  }

  DecisionLog *log = nullptr;
};
} // namespace

std::unique_ptr<Pass> tbe::createFusePass(DecisionLog *log) {
  auto pass = std::make_unique<FusePass>();
  pass->log = log;
  return pass;
}

std::unique_ptr<Pass> tbe::createFuseL1Pass(DecisionLog *log) {
  auto pass = std::make_unique<FuseL1Pass>();
  pass->log = log;
  return pass;
}

std::unique_ptr<Pass> tbe::createFuseGeneratedPass(DecisionLog *log) {
  auto pass = std::make_unique<FuseGeneratedPass>();
  pass->log = log;
  return pass;
}
