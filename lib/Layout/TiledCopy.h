// A copy of rows whose last tile is not full. As two strided copies, each would
// touch only a few bytes of every row.

#ifndef TBE_LIB_LAYOUT_TILEDCOPY_H
#define TBE_LIB_LAYOUT_TILEDCOPY_H

#include "StridedCopy.h"

namespace tbe::detail {

/// A row that is contiguous on one side, and lies in tiles on the other.
struct TiledRow {
  int64_t length, tile, tileStride;
  /// Whether the tiles are the target's, which then get zeros as padding.
  bool packs = true;

  int64_t tiles() const { return (length + tile - 1) / tile; }
};

/// Copies `row` at each offset of `nest`.
void tiledCopy(CopyNest nest, TiledRow row, int64_t elementBytes,
               const std::byte *source, std::byte *target);

} // namespace tbe::detail

#endif // TBE_LIB_LAYOUT_TILEDCOPY_H
