// Constants, and the ops that hold other ops.

#include "tbe/Dialect/IR/TbeOps.h"

using namespace mlir;
using namespace tbe;

static LogicalResult verifyBlock(Operation *op, Region &region,
                                 size_t arguments, size_t values) {
  Block &block = region.front();
  auto next = dyn_cast_or_null<NextOp>(block.empty() ? nullptr : &block.back());
  if (block.getNumArguments() != arguments || !next ||
      next.getNumOperands() != values)
    return op->emitOpError("needs a block of ")
           << arguments << " argument(s) that ends in a tbe.next of " << values
           << " value(s)";
  return success();
}

LogicalResult IfOp::verifyRegions() {
  return failure(failed(verifyBlock(*this, getThenArm(), 0, getNumResults())) ||
                 failed(verifyBlock(*this, getElseArm(), 0, getNumResults())));
}

LogicalResult LoopOp::verifyRegions() {
  if (getInits().size() != getNumResults())
    return emitOpError("needs a result for each carried value");
  return verifyBlock(*this, getStep(), 1 + getNumResults(),
                     1 + getNumResults());
}

bool tbe::isConstant(Value value) {
  return isa_and_present<ConstantOp, DeferredOp>(value.getDefiningOp());
}

SmallVector<OpOperand *> tbe::outsideOperands(Operation *op) {
  auto group = dyn_cast<FusedOp>(op);
  if (!group)
    return llvm::to_vector(llvm::make_pointer_range(op->getOpOperands()));
  SmallVector<OpOperand *> operands;
  for (Operation &member : *group.getBody())
    for (OpOperand &operand : member.getOpOperands())
      if (operand.get().getParentBlock() != group.getBody())
        operands.push_back(&operand);
  return operands;
}

SmallVector<KernelOpInterface> tbe::kernelsOf(Operation *op) {
  SmallVector<KernelOpInterface> kernels;
  auto add = [&](Operation &candidate) {
    if (auto kernel = dyn_cast<KernelOpInterface>(candidate);
        kernel && !kernel.isView())
      kernels.push_back(kernel);
  };
  if (auto group = dyn_cast<FusedOp>(op))
    llvm::for_each(*group.getBody(), add);
  else
    add(*op);
  return kernels;
}

OpFoldResult ConstantOp::fold(FoldAdaptor) { return getValue(); }

LogicalResult ConstantOp::verify() {
  if (!isa<DenseIntOrFPElementsAttr, DenseResourceElementsAttr>(getValue()))
    return emitOpError("needs a dense or dense_resource value");
  if (failed(verifyTensorType(getType(), [&] { return emitOpError(); })))
    return failure();
  if (!getType().hasStaticShape() || blockingOf(getResult()))
    return emitOpError("must be row-major and of static shape; pack it with "
                       "tbe.trans_data");
  return success();
}

LogicalResult YieldOp::verify() {
  TypeRange expected = (*this)->getParentOp()->getResultTypes();
  if (!llvm::equal(getOperandTypes(), expected))
    return emitOpError("must yield ") << expected;
  return success();
}

/// Checks that `block` takes nothing, and ends in a yield.
static LogicalResult verifyYields(Operation *op, Block &block) {
  if (block.getNumArguments() != 0 || block.empty() ||
      !isa<YieldOp>(block.back()))
    return op->emitOpError(
        "needs a block without arguments that ends in tbe.yield");
  return success();
}

LogicalResult DeferredOp::verifyRegions() {
  if (failed(verifyYields(*this, *getBody())))
    return failure();
  for (Operation &step : getBody()->without_terminator())
    if (auto kernel = dyn_cast<KernelOpInterface>(step);
        !(kernel ? kernel.hasHostKernel() : isa<ConstantOp>(step)) ||
        step.getNumResults() != 1 || !hasStaticShapes(&step))
      return step.emitOpError("cannot be evaluated in a tbe.deferred");
  return success();
}

LogicalResult FusedOp::verifyRegions() {
  if (failed(verifyYields(*this, *getBody())))
    return failure();
  if (getRows().has_value() != (getL1() == L1Fusion::Depth))
    return emitOpError("has `rows` exactly if it has `l1 <depth>`");
  // A fused kernel's arguments are in the order of its members.
  ValueRange yielded = getBody()->back().getOperands();
  for (Operation &member : getBody()->without_terminator()) {
    auto kernel = dyn_cast<KernelOpInterface>(member);
    if (!kernel)
      return member.emitOpError("cannot be a member of a tbe.fused");
    for (Value result : member.getResults()) {
      if (!kernel.isView() && !yielded.empty() && yielded.front() == result)
        yielded = yielded.drop_front();
      else if (result.use_empty())
        return member.emitOpError(
            "has a result that the group neither reads nor yields");
    }
  }
  if (!yielded.empty() || getResults().empty())
    return emitOpError("must yield results of its members that are not views, "
                       "once each and in order");
  return success();
}

LogicalResult WeightsOp::verifyRegions() {
  if (getBody()->getNumArguments() != 0)
    return emitOpError("needs a block without arguments");
  uint64_t end = 0;
  for (Operation &op : *getBody()) {
    if (isa<ConstantOp, DeferredOp>(op))
      continue;
    auto weight = dyn_cast<WeightOp>(op);
    if (!weight)
      return op.emitOpError("cannot be in a tbe.weights, which holds only "
                            "constants and their places");
    if (weight.getOffset() < end)
      return weight.emitOpError("starts at ")
             << weight.getOffset() << ", before the previous weight ends at "
             << end;
    end = weight.getOffset() + storageBytes(weight.getValue());
  }
  return success();
}

LogicalResult WeightOp::verify() {
  if (!isConstant(getValue()))
    return emitOpError("needs a tbe.constant or a tbe.deferred");
  auto capacity =
      static_cast<int64_t>(cast<WeightsOp>((*this)->getParentOp()).getBytes());
  int64_t bytes = storageBytes(getValue());
  if (std::cmp_greater(getOffset(), capacity - bytes))
    return emitOpError("places ") << bytes << " bytes at " << getOffset()
                                  << ", past the end of " << capacity;
  return success();
}
