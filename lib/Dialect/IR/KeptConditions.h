// The conditions of operators that were erased because only their shapes were
// read. Those shapes are right only if the conditions hold.

#ifndef TBE_LIB_DIALECT_IR_KEPTCONDITIONS_H
#define TBE_LIB_DIALECT_IR_KEPTCONDITIONS_H

#include "tbe/Dialect/IR/TbeOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tbe {

/// On a function: a list of `{node = "add", equal = #tbe.sizes<... [a, b]>}`,
/// or the same with `at_most`.
inline constexpr llvm::StringLiteral kConditionsAttr = "tbe.conditions";

struct KeptCondition {
  mlir::StringAttr node;
  Conditions::Condition condition;
};

/// Erases the operators whose results nothing reads, and keeps their open
/// conditions on `function`.
void eraseKeepingConditions(mlir::func::FuncOp function);

/// Empty if `list` is not a value for `kConditionsAttr`.
std::optional<llvm::SmallVector<KeptCondition, 0>>
readConditions(mlir::Attribute list);

} // namespace tbe

#endif // TBE_LIB_DIALECT_IR_KEPTCONDITIONS_H
