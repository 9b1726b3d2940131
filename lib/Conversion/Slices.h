// The calls that a kernel which works in parts makes of its members.

#ifndef TBE_LIB_CONVERSION_SLICES_H
#define TBE_LIB_CONVERSION_SLICES_H

#include "tbe/Dialect/IR/TbeOps.h"

namespace tbe {

struct Slice {
  KernelOpInterface member;
  OperatorCall call;
};

/// For a kernel or a legal group: empty unless it has L1 fusion or an atomic
/// result.
std::vector<Slice> cutIntoSlices(mlir::Operation *op);

/// `desc`, as the result that slices add into.
TensorDescAttr accumulating(TensorDescAttr desc);

} // namespace tbe

#endif // TBE_LIB_CONVERSION_SLICES_H
