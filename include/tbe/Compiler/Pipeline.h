// All stages in order, and the registration of what they need.

#ifndef TBE_COMPILER_PIPELINE_H
#define TBE_COMPILER_PIPELINE_H

#include "tbe/Transforms/Passes.h"

namespace tbe {

/// ATC's values of `--buffer_optimize`. L2 is left to the hardware, so that
/// `l2_optimize` is `Off` too.
enum class BufferOptimize : uint8_t { Off, L1 };

llvm::cl::ValuesClass bufferOptimizeValues();

/// Samples on which `auto` finds out how much it can narrow.
struct Calibration {
  /// A `.npy` file for each input, and further rounds for further samples.
  std::vector<std::string> inputs;
  double tolerance = kDefaultTolerance;
};

struct PipelineOptions {
  /// If it names no chip, the module's `tbe.target` does.
  TargetSpec target;
  FormatOptions formats;
  /// As `--tbe-pin-layouts` takes them.
  std::string pins;
  BufferOptimize bufferOptimize = BufferOptimize::Off;
  Calibration calibration;
  Progress progress;
  /// As ATC's `--input_fp16_nodes`, `--output_type` and `--insert_op_conf`.
  std::string float16Inputs, outputType, aippConfig;
  /// How many tokens a decoder keeps on the device. See
  /// docs/language-models.md.
  std::optional<int64_t> kvCache;
  /// The shapes, each as `--input-shape` takes them, that get a static plan.
  std::vector<std::string> gears;
  /// The files of ATC's `--modify_mixlist` and `--fusion_switch_file`.
  std::string mixlist, fusionSwitches;
};

/// Adds the passes from a graph to a list of launches. `log` may be null.
void buildLaunchPipeline(mlir::OpPassManager &passes,
                         const PipelineOptions &options,
                         DecisionLog *log = nullptr);

/// The dialects that a model may be written in, and those it is lowered to.
void registerDialects(mlir::DialectRegistry &registry);

/// Every pass of this project, and `--tbe-pipeline`, for an opt-style driver.
void registerPasses();

} // namespace tbe

#endif // TBE_COMPILER_PIPELINE_H
