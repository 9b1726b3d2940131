// Chooses the rows and the columns of a nest's tiles, and their sizes.

#ifndef TBE_LIB_BACKEND_ASCENDC_TILING_H
#define TBE_LIB_BACKEND_ASCENDC_TILING_H

#include "Unfolding.h"

namespace tbe::ascendc {

/// The most elements of a tile. Larger ones gain little.
inline constexpr int64_t kLargestTile = 8192;

/// Adds the cheapest nest for `part` to `plan`, or else a refusal.
void tile(const Unfolding::Part &part, const Unfolding &unfolding,
          const VectorUnit &unit, KernelPlan &plan);

/// Sets the steps of its loops, for tiles of about `elements` at most. It stays
/// legal at any size.
void resize(Nest &nest, int64_t elements, const VectorUnit &unit);

/// How many tiles `loop` has at its typical extent.
int64_t typicalTiles(const Loop &loop);

/// In bytes of memory traffic, with what small copies and idle cores waste.
int64_t costOf(const Nest &nest, const VectorUnit &unit);
/// The bytes that it moves.
double trafficOf(const Nest &nest, const VectorUnit &unit);

} // namespace tbe::ascendc

#endif // TBE_LIB_BACKEND_ASCENDC_TILING_H
