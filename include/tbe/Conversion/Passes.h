// The passes that lower a planned graph to launches, and those to LLVM.

#ifndef TBE_CONVERSION_PASSES_H
#define TBE_CONVERSION_PASSES_H

#include "tbe/Target/Chip.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace tbe {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tbe/Conversion/Passes.h.inc"

/// On `tbe.weights`: the digest of the file that they were written to, as an
/// i64. The runtime then refuses any other file.
inline constexpr char kWeightsDigestAttr[] = "digest";

/// Those of a generated kernel's stages.
void registerKernelDialects(mlir::DialectRegistry &registry);

/// The C name of the TbeModel that `function` becomes.
std::string modelSymbol(mlir::func::FuncOp function);

/// Whether the runtime can capture this list of launches, and replay it.
bool isCapturable(mlir::func::FuncOp function, const Chip &chip);

} // namespace tbe

#endif // TBE_CONVERSION_PASSES_H
