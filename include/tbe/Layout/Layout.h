// How a tensor is arranged in device memory. See docs/layouts.md.

#ifndef TBE_LAYOUT_LAYOUT_H
#define TBE_LAYOUT_LAYOUT_H

#include "tbe/Layout/Format.h"
#include "tbe/Layout/Shape.h"

#include <vector>

namespace tbe {

/// The operator attributes that the two RNN formats depend on.
struct RnnSizes {
  int64_t input = 1;
  int64_t hidden = 1;
  /// `hidden` if absent.
  std::optional<int64_t> state;

  bool operator==(const RnnSizes &) const = default;
};

struct Layout {
  Format origin = Format::ND;
  Format storage = Format::ND;
  /// Present exactly if `takesC0(storage)`.
  std::optional<int64_t> c0;
  /// The convolution groups of a filter: CANN's sub-format.
  int64_t groups = 1;
  /// The axes of `origin` that the dims of a low-rank tensor stand for: CANN's
  /// reshape type. Empty means CANN's default.
  std::string axes;
  std::optional<RnnSizes> rnn;

  bool operator==(const Layout &) const = default;
};

/// Whether `storage` has a tile width that its name does not fix.
bool takesC0(Format storage);

/// Whether `layout` stores a tensor as it is, whatever its shape.
bool keepsOrder(const Layout &layout);

/// Whether a formula gives the storage shape of `layout`.
bool hasShapeRule(const Layout &layout);

/// Checks the rules that do not depend on a shape. Messages start with the
/// rule's number in docs/descriptor.md.
absl::Status verifyLayout(const Layout &layout);

/// `shape` with 1s for the axes of `layout.origin` that it lacks.
absl::StatusOr<Shape> expandRank(const Layout &layout, ShapeRef shape);

/// A storage dim is unknown exactly if it depends on an unknown dim.
absl::StatusOr<Shape> storageShape(const Layout &layout, ShapeRef shape);

/// Contains the storage shape of every valid shape within `range`.
absl::StatusOr<ShapeRange> storageRange(const Layout &layout,
                                        ShapeRangeRef range);

absl::StatusOr<int64_t> storageBytes(const Layout &layout, ShapeRef shape,
                                     DataType dtype);

/// For each element in row-major order, its offset in elements in storage.
/// This is the definition that the packer is tested against.
absl::StatusOr<std::vector<int64_t>> indexMap(const Layout &layout,
                                              ShapeRef shape);

} // namespace tbe

#endif // TBE_LAYOUT_LAYOUT_H
