// Puts a function's body in a given launch order.

#ifndef TBE_LIB_TRANSFORMS_REORDER_H
#define TBE_LIB_TRANSFORMS_REORDER_H

#include "tbe/Analysis/LaunchOrder.h"

namespace tbe {

/// Constants come first, and each view just after its source.
void reorder(mlir::Block &block, const LaunchOrder &order);

} // namespace tbe

#endif // TBE_LIB_TRANSFORMS_REORDER_H
