// What each stage of the pipeline needs of a function.

#ifndef TBE_LIB_ANALYSIS_STAGES_H
#define TBE_LIB_ANALYSIS_STAGES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tbe {

/// False for a declaration, and for a function that is already lowered to
/// launches. Graph passes leave those alone.
bool isGraph(mlir::func::FuncOp function);

/// Whether it runs the other functions of its module, as its segments.
bool isProgram(mlir::func::FuncOp function);

/// Checks that a graph is one block of tbe operators on tensors whose dims are
/// numbers or formulas, and which are not too large.
llvm::LogicalResult verifySizedGraph(mlir::func::FuncOp function);

/// Checks also that every operator has a kernel.
llvm::LogicalResult verifyPlannedGraph(mlir::func::FuncOp function);

/// The function that is the scope of the symbols in `block`.
inline mlir::func::FuncOp functionOf(mlir::Block &block) {
  return block.getParent()->getParentOfType<mlir::func::FuncOp>();
}

/// Gives a graph the types of its arguments and of what it returns.
void retypeFunction(mlir::func::FuncOp function);

/// The `tbe.name` of an argument or result, or else `arg0` or `result0`.
std::string inputName(mlir::func::FuncOp function, unsigned index);
std::string outputName(mlir::func::FuncOp function, unsigned index);

} // namespace tbe

#endif // TBE_LIB_ANALYSIS_STAGES_H
