// How large the elements of constants are.

#ifndef TBE_LIB_TRANSFORMS_PRECISION_CONSTANTSIZES_H
#define TBE_LIB_TRANSFORMS_PRECISION_CONSTANTSIZES_H

#include "tbe/Dialect/IR/TbeOps.h"

namespace tbe {

/// Takes a value for which `isConstant` holds. One whose values the model lacks
/// counts as ordinary.
mlir::FailureOr<Magnitude> measureConstant(mlir::Value constant);

} // namespace tbe

#endif // TBE_LIB_TRANSFORMS_PRECISION_CONSTANTSIZES_H
