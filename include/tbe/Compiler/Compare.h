// Finds where a plan's numbers leave those of the model.

#ifndef TBE_COMPILER_COMPARE_H
#define TBE_COMPILER_COMPARE_H

#include "tbe/Compiler/Pipeline.h"
#include "tbe/Layout/Array.h"

namespace tbe {

/// How far an output is from that of an unfused float32 run in origin formats.
struct Drift {
  std::string name;
  DataType dtype;
  /// For floats, the norm of the difference as a share of the reference's, and
  /// infinite if an element is finite in only one. For integers, the root of
  /// the share of elements that differ.
  double error;
};

struct Comparison {
  /// An operator whose rounding makes outputs drift.
  struct Cause {
    llvm::SmallVector<std::string> nodes;
    std::string reason;
  };

  std::vector<Drift> outputs;
  /// Empty if nothing drifts, or if keeping nodes would not mend it.
  std::vector<Cause> causes;
};

/// Plans the one graph of `module`, which is used up. `outputs` are what the
/// compiled model gave for `inputs`, or none if its run failed.
mlir::FailureOr<Comparison> compareWithFloat32(mlir::ModuleOp module,
                                               const PipelineOptions &options,
                                               const std::vector<Array> &inputs,
                                               llvm::ArrayRef<Array> outputs,
                                               double tolerance);

} // namespace tbe

#endif // TBE_COMPILER_COMPARE_H
