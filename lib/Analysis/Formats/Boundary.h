// Plans a block whose ports are not stored as their types say.

#ifndef TBE_LIB_ANALYSIS_FORMATS_BOUNDARY_H
#define TBE_LIB_ANALYSIS_FORMATS_BOUNDARY_H

#include "tbe/Analysis/FormatPlan.h"

namespace tbe {

/// A form for each argument of a block, and for each operand of its terminator.
/// A side that is empty keeps its own.
struct Boundary {
  llvm::SmallVector<Form, 3> arguments, results;

  bool operator==(const Boundary &) const = default;
};

mlir::FailureOr<FormatPlan> planFormats(mlir::Block &block,
                                        const Target &target,
                                        const FormatOptions &options,
                                        const Boundary &boundary);

} // namespace tbe

#endif // TBE_LIB_ANALYSIS_FORMATS_BOUNDARY_H
