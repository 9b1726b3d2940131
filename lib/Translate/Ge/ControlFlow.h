// GE's If, Case and While, as the steps of a program.

#ifndef TBE_LIB_TRANSLATE_GE_CONTROLFLOW_H
#define TBE_LIB_TRANSLATE_GE_CONTROLFLOW_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tbe::ge {

/// Replaces each tbe.generic that has subgraphs, with copies of their bodies.
llvm::LogicalResult convertControlFlow(mlir::func::FuncOp function,
                                       mlir::SymbolTable &subgraphs);

} // namespace tbe::ge

#endif // TBE_LIB_TRANSLATE_GE_CONTROLFLOW_H
