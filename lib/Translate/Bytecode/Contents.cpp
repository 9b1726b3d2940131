// What MLIR's bytecode reader builds without verifying it.

#include "Structure.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Diagnostics.h"

using namespace mlir;
using namespace tbe;

LogicalResult tbe::bytecode::checkContents(Operation *root, Location loc) {
  auto damaged = [&] { return emitError(loc, "this bytecode is damaged: "); };
  auto verdict = [](LogicalResult result) {
    return succeeded(result) ? WalkResult::advance() : WalkResult::interrupt();
  };
  // Parts are visited first, so that a check can rely on them.
  AttrTypeWalker walker;
  walker.addWalk([&](RankedTensorType type) {
    return verdict(RankedTensorType::verify(
        damaged, type.getShape(), type.getElementType(), Attribute()));
  });
  walker.addWalk([&](DenseArrayAttr array) {
    return verdict(DenseArrayAttr::verify(damaged, array.getElementType(),
                                          array.getSize(), array.getRawData()));
  });
  auto visit = [&](Operation *op) {
    bool isDamaged = walker.walk(op->getAttrDictionary()).wasInterrupted();
    for (Type type : op->getResultTypes())
      isDamaged = isDamaged || walker.walk(type).wasInterrupted();
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (Type type : block.getArgumentTypes())
          isDamaged = isDamaged || walker.walk(type).wasInterrupted();
    return verdict(failure(isDamaged));
  };
  return failure(root->walk(visit).wasInterrupted());
}
