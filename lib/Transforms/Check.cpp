// The passes that judge a plan, and change nothing.

#include "tbe/Analysis/FusionChecker.h"

#include "Analysis/Stages.h"
#include "tbe/Analysis/MemoryPlan.h"
#include "tbe/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/MapVector.h"

namespace tbe {
#define GEN_PASS_DEF_CHECKFUSIONPASS
#define GEN_PASS_DEF_CHECKMEMORYPASS
#include "tbe/Transforms/Passes.h.inc"
} // namespace tbe

using namespace mlir;
using namespace tbe;

static SmallVector<Violation>
checkGroups(func::FuncOp function, FusionChecker &checker, const Chip &chip) {
  SmallVector<Violation> violations;
  llvm::MapVector<Attribute, SmallVector<Operation *>> scopes;
  for (Operation &op : function.getOps()) {
    if (auto launch = dyn_cast<LaunchOp>(op))
      violations.append(checkSlices(launch, chip));
    else if (Attribute scope = op.getDiscardableAttr(TbeDialect::kScopeAttr))
      scopes[scope].push_back(&op);
    else if (auto group = dyn_cast<FusedOp>(op))
      violations.append(checker.check(group));
  }
  for (auto &[scope, members] : scopes) {
    violations.append(checker.check(members).violations);
    checker.commit(members);
  }
  return violations;
}

namespace {
struct CheckFusionPass : tbe::impl::CheckFusionPassBase<CheckFusionPass> {
  void runOnOperation() override {
    markAllAnalysesPreserved();
    if (getOperation().isExternal())
      return;
    FailureOr<Target> target = lookupTarget(getOperation());
    if (failed(target))
      return signalPassFailure();
    FailureOr<FusionChecker> checker =
        FusionChecker::create(getOperation().front(), *target);
    if (failed(checker))
      return signalPassFailure();
    for (const Violation &violation :
         checkGroups(getOperation(), *checker, target->chip())) {
      emitError(violation.op->getLoc())
          << "fusion rule '" << stringifyBreach(violation.rule)
          << "': " << violation.reason;
      signalPassFailure();
    }
  }
};

struct CheckMemoryPass : tbe::impl::CheckMemoryPassBase<CheckMemoryPass> {
  void runOnOperation() override {
    markAllAnalysesPreserved();
    if (isGraph(getOperation()) &&
        failed(verifyMemoryPlan(getOperation().front())))
      signalPassFailure();
  }
};
} // namespace
