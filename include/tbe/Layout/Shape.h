// Shapes, shape ranges and byte sizes.

#ifndef TBE_LAYOUT_SHAPE_H
#define TBE_LAYOUT_SHAPE_H

#include "tbe/Layout/DataType.h"
#include "tbe/Layout/Status.h"

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"

#include <string>

namespace tbe {

/// CANN's spelling of a dim that is known only at run time.
inline constexpr int64_t kUnknownDim = -1;

/// The most dims that CANN's runtime shape holds.
inline constexpr size_t kMaxRank = 25;

using Shape = absl::InlinedVector<int64_t, 6>;
using ShapeRef = absl::Span<const int64_t>;

/// Inclusive bounds on one dim or value.
struct Interval {
  int64_t min = 0;
  /// Absent if unbounded.
  std::optional<int64_t> max;

  bool contains(const Interval &other) const {
    return min <= other.min && (!max || (other.max && *other.max <= *max));
  }
  bool operator==(const Interval &) const = default;
};

using ShapeRange = absl::InlinedVector<Interval, 6>;
using ShapeRangeRef = absl::Span<const Interval>;

bool isStatic(ShapeRef shape);

/// `1x3x?x224`, or `scalar`.
std::string stringifyShape(ShapeRef shape);
absl::StatusOr<Shape> parseShape(std::string_view text);

/// `1:1,3:3,1:?,224:224`.
std::string stringifyRange(ShapeRangeRef range);
absl::StatusOr<ShapeRange> parseRange(std::string_view text);

/// The range that says no more than `shape` does.
ShapeRange widestRange(ShapeRef shape);

/// Checks that `range` bounds each dim of `shape`, and a static one exactly.
absl::Status verifyRange(ShapeRef shape, ShapeRangeRef range);

/// The element count of a shape that `byteSize` accepts.
int64_t numElements(ShapeRef shape);

/// Row-major strides, in elements, of a shape that `byteSize` accepts.
Shape rowMajorStrides(ShapeRef shape);

/// Fails for an unknown dim, a type of no fixed size, and overflow.
absl::StatusOr<int64_t> byteSize(ShapeRef shape, DataType dtype);

/// What CANN reserves for `bytes`: kernels move whole 32-byte blocks, and may
/// touch one block past the end.
constexpr int64_t reservedSize(int64_t bytes) { return (bytes + 63) / 32 * 32; }

} // namespace tbe

#endif // TBE_LAYOUT_SHAPE_H
