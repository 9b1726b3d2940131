// The passes on graphs.

#ifndef TBE_TRANSFORMS_PASSES_H
#define TBE_TRANSFORMS_PASSES_H

#include "tbe/Analysis/FormatPlan.h"
#include "tbe/Analysis/FusionPlan.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

#include <map>
#include <mutex>

namespace tbe {

/// The spellings of each enum on a command line.
llvm::cl::ValuesClass precisionModeValues();
llvm::cl::ValuesClass formatStrategyValues();

/// The error norm of an output, as a share of its own, that counts as drift.
inline constexpr double kDefaultTolerance = 0.02;

/// Told of each stage of the work as it starts. May be empty.
using Progress = std::function<void(llvm::StringRef)>;

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tbe/Transforms/Passes.h.inc"

/// What the passes decided and why, for a report. No pass reads it.
struct Decisions {
  /// A TransData that runs as a kernel.
  struct Conversion {
    std::string tensor;
    std::string reason;
    int64_t bytes;
    /// The estimate for it as a kernel of its own.
    double microseconds = 0;
  };

  /// An operator that would be wrong in plain float16, and what is done for it.
  struct Precaution {
    llvm::SmallVector<std::string> nodes;
    std::string measure, reason;
  };

  struct Precisions {
    PrecisionMode mode = PrecisionMode::Auto;
    bool isCalibrated = false, checksOverflow = false;
    /// Those of floats, and how many of them have 16-bit factors.
    int64_t products = 0, narrowProducts = 0;
    std::vector<Precaution> precautions;
  };

  Precisions precisions;
  int64_t formatCost = 0;
  int64_t formatCostLowerBound = 0;
  int64_t arenaLowerBound = 0;
  std::vector<Conversion> conversions;
  std::vector<Refusal> refusals;
};

/// The decisions for each function of a module.
class DecisionLog {
public:
  /// Null if `log` is.
  static Decisions *of(DecisionLog *log, mlir::Operation *function) {
    if (!log)
      return nullptr;
    std::scoped_lock lock(log->mutex);
    return &log->byFunction[function];
  }

private:
  std::mutex mutex;
  std::map<mlir::Operation *, Decisions> byFunction;
};

/// These write to `log`, if it is not null.
std::unique_ptr<mlir::Pass>
createAssignPrecisionPass(const AssignPrecisionPassOptions &options,
                          DecisionLog *log, Progress progress);
std::unique_ptr<mlir::Pass>
createInferFormatsPass(const InferFormatsPassOptions &options,
                       DecisionLog *log);
std::unique_ptr<mlir::Pass> createFusePass(DecisionLog *log);
std::unique_ptr<mlir::Pass> createFuseL1Pass(DecisionLog *log);
std::unique_ptr<mlir::Pass> createFuseGeneratedPass(DecisionLog *log);
std::unique_ptr<mlir::Pass> createPlanMemoryPass(DecisionLog *log);

} // namespace tbe

#endif // TBE_TRANSFORMS_PASSES_H
