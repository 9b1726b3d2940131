// Builds a function around an imported launch.

#ifndef TBE_LIB_TRANSLATE_JSON_LAUNCHASSEMBLER_H
#define TBE_LIB_TRANSLATE_JSON_LAUNCHASSEMBLER_H

#include "DescFields.h"
#include "tbe/Dialect/IR/TbeOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tbe::op_json {

/// The files say nothing of addresses or of the sizes of unknown dims, so each
/// buffer and each such size becomes an argument.
class LaunchAssembler {
public:
  /// Adds a function to `module`, whose name is `name` or like it.
  LaunchAssembler(mlir::ModuleOp module, llvm::StringRef name);

  /// A tensor in a buffer of its own, unless the descriptor has its value.
  LaunchTensor newTensor(TensorDescAttr desc);

  LaunchOp createLaunch(llvm::StringRef type,
                        llvm::ArrayRef<LaunchParam> inputs,
                        llvm::ArrayRef<LaunchParam> outputs,
                        llvm::ArrayRef<CallAttribute> attributes = {});

  mlir::ImplicitLocOpBuilder builder;

private:
  mlir::Value addArgument(mlir::Type type);

  mlir::func::FuncOp function;
};

/// The sizes that the RNN formats take from an operator's attributes.
std::optional<RnnSizes> findRnnSizes(llvm::ArrayRef<CallAttribute> attributes);

/// Calls `importEntry` on each entry of `file`. Null if any call, or the
/// verifier, fails.
mlir::OwningOpRef<mlir::ModuleOp>
importEntries(llvm::MemoryBufferRef file, mlir::MLIRContext &context,
              llvm::function_ref<llvm::LogicalResult(Fields &, mlir::ModuleOp)>
                  importEntry);

} // namespace tbe::op_json

#endif // TBE_LIB_TRANSLATE_JSON_LAUNCHASSEMBLER_H
