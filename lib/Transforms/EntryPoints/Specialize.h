// Gives the symbols of a function other values.

#ifndef TBE_LIB_TRANSFORMS_ENTRYPOINTS_SPECIALIZE_H
#define TBE_LIB_TRANSFORMS_ENTRYPOINTS_SPECIALIZE_H

#include "tbe/Dialect/IR/TbeOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tbe {

using SymbolValues = llvm::StringMap<Size>;

Size substitute(const Size &size, const SymbolValues &values);

/// In every type and attribute. The caller verifies the result.
void specialize(mlir::func::FuncOp function, const SymbolValues &values);

/// The one graph of `module`, which `flag` is to make entry points of.
mlir::FailureOr<mlir::func::FuncOp> onlyGraph(mlir::ModuleOp module,
                                              llvm::StringRef flag);

} // namespace tbe

#endif // TBE_LIB_TRANSFORMS_ENTRYPOINTS_SPECIALIZE_H
