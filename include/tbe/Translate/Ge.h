// Reads and writes the graphs of GE, CANN's graph engine. See docs/ge.md.

#ifndef TBE_TRANSLATE_GE_H
#define TBE_TRANSLATE_GE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace tbe {

/// What GE decided for a graph, counted on the nodes of its file.
struct GePlan {
  int64_t kernels = 0;
  int64_t transData = 0;
  /// Read and written by those.
  int64_t conversionBytes = 0;
  /// Kernels whose members the file no longer has.
  int64_t mergedKernels = 0;
  /// Zero until GE has assigned memory.
  int64_t memoryBytes = 0;

  /// The `ge.plan` of a module, which it has if GE had begun to plan it.
  static std::optional<GePlan> lookup(mlir::ModuleOp module);
  void attachTo(mlir::ModuleOp module) const;
};

/// Whether `contents` begin as a GE graph does, in any of its containers.
bool isGeGraph(llvm::StringRef contents);

/// Makes a function of each graph, the main one first. Null after an error.
mlir::OwningOpRef<mlir::ModuleOp> importGe(llvm::MemoryBufferRef file,
                                           mlir::MLIRContext &context);

/// Does to an imported module what GE does before it launches anything: inlines
/// the subgraphs, and replaces the operators that it folds on the host.
llvm::LogicalResult flattenGe(mlir::ModuleOp module);

/// Removes the shape ranges, which would contradict dims that become known.
void dropRanges(mlir::func::FuncOp function);

/// Removes the layouts, conversions, kernels and groups of an imported graph.
/// Its inputs, its results and GE's merged kernels keep their layouts.
void stripGePlan(mlir::func::FuncOp function);

struct GeExportOptions {
  bool binary = false;
  /// Only this tbe.fused, counting from 0, with what it reads as inputs.
  std::optional<unsigned> group;
};

/// The contents of a file that holds the graphs of `module`.
mlir::FailureOr<std::string> exportGe(mlir::ModuleOp module,
                                      const GeExportOptions &options = {});

} // namespace tbe

#endif // TBE_TRANSLATE_GE_H
