// Launches in the forms that CANN's tools exchange. See docs/descriptor.md.

#ifndef TBE_TRANSLATE_OPJSON_H
#define TBE_TRANSLATE_OPJSON_H

#include "tbe/Dialect/IR/TbeOps.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace tbe {

/// The op compiler's JSON for a single operator or a fused group. Fails if the
/// module has no `tbe.target`. It is text, since llvm::json prints 2.0 as 2.
mlir::FailureOr<std::string> exportOpJson(LaunchOp launch);

/// The `atc --singleop` entry for a single operator.
mlir::FailureOr<std::string> exportSingleOpJson(LaunchOp launch);

/// Both give a function with one launch for each entry of the file. They are
/// null after errors, which cover every inconsistent operand. `chip` becomes
/// the module's target, and a file that names another is refused.
mlir::OwningOpRef<mlir::ModuleOp>
importOpJson(llvm::MemoryBufferRef file, mlir::MLIRContext &context,
             const std::optional<Chip> &chip = {});
mlir::OwningOpRef<mlir::ModuleOp>
importSingleOpJson(llvm::MemoryBufferRef file, mlir::MLIRContext &context,
                   const std::optional<Chip> &chip = {});

/// The dictionary that a TBE operator's Python receives for one operand.
void printPythonDict(TensorDescAttr desc, bool isOutput, llvm::raw_ostream &os);

/// A dictionary of the type and all arguments of a single operator.
void printPythonCall(LaunchOp launch, llvm::raw_ostream &os);

} // namespace tbe

#endif // TBE_TRANSLATE_OPJSON_H
