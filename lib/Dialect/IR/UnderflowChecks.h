// The inputs that the runtime looks at, because float16 would flush them.

#ifndef TBE_LIB_DIALECT_IR_UNDERFLOWCHECKS_H
#define TBE_LIB_DIALECT_IR_UNDERFLOWCHECKS_H

#include "mlir/IR/Attributes.h"

namespace tbe {

/// On a function: a list of `{input = 0, least = 1.0e-4 : f32, node = "conv"}`.
inline constexpr llvm::StringLiteral kCheckUnderflowAttr =
    "tbe.check_underflow";

/// A run fails if a float32 input is not all zeros, yet all of it is below
/// `least` in size.
struct UnderflowCheck {
  unsigned input;
  float least;
  std::string node;

  mlir::Attribute toAttribute(mlir::MLIRContext *context) const;
};

/// Empty if `list` is not a value for `kCheckUnderflowAttr`.
std::optional<std::vector<UnderflowCheck>>
readUnderflowChecks(mlir::Attribute list);

} // namespace tbe

#endif // TBE_LIB_DIALECT_IR_UNDERFLOWCHECKS_H
