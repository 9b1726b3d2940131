#include "Audit.h"

#include "tbe/Analysis/FusionChecker.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace tbe;

FailureOr<Report::Audit> tbe::auditGePlan(func::FuncOp function,
                                          const GePlan &plan) {
  // Someone may have edited the graph since it was imported.
  auto isTensor = llvm::IsaPred<TensorType>;
  if (!function.getBody().hasOneBlock() ||
      !llvm::all_of(function.getArgumentTypes(), isTensor) ||
      !llvm::all_of(function.getResultTypes(), isTensor))
    return emitError(
        function.getLoc(),
        "a graph with a ge.plan is one block, from tensors to tensors");
  FailureOr<Target> target = lookupTarget(function);
  if (failed(target))
    return failure();
  FailureOr<FusionChecker> checker =
      FusionChecker::create(function.front(), *target);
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
          << "GE's group breaks fusion rule '"
          << stringifyBreach(violation.rule) << "': " << violation.reason;
      audit.findings.push_back({sourceName(violation.op->getLoc()),
                                stringifyBreach(violation.rule).str(),
                                violation.reason});
    }
    checker->commit(members);
  }
  return audit;
}
