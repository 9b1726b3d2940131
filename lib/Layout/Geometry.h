// A recipe applied to one shape. Shapes, ranges, the index map and the packer
// all derive from this.

#ifndef TBE_LIB_LAYOUT_GEOMETRY_H
#define TBE_LIB_LAYOUT_GEOMETRY_H

#include "Recipe.h"
#include "tbe/Layout/Layout.h"

#include <array>

namespace tbe::detail {

using PerAxis = std::array<int64_t, NumAxes>;

/// A box of elements that regrouping keeps together.
struct Piece {
  /// The offset of its first element in the origin tensor.
  int64_t originOffset = 0;
  PerAxis count;
  /// Where it starts on the regrouped axes.
  PerAxis start = {};
};

/// Coordinate x of an axis lies `x / tile * outer + x % tile * inner` elements
/// into storage.
struct AxisStrides {
  int64_t tile = 1;
  int64_t outer = 0;
  int64_t inner = 0;

  int64_t offsetOf(int64_t x) const {
    return x / tile * outer + x % tile * inner;
  }
};

/// Where every element goes.
struct ElementMap {
  std::vector<Piece> pieces;
  PerAxis originStrides = {};
  std::array<AxisStrides, NumAxes> storageStrides;
};

/// For each dim of `shape`, the axis that the recipe of `layout` sees.
absl::StatusOr<std::string> nameDims(const Layout &layout, size_t rank);

absl::StatusOr<Shape> computeStorageShape(const Layout &layout, ShapeRef shape);
absl::StatusOr<ElementMap> computeElementMap(const Layout &layout,
                                             ShapeRef shape);

} // namespace tbe::detail

#endif // TBE_LIB_LAYOUT_GEOMETRY_H
