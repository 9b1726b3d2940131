// Finds where a plan's numbers leave those of the model.

#ifndef TBE_COMPILER_COMPARE_H
#define TBE_COMPILER_COMPARE_H

#include "tbe/Compiler/Pipeline.h"
#include "tbe/Layout/Array.h"

namespace tbe {

/// How far a result is from that of an unfused float32 run in origin formats.
struct Drift {
  /// The source nodes of an operator, or the name of an output.
  std::string name;
  /// The type that the plan has it in.
  DataType dtype;
  /// The norm of the difference, as a share of the reference's norm. Infinite
  /// if an element is finite in only one of them.
  double error;
};

struct Comparison {
  /// In the order in which they run.
  std::vector<Drift> operators;
  std::vector<Drift> outputs;
};

/// Plans the one graph of `module`, which is used up, and runs each operator
/// both ways. `outputs` are what the compiled model gave for `inputs`.
mlir::FailureOr<Comparison> compareWithFloat32(mlir::ModuleOp module,
                                               const PipelineOptions &options,
                                               llvm::ArrayRef<Array> inputs,
                                               llvm::ArrayRef<Array> outputs);

} // namespace tbe

#endif // TBE_COMPILER_COMPARE_H
