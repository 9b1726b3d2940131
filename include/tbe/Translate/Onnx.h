// Imports ONNX models. docs/onnx.md lists what is supported.

#ifndef TBE_TRANSLATE_ONNX_H
#define TBE_TRANSLATE_ONNX_H

#include "tbe/Transforms/InputShapes.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace tbe {

/// Gives a module with one function, `@main`, whose locations name the nodes.
/// Null after errors, which cover every unsupported node. External data is
/// looked for beside the path that names `file`. With `mapWeights`, so are the
/// large tensors of `file` itself, which must then stay as it is while the
/// context lives. `outNodes` replaces the outputs: `node:0;node:1`, or names of
/// tensors.
mlir::OwningOpRef<mlir::ModuleOp>
importOnnx(llvm::MemoryBufferRef file, mlir::MLIRContext &context,
           const InputShapes &inputShapes = {}, bool mapWeights = false,
           llvm::StringRef outNodes = "");

/// Prints a Markdown page of the operators that it takes.
void printOnnxOperators(llvm::raw_ostream &os);

} // namespace tbe

#endif // TBE_TRANSLATE_ONNX_H
