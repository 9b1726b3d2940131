// A program, as the integers that the runtime follows.

#ifndef TBE_LIB_CONVERSION_PROGRAMSTEPS_H
#define TBE_LIB_CONVERSION_PROGRAMSTEPS_H

#include "ModelTables.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tbe {

/// Moves the steps of `program` into `tables`. Its segments must still be in
/// the module. Their checks for underflow become those of its inputs.
llvm::LogicalResult encodeProgram(mlir::func::FuncOp program,
                                  ModelTables &tables);

} // namespace tbe

#endif // TBE_LIB_CONVERSION_PROGRAMSTEPS_H
