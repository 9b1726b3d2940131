// Keeps a small model from asking for huge constants. See docs/limits.md.

#ifndef TBE_LIB_TRANSFORMS_CONSTANTBUDGET_H
#define TBE_LIB_TRANSFORMS_CONSTANTBUDGET_H

#include "mlir/IR/Operation.h"

namespace tbe {

/// The multiplications of a step that takes longer than its bytes suggest.
double arithmeticOf(mlir::Operation *step);

/// Adds up what constants will cost, before any is computed. A step is free if
/// it is in proportion to the stored weights that it is made from.
class ConstantBudget {
public:
  /// `steps` make one constant. Emits an error at the first that is too much.
  llvm::LogicalResult charge(llvm::ArrayRef<mlir::Operation *> steps);
  /// The same for a value for which `isConstant` holds.
  llvm::LogicalResult charge(mlir::Value constant);

private:
  int64_t bytes = 0;
  double arithmetic = 0;
};

} // namespace tbe

#endif // TBE_LIB_TRANSFORMS_CONSTANTBUDGET_H
