// TOSA has few ops, so its producers spell out the rest.

#ifndef TBE_LIB_TRANSLATE_TOSA_IDIOMS_H
#define TBE_LIB_TRANSLATE_TOSA_IDIOMS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tbe::tosa_import {

/// Brings a converted graph to the form that ONNX would have given, on which
/// the pipeline recognises norms and attention.
llvm::LogicalResult recognizeIdioms(mlir::func::FuncOp function);

} // namespace tbe::tosa_import

#endif // TBE_LIB_TRANSLATE_TOSA_IDIOMS_H
