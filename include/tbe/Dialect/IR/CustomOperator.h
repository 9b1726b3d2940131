// An operator of a host compiler's own. See docs/embedding.md.

#ifndef TBE_DIALECT_IR_CUSTOMOPERATOR_H
#define TBE_DIALECT_IR_CUSTOMOPERATOR_H

#include "tbe/Dialect/IR/TbeOps.h"

namespace tbe {

/// What an entry of an operator store says, and how the operator fuses.
struct CustomOperator {
  /// As `tbe.generic` names it.
  std::string type;
  std::vector<ParameterInfo> inputs, outputs;
  /// Their order in a call.
  std::vector<std::string> attributes;
  /// Each has a port for every input and output.
  std::vector<KernelInfo> rows;
  /// Unless it is Table, the rows give only the types.
  Selector selector = Selector::Table;
  /// What its results hold as padding, when its operands hold zeros. A
  /// convolution can read a result as it is only if that is finite.
  Padding padding = Padding::Anything;
  /// For each op that states none. With ElemWise or Broadcast, it joins groups
  /// as the built-in elementwise operators do.
  FusionPattern pattern = FusionPattern::Opaque;
  /// Further chains that the host's op compiler builds as one kernel.
  std::vector<FusionRule> chains;
};

/// Adds `custom` to every target of `context`, and of no other. Emits an error
/// if it is malformed, or its type is taken.
llvm::LogicalResult registerOperator(mlir::MLIRContext &context,
                                     const CustomOperator &custom);

} // namespace tbe

#endif // TBE_DIALECT_IR_CUSTOMOPERATOR_H
