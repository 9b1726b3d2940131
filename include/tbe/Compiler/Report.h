// What a compile decided, in figures. docs/tools.md explains each one.

#ifndef TBE_COMPILER_REPORT_H
#define TBE_COMPILER_REPORT_H

#include "tbe/Target/Work.h"
#include "tbe/Transforms/Passes.h"
#include "tbe/Translate/Ge.h"

namespace llvm::json {
class OStream;
} // namespace llvm::json

namespace tbe {

struct SizedLaunch;

/// Such as "34.0 KiB".
std::string spellBytes(int64_t bytes);
/// Such as "1.25 ms".
std::string spellMicroseconds(double microseconds);

struct Report {
  struct Kernel {
    std::string source;
    /// One GE operator, or the members of a group.
    std::vector<std::string> operators;
    Engine engine;
    int64_t ddrBytes;
    std::string backend;
    /// At most, that CANN adds inside this launch.
    int64_t hiddenKernels = 0;
    /// An estimate.
    double microseconds = 0;
    /// From a device profile, if one was given and has this kernel.
    std::optional<double> measuredMicroseconds;
    /// What a profile knows it by: its launch, the inputs of its first
    /// operator, and the outputs of its last.
    std::string name;
    decltype(KernelOutline::inputs) inputs;
    decltype(KernelOutline::outputs) outputs;
  };

  /// Why a producer and its consumer stay separate kernels.
  struct RefusedFusion {
    std::string producer, consumer, rule, reason;
  };

  /// What plans are compared by.
  struct Totals {
    int64_t kernels, transData, conversionBytes;
    std::optional<int64_t> memoryBytes;
    /// An estimate.
    std::optional<double> microseconds;

    std::array<std::string, 4> spell() const;
  };

  /// The plan that a GE graph came with, and the fusion rules that it breaks.
  struct Audit {
    struct Finding {
      std::string node, rule, reason;
    };

    Totals totals() const;
    /// One sentence, without its full stop.
    std::string describe() const;

    GePlan plan;
    int64_t groups = 0;
    std::vector<Finding> findings;
    /// The estimate for that plan, with the groups that we would form in it.
    std::optional<double> microseconds;
    /// Whether our own plan came out slower, so that this one stays.
    bool isKept = false;
  };

  /// A device profile, beside what the time model says of the same kernels.
  struct Profile {
    /// All runs of one kind of kernel.
    struct Entry {
      std::string name, type;
      int64_t runs;
      /// Their median.
      double measured;
      /// None if the profile has no shapes.
      std::optional<double> estimated;
    };

    /// Heaviest first.
    std::vector<Entry> entries;
    /// Of the estimates, as a share of the measured times.
    std::optional<double> medianError;
  };

  /// `function` is a list of launches.
  Report(mlir::func::FuncOp function, const Target &target,
         Decisions decisions);

  /// Counts in a segment of the program that this report describes.
  void addSegment(const Report &segment);

  Totals totals() const;
  void printJson(llvm::raw_ostream &os) const;
  void printSummary(llvm::raw_ostream &os) const;
  /// The nodes that need a precaution, as ATC's `--keep_dtype` takes them.
  void printKeptNodes(llvm::raw_ostream &os) const;

  std::string socVersion;
  Decisions::Precisions precisions;
  std::vector<Kernel> kernels;
  std::vector<Decisions::Conversion> conversions;
  std::vector<RefusedFusion> refusals;
  /// The sum of the kernels' estimates.
  double estimatedMicroseconds = 0;
  /// The same if no fused or generated kernel is built, and if every float32
  /// tensor were float16.
  double estimatedWithoutBinaries = 0, estimatedIn16Bits = 0;
  /// The part of the estimate that starting kernels takes.
  double launchMicroseconds = 0;
  std::optional<Profile> profile;
  int64_t formatCost = 0;
  int64_t formatCostLowerBound = 0;
  int64_t launchesWithoutBinaries = 0;
  /// If only the kernels that we generate are built.
  int64_t launchesWithGenerated = 0;
  /// Their members that run on the AI CPU until then.
  int64_t membersOnAiCpu = 0;
  /// At most, that CANN adds inside our launches.
  int64_t hiddenKernels = 0;
  int64_t transData = 0;
  int64_t conversionBytes = 0;
  int64_t ddrBytes = 0;
  int64_t arenaBytes = 0;
  int64_t arenaLowerBound = 0;
  /// Whether the runtime sizes the arena, for tensors of unbounded size.
  bool arenaGrows = false;
  /// What each unbounded dim counts as in the byte figures, if there is one.
  std::optional<int64_t> assumedDim;
  int64_t scratchBytes = 0;
  int64_t weightsBytes = 0;
  std::optional<Audit> audit;
  /// The same graph under `FormatStrategy::Ge`.
  std::optional<Totals> geStrategy;
  /// Whether that was estimated faster than the solver's plan, and so is this.
  bool takesGeStrategy = false;

  /// Whether a session captures the launches, and replays them.
  bool isCapturable = false;
  std::string entryName;
  /// Of a model with several entry points, each of them. This report is then
  /// that of a decoder's step, or else of the first.
  std::vector<Report> entries;
  /// Of a model with control flow, or dims from data. Each counts once here.
  int64_t segments = 0;

private:
  void add(const SizedLaunch &sized, const Target &target);
  void printFigures(llvm::json::OStream &json) const;
  void printLaunches(llvm::json::OStream &json) const;
};

} // namespace tbe

#endif // TBE_COMPILER_REPORT_H
