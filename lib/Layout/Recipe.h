// Each storage format, described once as data.

#ifndef TBE_LIB_LAYOUT_RECIPE_H
#define TBE_LIB_LAYOUT_RECIPE_H

#include "tbe/Layout/Format.h"

#include <vector>

namespace tbe::detail {

/// B stands for all leading dims of a matrix, G for a block of merged groups.
enum Axis : uint8_t { B, G, N, C, D, H, W, NumAxes };

Axis axisOf(char letter);

/// One digit of the mixed-radix number that a storage index is.
struct Digit {
  enum Kind : uint8_t { Whole, Outer, Inner };
  Kind kind;
  Axis axis;
  /// The tile width is `tile`, or C0 divided by it if `ofC0`.
  int64_t tile = 1;
  bool ofC0 = false;

  int64_t width(int64_t c0) const { return ofC0 ? c0 / tile : tile; }
};

/// How the axes are rearranged before they are cut into tiles.
enum class Regrouping : uint8_t {
  None,
  /// Convolution groups merge into block-diagonal filters.
  Groups,
  /// H and W become one axis, H.
  MergeHW,
  /// Each gate, and the input and state rows, start on a tile boundary.
  RnnGates,
  /// The same for four gates, with the sizes taken from the shape.
  LstmGates,
};

enum class Placement : uint8_t { Known, KnownForC0Of16, Unknown };

struct Recipe {
  /// The digits of each storage dim, slowest first.
  std::vector<std::vector<Digit>> dims;
  /// If set, the format ignores axis names. These letters name the last dims,
  /// and the dims before them are kept.
  std::string_view trailingAxes;
  Regrouping regrouping = Regrouping::None;
  Placement placement = Placement::Known;

  bool uses(Axis axis) const;
};

/// Null for ND and for formats whose storage shape no formula gives.
const Recipe *findRecipe(Format storage);

} // namespace tbe::detail

#endif // TBE_LIB_LAYOUT_RECIPE_H
