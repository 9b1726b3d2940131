// The aclnn functions that we call, and the chips and types that have them.

#ifndef TBE_LIB_BACKEND_ACLNN_FUNCTIONS_H
#define TBE_LIB_BACKEND_ACLNN_FUNCTIONS_H

#include "tbe/Backend/Backend.h"

namespace tbe::aclnn {

/// Why `chip` cannot call `function` on `dtype`, or empty if it can.
std::string whyNotCallable(llvm::StringRef function, const Chip &chip,
                           DataType dtype);

/// The kernels that CANN is seen to add inside a call.
int64_t hiddenKernelsOf(llvm::StringRef function, const Chip &chip);

/// The function for an op, or the limit that leaves it without one.
struct Selection {
  llvm::StringRef function;
  llvm::StringRef limit = "";
};

Selection select(mlir::Operation *op, const Chip &chip, DataType dtype);

/// The twin of a product's function that takes its weight in FRACTAL_NZ, if
/// `op` has such a weight. Else empty.
llvm::StringRef packedTwin(mlir::Operation *op, llvm::StringRef function);

/// In the order of tbe/Runtime/AclnnFunctions.def.
OperatorCall callOf(mlir::Operation *op, llvm::StringRef function);

} // namespace tbe::aclnn

#endif // TBE_LIB_BACKEND_ACLNN_FUNCTIONS_H
