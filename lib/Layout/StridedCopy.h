// The one loop nest behind packing, transposing, slicing and broadcasting.

#ifndef TBE_LIB_LAYOUT_STRIDEDCOPY_H
#define TBE_LIB_LAYOUT_STRIDEDCOPY_H

#include "absl/container/inlined_vector.h"

#include <cstddef>
#include <cstdint>

namespace tbe {

/// One loop of a copy. Strides count elements.
struct CopyLoop {
  int64_t count;
  int64_t sourceStride;
  int64_t targetStride;
  /// How many more iterations write zeros. It should be small, as a tile is.
  int64_t padding = 0;
};

using CopyNest = absl::InlinedVector<CopyLoop, 8>;

/// Copies with SIMD and, if it is large, threads. No two iterations may write
/// the same element.
void stridedCopy(CopyNest nest, int64_t elementBytes, const std::byte *source,
                 std::byte *target);

} // namespace tbe

#endif // TBE_LIB_LAYOUT_STRIDEDCOPY_H
