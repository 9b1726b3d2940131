// Static AIPP, as operators before the model.

#ifndef TBE_LIB_COMPILER_BOUNDARY_AIPP_H
#define TBE_LIB_COMPILER_BOUNDARY_AIPP_H

#include "AippConfig.h"

#include "mlir/IR/Value.h"

namespace tbe {

/// Makes `input` the bytes of a picture, and gives its readers what `config`
/// makes of those.
mlir::LogicalResult insertAipp(const AippConfig &config,
                               mlir::BlockArgument input);

/// The same for each Aipp node of a GE graph, which CANN forbids launching.
mlir::LogicalResult replaceAippNodes(mlir::Block &graph);

} // namespace tbe

#endif // TBE_LIB_COMPILER_BOUNDARY_AIPP_H
