// Ops for which GE has no operator. An export holds their steps, which ATC can
// compile, and a note on the last step from which the importer makes the op
// again.

#ifndef TBE_LIB_TRANSLATE_GE_SPELLEDOPS_H
#define TBE_LIB_TRANSLATE_GE_SPELLEDOPS_H

#include "Descriptor.h"

namespace tbe::ge {

bool isSpelledOut(mlir::Operation *op);

/// Builds the steps of such an op in `block`.
Decomposition spellOut(mlir::Operation *op, mlir::Block &block);

/// The edges that an op reads, and those that are its results.
struct SpelledEdges {
  llvm::SmallVector<std::string> inputs, outputs;
};

void writeNote(mlir::Operation *op, const SpelledEdges &edges, OpDef &last);

/// If `node` has a note, puts its op in the place of the steps. `valueOf` gives
/// null for an edge that the graph lacks.
llvm::LogicalResult
restoreOp(const OpDef &node, mlir::Location loc,
          llvm::function_ref<mlir::Value(llvm::StringRef)> valueOf,
          llvm::function_ref<void(mlir::Value, mlir::Value)> replace);

} // namespace tbe::ge

#endif // TBE_LIB_TRANSLATE_GE_SPELLEDOPS_H
