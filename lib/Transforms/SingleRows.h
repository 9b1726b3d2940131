// Matrix products of a single row, on a cube that needs tiles.

#ifndef TBE_LIB_TRANSFORMS_SINGLEROWS_H
#define TBE_LIB_TRANSFORMS_SINGLEROWS_H

#include "tbe/Analysis/FormatPlan.h"

namespace tbe {

/// FRACTAL_NZ pads one row to sixteen, which takes a TransData on either side.
/// As one pixel in NC1HWC0 it is its own bytes, so a product of it with weights
/// becomes a convolution, if that computes in the same types. Says whether any
/// did.
bool convolveSingleRows(mlir::Block &block, const Target &target,
                        const FormatOptions &options);

} // namespace tbe

#endif // TBE_LIB_TRANSFORMS_SINGLEROWS_H
