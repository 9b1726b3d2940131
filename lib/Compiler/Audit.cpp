#include "Audit.h"

#include "tbe/Analysis/FusionChecker.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace tbe;

FailureOr<Report::Audit> tbe::auditGePlan(func::FuncOp function,
                                          const GePlan &plan) {
  FailureOr<Target> target = lookupTarget(function);
  if (failed(target))
    return failure();
  FailureOr<FusionChecker> checker = FusionChecker::create(function, *target);
  if (failed(checker))
    return failure();
  llvm::MapVector<Attribute, SmallVector<Operation *>> scopes;
  for (Operation &op : function.getOps())
    if (Attribute scope = op.getDiscardableAttr(TbeDialect::kScopeAttr))
      scopes[scope].push_back(&op);

  Report::Audit audit{plan, std::ssize(scopes)};
  for (auto &[scope, members] : scopes) {
    for (const Violation &violation : checker->check(members).violations) {
      emitWarning(violation.op->getLoc())
          << "GE's group breaks fusion rule '" << violation.rule
          << "': " << violation.reason;
      audit.findings.push_back({sourceName(violation.op->getLoc()),
                                violation.rule.str(), violation.reason});
    }
    checker->commit(members);
  }
  return audit;
}
