// Folds a norm into a filter and narrows it, in one pass over the filter.

#ifndef TBE_LIB_LAYOUT_SCALEDROWS_H
#define TBE_LIB_LAYOUT_SCALEDROWS_H

#include <cstddef>
#include <cstdint>

namespace tbe {

/// Multiplies each row of float32 `source` by its own of `factors`, and rounds
/// to float16. Says whether all results are finite. The inputs may have any
/// alignment.
bool narrowScaledRows(const std::byte *source, const std::byte *factors,
                      int64_t rows, int64_t length, std::byte *target);

} // namespace tbe

#endif // TBE_LIB_LAYOUT_SCALEDROWS_H
