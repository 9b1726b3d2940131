// Takes a model to its launches, by the fastest of the plans that are at hand:
// the solver's, GE's, and one that the model came with.

#ifndef TBE_LIB_COMPILER_PLANNING_H
#define TBE_LIB_COMPILER_PLANNING_H

#include "Compiler/Report/Diagram.h"
#include "tbe/Compiler/Compiler.h"

namespace tbe {

struct Plan {
  Report report;
  /// By the name of the entry point, if the options ask for the page.
  llvm::StringMap<Diagram> diagrams;
};

/// Lowers `module` in place. No other thread uses its context afterwards.
mlir::FailureOr<Plan> decide(mlir::ModuleOp module,
                             const CompileOptions &options);

void announce(const CompileOptions &options, llvm::StringRef stage);

} // namespace tbe

#endif // TBE_LIB_COMPILER_PLANNING_H
