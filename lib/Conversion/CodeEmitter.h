// The two functions of a compiled model, in the LLVM dialect.

#ifndef TBE_LIB_CONVERSION_CODEEMITTER_H
#define TBE_LIB_CONVERSION_CODEEMITTER_H

#include "ModelTables.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace tbe {

/// Declares the runtime's functions that the code calls.
void declareRuntime(mlir::ModuleOp module);

enum class ModelFunction : uint8_t { Measure, Run };

/// Builds one of them before `launches`, and adds what it needs to `tables`.
/// `buffers` has the place of each device buffer in the runtime's list.
mlir::FailureOr<mlir::LLVM::LLVMFuncOp> emitFunction(
    mlir::func::FuncOp launches, ModelFunction which, llvm::StringRef name,
    const llvm::DenseMap<mlir::Value, int32_t> &buffers, ModelTables &tables);

} // namespace tbe

#endif // TBE_LIB_CONVERSION_CODEEMITTER_H
