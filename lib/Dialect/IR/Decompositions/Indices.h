// What is known of the sign of an index.

#ifndef TBE_LIB_DIALECT_IR_DECOMPOSITIONS_INDICES_H
#define TBE_LIB_DIALECT_IR_DECOMPOSITIONS_INDICES_H

#include "mlir/IR/Value.h"

namespace tbe {

/// Whether no index among `indices` that is valid counts from the end.
bool countsFromFront(mlir::Value indices);

} // namespace tbe

#endif // TBE_LIB_DIALECT_IR_DECOMPOSITIONS_INDICES_H
