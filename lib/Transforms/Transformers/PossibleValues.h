// The few numbers that the elements of a mask can be.

#ifndef TBE_LIB_TRANSFORMS_TRANSFORMERS_POSSIBLEVALUES_H
#define TBE_LIB_TRANSFORMS_TRANSFORMERS_POSSIBLEVALUES_H

#include "tbe/Dialect/IR/TbeOps.h"

namespace tbe {

class PossibleValues {
public:
  /// Empty if they are unknown, or many.
  using Numbers = llvm::SmallVector<double, 4>;

  Numbers operator()(mlir::Value value, int depth = 0);

private:
  Numbers find(mlir::Value value, int depth);

  llvm::DenseMap<mlir::Value, Numbers> known;
};

} // namespace tbe

#endif // TBE_LIB_TRANSFORMS_TRANSFORMERS_POSSIBLEVALUES_H
