// The start of the pipeline, in the pieces that a comparison stops between.

#ifndef TBE_LIB_COMPILER_PIPELINEPARTS_H
#define TBE_LIB_COMPILER_PIPELINEPARTS_H

#include "tbe/Compiler/Pipeline.h"

namespace tbe {

/// The first entry point. Emits an error unless `module` defines functions and
/// nothing else.
mlir::FailureOr<mlir::func::FuncOp> firstFunction(mlir::ModuleOp module);

/// All passes before the format pass. Both also set the module's target.
void addSimplifyingPasses(mlir::OpPassManager &passes,
                          const PipelineOptions &options, DecisionLog *log);
void addFormatPass(mlir::OpPassManager &passes, const PipelineOptions &options,
                   DecisionLog *log);

/// The format pass, and all that follow it up to tbe.launch. A plan alone
/// needs no sources of kernels.
void addPlanningPasses(mlir::OpPassManager &passes,
                       const PipelineOptions &options, DecisionLog *log,
                       bool needsSources);

/// `options`, with the default chip if neither they nor `module` name one.
PipelineOptions withDefaultChip(PipelineOptions options, mlir::ModuleOp module);

} // namespace tbe

#endif // TBE_LIB_COMPILER_PIPELINEPARTS_H
