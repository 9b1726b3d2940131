// The operands of a tbe.launch, for the verifier and the printer. They see each
// one many times, and so cannot afford to make attributes of offsets.

#ifndef TBE_LIB_DIALECT_IR_LAUNCHOPERANDS_H
#define TBE_LIB_DIALECT_IR_LAUNCHOPERANDS_H

#include "tbe/Dialect/IR/TbeOps.h"

namespace tbe {

struct LaunchOperand {
  TensorDescAttr desc;
  /// Null if the descriptor holds the value.
  mlir::Value buffer;
  /// Null if `offset` is known.
  mlir::Value dynamicOffset;
  int64_t offset = 0;

  bool hasAddressOf(const LaunchOperand &other) const {
    return buffer && buffer == other.buffer && offset == other.offset &&
           dynamicOffset == other.dynamicOffset;
  }
};

/// Without the absent ones.
struct LaunchOperands {
  explicit LaunchOperands(LaunchOp op);

  llvm::SmallVector<LaunchOperand, 8> inputs, outputs;
};

} // namespace tbe

#endif // TBE_LIB_DIALECT_IR_LAUNCHOPERANDS_H
