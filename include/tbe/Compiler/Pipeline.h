// All stages in order, and the registration of what they need.

#ifndef TBE_COMPILER_PIPELINE_H
#define TBE_COMPILER_PIPELINE_H

#include "tbe/Dialect/Transforms/Passes.h"

namespace tbe {

struct PipelineOptions {
  /// If it names no chip, the module's `tbe.target` does.
  TargetSpec target;
  FormatOptions formats;
  /// As `--tbe-pin-layouts` takes them.
  std::string pins;
};

/// Adds the passes from a graph to a list of launches. `decisions` may be null.
void buildLaunchPipeline(mlir::OpPassManager &passes,
                         const PipelineOptions &options,
                         Decisions *decisions = nullptr);

/// The dialects that a model may be written in, and those it is lowered to.
void registerDialects(mlir::DialectRegistry &registry);

/// Every pass of this project, and `--tbe-pipeline`, for an opt-style driver.
void registerPasses();

} // namespace tbe

#endif // TBE_COMPILER_PIPELINE_H
