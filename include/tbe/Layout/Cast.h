// Converts elements from one type to another.

#ifndef TBE_LAYOUT_CAST_H
#define TBE_LAYOUT_CAST_H

#include "tbe/Layout/DataType.h"

namespace tbe {

inline constexpr double kLargestFloat16 = 65504;

/// True for bool, 8- to 64-bit integers, and 16- to 64-bit floats.
bool isCastable(DataType dtype);

/// Floats round to nearest even. A float becomes an integer by truncation,
/// with NaN as 0, and integers wrap. Both types must be castable. `source`
/// may have any alignment.
void castElements(DataType from, const void *source, DataType to, void *target,
                  int64_t count);

} // namespace tbe

#endif // TBE_LAYOUT_CAST_H
