// Converts graphs of upstream's TOSA dialect. See docs/tosa.md.

#ifndef TBE_TRANSLATE_TOSA_H
#define TBE_TRANSLATE_TOSA_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace tbe {

/// TOSA, and the dialects that its producers mix with it.
void registerTosaDialects(mlir::DialectRegistry &registry);

/// `--convert-tosa-to-tbe`, on a func.func. It leaves one without TOSA alone.
std::unique_ptr<mlir::Pass> createConvertTosaToTbePass();

/// What that pass does. Emits an error for each op that cannot be converted.
/// The context must have loaded the tbe dialect.
llvm::LogicalResult convertTosa(mlir::func::FuncOp function,
                                bool recognizesIdioms = true);
llvm::LogicalResult convertTosa(mlir::ModuleOp module);

} // namespace tbe

#endif // TBE_TRANSLATE_TOSA_H
