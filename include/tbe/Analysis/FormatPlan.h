// Chooses a row for every operator of a block. See docs/formats.md.

#ifndef TBE_ANALYSIS_FORMATPLAN_H
#define TBE_ANALYSIS_FORMATPLAN_H

#include "tbe/Backend/Rows.h"
#include "tbe/Dialect/IR/TbeOps.h"

namespace tbe {

/// After the first, ATC's modes of the same names.
enum class PrecisionMode : uint8_t {
  /// What each operator's `tbe.precision` says, or else the model's type.
  Auto,
  ForceFp16,
  AllowFp32ToFp16,
  MustKeepOriginDtype,
  ForceFp32,
  AllowMixPrecision,
  AllowFp32ToBf16,
  AllowMixPrecisionBf16,
};

enum class FormatStrategy : uint8_t {
  /// The cheapest legal plan.
  Optimal,
  /// GE's selection algorithm, as a baseline.
  Ge,
  /// A blocked format only where an operator has no other.
  Origin,
};

struct FormatOptions {
  PrecisionMode precisionMode = PrecisionMode::Auto;
  FormatStrategy strategy = FormatStrategy::Optimal;
  /// Nodes that compute in the model's own type if the AI Core can. As in ATC,
  /// `OpType::Conv2D` stands for all nodes of that GE operator. `*` and `?` are
  /// wildcards.
  std::vector<std::string> keepDtype;
};

/// One tbe.cast or tbe.trans_data, which changes either the dtype or the
/// layout.
struct ConversionStep {
  /// The step whose result it converts, or else the tensor itself.
  std::optional<size_t> source;
  Form form;
  KernelAttr kernel;
  /// Read and written at run time.
  int64_t bytes = 0;
  /// The estimate for it as a kernel of its own.
  double microseconds = 0;
  /// For a TransData kernel, what fixes the layout on each side of it.
  std::string reason;
};

/// How one tensor gets from its producer's form to those of its consumers.
struct TensorPlan {
  struct Use {
    mlir::OpOperand *operand;
    /// The step whose result it reads, or else the tensor itself.
    std::optional<size_t> step;
  };

  mlir::Value value;
  Form produced;
  llvm::SmallVector<ConversionStep, 0> steps;
  llvm::SmallVector<Use, 1> uses;
};

struct FormatPlan {
  /// For each operator that had no kernel yet.
  std::vector<std::pair<KernelOpInterface, Row>> rows;
  std::vector<TensorPlan> tensors;
  /// Those of the block's TransData whose work the steps take over.
  std::vector<TransDataOp> replaced;
  /// In nanoseconds, with the fusions that can be foreseen.
  int64_t cost = 0;
  /// No legal plan costs less, whatever the strategy.
  int64_t lowerBound = 0;
};

/// Changes nothing. The arguments of `block`, and the operands of its
/// terminator, keep their forms. Emits an error for an operator that cannot
/// run, and for a tensor that cannot be converted.
mlir::FailureOr<FormatPlan> planFormats(mlir::Block &block,
                                        const Target &target,
                                        const FormatOptions &options);

/// The cost of a block whose operators all have kernels, read off its IR.
int64_t scoreFormats(mlir::Block &block, const Target &target);

} // namespace tbe

#endif // TBE_ANALYSIS_FORMATPLAN_H
