// Finds few operators that, kept in float32, bring the outputs close enough.

#ifndef TBE_LIB_TRANSFORMS_PRECISION_CULPRITS_H
#define TBE_LIB_TRANSFORMS_PRECISION_CULPRITS_H

#include "Simulation.h"
#include "tbe/Transforms/Passes.h"

namespace tbe {

/// The simulations of all samples, and what they showed without rounding.
struct Evidence {
  static mlir::FailureOr<Evidence>
  gather(mlir::func::FuncOp function,
         llvm::ArrayRef<std::vector<Array>> samples, bool saturates,
         const Progress &progress);

  /// Why float16 lacks the range for `op`, with room for `headroom` times what
  /// was seen. Empty if it has it.
  std::string rangeFault(mlir::Operation *op, double headroom) const;

  mlir::func::FuncOp function;
  llvm::SmallVector<Simulation, 1> simulations;
  llvm::DenseMap<mlir::Operation *, Observation> observations;
};

/// A tensor whose peak is below this has lost too many bits in float16.
inline constexpr double kSmallestPeak = 0x1p-12;

struct Culprit {
  mlir::Operation *op;
  std::string reason;
};

struct Verdict {
  /// In the order in which they run.
  std::vector<Culprit> culprits;
  /// The largest error of an output with those kept. If keeping all suspects
  /// does not meet the tolerance, they are none, and this is the error then.
  double error;
};

/// Aims halfway between the best error and `tolerance`, for the sake of inputs
/// that are no sample. The number of trials depends on the size of the graph,
/// and never on the clock.
Verdict findCulprits(const Evidence &evidence, const Narrowings &narrowings,
                     llvm::ArrayRef<mlir::Operation *> suspects,
                     double tolerance, const Progress &progress);

} // namespace tbe

#endif // TBE_LIB_TRANSFORMS_PRECISION_CULPRITS_H
