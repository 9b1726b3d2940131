#include "ConstantBudget.h"

#include "tbe/Dialect/IR/TbeOps.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tbe;

static constexpr int64_t kMaxStepBytes = int64_t{4} << 30,
                         kMaxTotalBytes = int64_t{32} << 30,
                         kMaxArithmetic = int64_t{1} << 36;

/// What is free for each stored byte: enough to widen int8 to float64, and to
/// multiply two thin matrices.
static constexpr double kFreeBytes = 8, kFreeArithmetic = 1 << 14;

/// The bytes that the model's files spend on `step`.
static double storedBytes(Operation *step) {
  auto constant = dyn_cast<ConstantOp>(step);
  auto dense = constant ? dyn_cast<DenseElementsAttr>(constant.getValue())
                        : DenseElementsAttr();
  return !constant || (dense && dense.isSplat())
             ? 0
             : static_cast<double>(storageBytes(constant.getResult()));
}

static double countOf(ArrayRef<int64_t> dims) {
  double count = 1;
  for (int64_t dim : dims)
    count *= static_cast<double>(dim);
  return count;
}

double tbe::arithmeticOf(Operation *step) {
  double results = countOf(dimsOf(step->getResult(0)));
  return llvm::TypeSwitch<Operation *, double>(step)
      .Case([&](ConvOp op) {
        return results * countOf(dimsOf(op.getFilter()).drop_front());
      })
      .Case([](ConvTransposeOp op) {
        return countOf(dimsOf(op.getInput())) *
               countOf(dimsOf(op.getFilter()).drop_front());
      })
      .Case([&](MatMulOp op) {
        return results * countOf(dimsOf(op.getLhs())
                                     .drop_back(op.getTransposeLhs())
                                     .take_back());
      })
      .Case([&](PoolOp op) { return results * countOf(op.getWindow()); })
      .Case([&](LrnOp op) { return results * (2.0 * op.getRadius() + 1); })
      .Default(0.0);
}

LogicalResult ConstantBudget::charge(ArrayRef<Operation *> steps) {
  double stored = 0;
  for (Operation *step : steps)
    stored += storedBytes(step);
  for (Operation *step : steps) {
    if (int64_t size = storageBytes(step->getResult(0));
        static_cast<double>(size) > kFreeBytes * stored) {
      if (size > kMaxStepBytes)
        return emitError(step->getLoc(), "this constant takes ")
               << size << " bytes, but the limit for one is " << kMaxStepBytes
               << ", unless the model stores it";
      bytes += size;
    }
    if (double work = arithmeticOf(step); work > kFreeArithmetic * stored)
      arithmetic += work;
    if (bytes > kMaxTotalBytes)
      return emitError(step->getLoc(), "with this one, the constants to "
                                       "compute pass the limit of ")
             << kMaxTotalBytes << " bytes";
    if (arithmetic > kMaxArithmetic)
      return emitError(step->getLoc(), "with this one, the constants to "
                                       "compute pass the limit of ")
             << kMaxArithmetic << " multiplications";
  }
  return success();
}

LogicalResult ConstantBudget::charge(Value constant) {
  auto deferred = constant.getDefiningOp<DeferredOp>();
  if (!deferred)
    return charge(ArrayRef(constant.getDefiningOp()));
  return charge(llvm::to_vector(
      llvm::make_pointer_range(deferred.getBody()->without_terminator())));
}
