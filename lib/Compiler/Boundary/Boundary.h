// What a model takes and gives, where the options ask for other than its own.

#ifndef TBE_LIB_COMPILER_BOUNDARY_BOUNDARY_H
#define TBE_LIB_COMPILER_BOUNDARY_BOUNDARY_H

#include "tbe/Compiler/Pipeline.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tbe {

/// Adds the casts and the preprocessing to `function`, and changes its type.
mlir::LogicalResult adaptBoundary(mlir::func::FuncOp function,
                                  const PipelineOptions &options);

} // namespace tbe

#endif // TBE_LIB_COMPILER_BOUNDARY_BOUNDARY_H
