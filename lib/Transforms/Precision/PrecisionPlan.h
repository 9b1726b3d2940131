// Where float32 may be narrowed. See docs/precision.md.

#ifndef TBE_LIB_TRANSFORMS_PRECISION_PRECISIONPLAN_H
#define TBE_LIB_TRANSFORMS_PRECISION_PRECISIONPLAN_H

#include "Hazards.h"
#include "Simulation.h"
#include "tbe/Transforms/Passes.h"

#include "llvm/ADT/MapVector.h"

namespace tbe {

/// What a factor that has passed its guard is known to reach, unless it is
/// zero.
inline constexpr double kGuarded = 0x1p-13;

/// How one operator is to compute.
struct Choice {
  /// How it is written anew, for a chip that cannot run it as it is.
  enum class Form : uint8_t {
    AsItIs,
    /// A product's bias is added after it.
    LateBias,
    /// Three products, of the high and the low bits of the factors.
    Split,
    /// A convolution as slices, and a matrix product of them in float32.
    Unfolded,
    /// A max pool as slices, and the largest of them.
    Slices,
    /// A cast to float16 that saturates a mask first.
    Clipped,
  };

  Precision precision = Precision::Kept;
  Form form = Form::AsItIs;
  /// A product's factors are multiplied by 2 to these powers.
  std::array<int, 2> scales = {};
  /// Whether the run is to fail if that factor is too small for float16.
  std::array<bool, 2> guards = {};
  /// Empty unless plain float16 would be wrong.
  std::string reason;

  bool isScaled() const { return scales != std::array{0, 0}; }
  /// Such as "float32", or "scaled by 2^-3 and 2^0".
  std::string describe() const;
};

/// An operator that it lacks keeps the model's type.
using PrecisionPlan = llvm::MapVector<mlir::Operation *, Choice>;

/// Narrows only the products, and what is harmless between them.
PrecisionPlan planCautiously(mlir::func::FuncOp function, const Target &target,
                             const Hazards &hazards);

/// Narrows as much as `samples`, which each have every input, allow. With
/// `segments`, `function` is one of those: it comes as near to `tolerance` as
/// it can, and adds there what it rounds.
mlir::FailureOr<PrecisionPlan>
planByCalibration(mlir::func::FuncOp function, const Target &target,
                  const Hazards &hazards,
                  llvm::ArrayRef<std::vector<Array>> samples, double tolerance,
                  const Progress &progress, Narrowings *segments = nullptr);

/// Keeps a model's own float16 masks out of arithmetic that saturates.
void shelterMasks(mlir::func::FuncOp function, const Hazards &hazards,
                  PrecisionPlan &plan);

/// The most precise way to run a float32 operator.
Choice mostPrecise(KernelOpInterface op, const Target &target,
                   std::string reason);

/// Moves each small scalar factor from a product's result to its weights or,
/// where the result is rounded, to its other factor.
void foldScalarFactors(mlir::func::FuncOp function, const Target &target,
                       const Surroundings &surroundings);

void applyPrecision(mlir::func::FuncOp function, const PrecisionPlan &plan);

/// The samples that `options` name, each with an array for each input.
mlir::FailureOr<std::vector<std::vector<Array>>>
readSamples(mlir::func::FuncOp function,
            const AssignPrecisionPassOptions &options);

/// What comes before a plan is made, and what comes after.
mlir::FailureOr<Hazards> prepareForPrecision(mlir::func::FuncOp function,
                                             const Target &target,
                                             const Surroundings &surroundings);
llvm::LogicalResult carryOutPrecision(mlir::func::FuncOp function,
                                      const PrecisionPlan &plan,
                                      Decisions *decisions);

/// All of the above, as `--tbe-assign-precision` does. `decisions` may be null.
llvm::LogicalResult assignPrecision(mlir::func::FuncOp function,
                                    const Target &target,
                                    const AssignPrecisionPassOptions &options,
                                    const Surroundings &surroundings,
                                    Decisions *decisions,
                                    const Progress &progress = {});

/// The same for each segment of `program` that a sample reaches.
llvm::LogicalResult calibrateProgram(mlir::func::FuncOp program,
                                     const Target &target,
                                     const AssignPrecisionPassOptions &options,
                                     DecisionLog *log,
                                     const Progress &progress);

} // namespace tbe

#endif // TBE_LIB_TRANSFORMS_PRECISION_PRECISIONPLAN_H
