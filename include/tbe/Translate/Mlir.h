// Reads MLIR text and bytecode from users.

#ifndef TBE_TRANSLATE_MLIR_H
#define TBE_TRANSLATE_MLIR_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/MemoryBuffer.h"

namespace tbe {

/// What to say where MLIR's parser has failed without a word.
inline constexpr char kSilentParserFailure[] =
    "this text cannot be parsed; look for a TOSA operator whose attributes are "
    "not written as {name = value}";

/// Emits an error for text that would overflow the stack of MLIR's parser.
llvm::LogicalResult checkNesting(llvm::MemoryBufferRef file,
                                 mlir::MLIRContext &context);

/// Drops a byte-order mark from `file`, refuses UTF-16, and checks the nesting.
/// Of bytecode, it checks every count and index.
llvm::LogicalResult prepareMlir(std::unique_ptr<llvm::MemoryBuffer> &file,
                                mlir::MLIRContext &context);

/// MLIR's parser, after that. The context needs the dialects of the file.
/// Null after an error.
mlir::OwningOpRef<mlir::ModuleOp>
importMlir(std::unique_ptr<llvm::MemoryBuffer> file,
           mlir::MLIRContext &context);

} // namespace tbe

#endif // TBE_TRANSLATE_MLIR_H
