// Scores finished IR. It shares nothing with the solver, and so checks it.

#include "Joins.h"
#include "tbe/Analysis/FormatPlan.h"

using namespace mlir;
using namespace tbe;

int64_t tbe::scoreFormats(Block &block, const Target &target) {
  Joins joins(block, target);
  DenseMap<Operation *, Role> roles;
  int64_t cost = 0;
  for (Operation &op : block) {
    Row row = chosenRow(&op, target);
    if (row.engine == Engine::View) {
      // A TransData that moves nothing parts no vector kernels.
      if (isa<TransDataOp>(op) &&
          roles.lookup(op.getOperand(0).getDefiningOp()) == Role::Vector)
        roles[&op] = Role::Vector;
      continue;
    }
    cost += target.times().costOf(workOf(row, &op, target.chip()));
    roles[&op] = joins.roleOf(&op, row);
    if (roles[&op] != Role::Vector)
      continue;
    int64_t variables = llvm::count_if(op.getOperands(),
                                       [](Value x) { return !isConstant(x); });
    for (Value operand : op.getOperands())
      if (Operation *maker = operand.getDefiningOp();
          Joins::joins(roles.lookup(maker), row, joins.isEpilogue(maker, &op)))
        cost -=
            target.times().savingOfJoining(storageBytes(operand), variables);
  }
  return cost;
}
