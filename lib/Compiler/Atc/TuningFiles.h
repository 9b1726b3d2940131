// The files of ATC's --modify_mixlist and --fusion_switch_file.

#ifndef TBE_LIB_COMPILER_ATC_TUNINGFILES_H
#define TBE_LIB_COMPILER_ATC_TUNINGFILES_H

#include "tbe/Compiler/Pipeline.h"

namespace tbe {

/// Reads those that `options` name into attributes of a module with a target.
std::unique_ptr<mlir::Pass>
createReadTuningPass(const PipelineOptions &options);

} // namespace tbe

#endif // TBE_LIB_COMPILER_ATC_TUNINGFILES_H
