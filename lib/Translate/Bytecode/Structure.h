// MLIR's reader trusts the counts and indices in bytecode, so we do not.

#ifndef TBE_LIB_TRANSLATE_BYTECODE_STRUCTURE_H
#define TBE_LIB_TRANSLATE_BYTECODE_STRUCTURE_H

#include "mlir/IR/Location.h"
#include "mlir/IR/Operation.h"

namespace tbe::bytecode {

/// Emits an error at `loc` unless MLIR can safely read `file`.
llvm::LogicalResult checkStructure(llvm::StringRef file, mlir::Location loc);

/// Emits one for what MLIR has read without the checks that its parser makes.
llvm::LogicalResult checkContents(mlir::Operation *op, mlir::Location loc);

} // namespace tbe::bytecode

#endif // TBE_LIB_TRANSLATE_BYTECODE_STRUCTURE_H
