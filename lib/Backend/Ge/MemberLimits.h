// What keeps CANN's op compiler from building an operator into a fused kernel.

#ifndef TBE_LIB_BACKEND_GE_MEMBERLIMITS_H
#define TBE_LIB_BACKEND_GE_MEMBERLIMITS_H

#include "tbe/Dialect/IR/TbeOps.h"

namespace tbe {

/// The predicate of a sentence on why `op` is in no group on `chip`, or empty.
llvm::StringRef whyNoMember(mlir::Operation *op, const Chip &chip);

/// The same for a group of the static implementations, which are the cube's.
llvm::StringRef whyNoStaticMember(mlir::Operation *op);

/// The same for what FixPipe can do of `op`, or after it.
llvm::StringRef whyNotInFixPipe(mlir::Operation *op);

} // namespace tbe

#endif // TBE_LIB_BACKEND_GE_MEMBERLIMITS_H
