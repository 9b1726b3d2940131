// The arguments and results that a session keeps between runs.

#ifndef TBE_LIB_ANALYSIS_STATES_H
#define TBE_LIB_ANALYSIS_STATES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tbe {

/// The `tbe.state` of a graph's argument. Null for any other value.
mlir::StringAttr stateOf(mlir::Value value);
/// The same for an operand of its return.
mlir::StringAttr stateOf(mlir::OpOperand &returned);

bool hasState(mlir::func::FuncOp function);

/// The operand of the return that gives the state `argument` its next value.
/// Null if the function only reads it, or if it is no state.
mlir::OpOperand *nextValueOf(mlir::Value argument);

/// The operand whose memory `result` takes, also inside a group, or null.
mlir::OpOperand *overwrittenFor(mlir::Value result);

/// The value whose memory `value` has, through views and updates in place.
mlir::Value storageOf(mlir::Value value);

/// Checks that the states come last, and that each result has its argument.
llvm::LogicalResult verifyStates(mlir::func::FuncOp function);

} // namespace tbe

#endif // TBE_LIB_ANALYSIS_STATES_H
