// Runs a graph on one sample in float32, and rounds only where it is told to.

#ifndef TBE_LIB_TRANSFORMS_PRECISION_SIMULATION_H
#define TBE_LIB_TRANSFORMS_PRECISION_SIMULATION_H

#include "Transforms/Constants.h"
#include "tbe/Layout/Array.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tbe {

/// Where one operator rounds to float16.
struct Narrowing {
  /// Without `results`, a third operand is a bias, and is left alone.
  bool operands = false, results = false;
  /// The first two operands are rounded as if multiplied by 2 to these powers.
  std::array<int, 2> scales = {};
};

/// An operator that it lacks rounds nothing.
using Narrowings = llvm::DenseMap<mlir::Operation *, Narrowing>;

/// What a sample shows of one operator.
struct Observation {
  /// The largest size in each operand, and then each result. Zero for integers.
  llvm::SmallVector<double, 4> peaks;
  /// The error of its result if it alone is narrowed, and how many times that
  /// of its operands this is.
  double error = 0, gain = 1;
};

class Simulation {
public:
  /// Emits an error if `inputs` do not fit `function`, which must outlive this.
  static mlir::FailureOr<Simulation> create(mlir::func::FuncOp function,
                                            llvm::ArrayRef<Array> inputs,
                                            bool saturates);

  /// Runs without rounding, as all that follows is compared with. Each
  /// observation grows to cover this sample.
  llvm::LogicalResult
  observe(llvm::DenseMap<mlir::Operation *, Observation> &observations);

  /// The largest error of any output.
  mlir::FailureOr<double> errorWith(const Narrowings &narrowings) const;

  /// The outputs, in the types of the function's results.
  mlir::FailureOr<std::vector<Array>>
  outputsWith(const Narrowings &narrowings) const;

  /// The error of what a device gave as output `index`. For floats, that is the
  /// norm of the difference over the norm of the reference, and infinite if an
  /// element is finite in only one. For integers, it is the root of the share
  /// that differs.
  double errorOf(unsigned index, const Array &output) const;

  /// About how many multiplications a run takes as long as.
  double work() const;

private:
  using Values = llvm::DenseMap<mlir::Value, ConstantBytes>;
  using Results = llvm::SmallVector<ConstantBytes, 1>;
  /// Takes the graph's operator, its copy, and the copy's operands.
  using Step = llvm::function_ref<mlir::FailureOr<Results>(
      mlir::Operation *, KernelOpInterface, const Values &)>;

  mlir::FailureOr<Results> run(Step step) const;
  mlir::FailureOr<Results> runWith(const Narrowings &narrowings) const;
  Values roundOperands(KernelOpInterface copy, const Values &operands,
                       const Narrowing &narrowing) const;

  mlir::func::FuncOp function;
  bool saturates = false;
  /// The operators with this sample's dims, in float32 and row-major.
  std::unique_ptr<mlir::Block> block;
  llvm::SmallVector<mlir::Operation *, 0> originals;
  /// For each argument of the block, the input or constant that it stands for.
  llvm::SmallVector<mlir::Value, 0> sources;
  llvm::SmallVector<mlir::Value, 0> outputs;
  llvm::ArrayRef<Array> inputs;
  Results reference;
};

/// As `Simulation::errorOf`, and infinite for another shape.
double errorBetween(const Array &actual, const Array &expected);

} // namespace tbe

#endif // TBE_LIB_TRANSFORMS_PRECISION_SIMULATION_H
