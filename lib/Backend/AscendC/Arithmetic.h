// The scalar bodies of elementwise ops, in the calls of a vector unit.

#ifndef TBE_LIB_BACKEND_ASCENDC_ARITHMETIC_H
#define TBE_LIB_BACKEND_ASCENDC_ARITHMETIC_H

#include "Formula.h"
#include "tbe/Dialect/IR/TbeOps.h"

namespace tbe::ascendc {

class Arithmetic {
public:
  /// `op` of float32 operands. Empty if it needs a function that we lack.
  std::optional<NodeId> apply(ElementwiseOp op, llvm::ArrayRef<NodeId> operands,
                              Formula &formula);

private:
  struct Body {
    mlir::Block block;
    mlir::Value result;
  };

  /// By kind, parameters, and whether the last operand is a bool.
  std::map<std::tuple<ElementwiseKind, const void *, bool>, Body> bodies;
};

/// To the nearest even integer, for numbers below 2^22 in size.
Term roundSmall(Term x);

/// Towards zero, and then modulo 256 into the range from `lowest` on.
Term truncateToByte(Term x, double lowest);

} // namespace tbe::ascendc

#endif // TBE_LIB_BACKEND_ASCENDC_ARITHMETIC_H
