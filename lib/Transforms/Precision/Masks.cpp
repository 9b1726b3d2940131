// A float16 model's infinities, on a chip whose float16 arithmetic has none.

#include "PrecisionPlan.h"

using namespace mlir;
using namespace tbe;

/// Whether `op` joins scores, on their way to an exponential, with a tensor
/// that is given to the model and so may hold infinities.
static bool appliesGivenMask(KernelOpInterface op, const Hazards &hazards) {
  return op.isElementwise() && op->getNumOperands() == 2 &&
         hazards[op->getResult(0)].feedsExponential &&
         llvm::none_of(op->getOperands(), isConstant) &&
         llvm::any_of(op->getOperands(), [&](Value operand) {
           return !hazards[operand].followsProduct;
         });
}

void tbe::shelterMasks(func::FuncOp function, const Hazards &hazards,
                       PrecisionPlan &plan) {
  // The values that are now float32, and may be beyond float16's range.
  DenseSet<Value> sheltered;
  for (KernelOpInterface op : function.getOps<KernelOpInterface>()) {
    Value result = op->getResult(0);
    Rounding rounding = hazards.roundingOf(op);
    if (op.getKernelAttr() || dataTypeOf(result) != DataType::Float16 ||
        rounding == Rounding::Multiplies)
      continue;
    bool readsHuge = llvm::any_of(op->getOperands(), [&](Value operand) {
      return isFloat(dataTypeOf(operand)) && hazards[operand].isHuge;
    });
    bool readsSheltered = llvm::any_of(op->getOperands(), [&](Value operand) {
      return sheltered.contains(operand);
    });
    if (isa<CastOp>(op)) {
      if (readsHuge && hazards[result].feedsExponential)
        plan[op] = {.form = Choice::Form::Clipped,
                    .reason = "it makes infinities of a mask"};
    } else if (readsSheltered || (readsHuge && rounding != Rounding::Moves) ||
               appliesGivenMask(op, hazards)) {
      plan[op] = {.precision = Precision::Float32,
                  .reason = "a mask would saturate"};
      if (hazards[result].isHuge || (hazards[result].feedsExponential &&
                                     rounding != Rounding::Exponentiates))
        sheltered.insert(result);
    } else if (llvm::any_of(op->getResults().drop_front(), [](Value other) {
                 return dataTypeOf(other) == DataType::Float16;
               })) {
      plan[op] = {.precision = Precision::Float32,
                  .reason = "its statistics could overflow"};
    }
  }
}
