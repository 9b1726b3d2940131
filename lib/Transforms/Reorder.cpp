#include "Reorder.h"

#include "tbe/Dialect/IR/TbeOps.h"

using namespace mlir;
using namespace tbe;

void tbe::reorder(Block &block, const LaunchOrder &order) {
  DenseMap<Operation *, SmallVector<Operation *, 1>> viewsOf;
  for (KernelOpInterface op : block.getOps<KernelOpInterface>())
    if (op.isView())
      viewsOf[op->getOperand(0).getDefiningOp()].push_back(op);
  Operation *exit = block.getTerminator();
  for (Operation *launch : order) {
    SmallVector<Operation *> moved = {launch};
    for (size_t i = 0; i < moved.size(); ++i) {
      moved[i]->moveBefore(exit);
      moved.append(viewsOf.lookup(moved[i]));
    }
  }
}
