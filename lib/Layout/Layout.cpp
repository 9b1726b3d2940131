#include "tbe/Layout/Layout.h"

#include "Geometry.h"

#include <algorithm>
#include <bit>

using namespace tbe;
using namespace tbe::detail;

bool tbe::takesC0(Format storage) {
  const Recipe *recipe = findRecipe(storage);
  return recipe && std::ranges::any_of(recipe->dims, [](const auto &digits) {
           return std::ranges::any_of(digits, &Digit::ofC0);
         });
}

bool tbe::hasShapeRule(const Layout &layout) {
  return layout.origin == layout.storage ||
         (isOriginFormat(layout.origin) &&
          (layout.storage == Format::ND || findRecipe(layout.storage)));
}

static bool isSubsequence(std::string_view part, std::string_view whole) {
  for (char letter : whole)
    if (part.starts_with(letter))
      part.remove_prefix(1);
  return part.empty();
}

/// Whether the storage format has a place for each axis of the origin, and the
/// origin an axis for each place.
static bool axesAgree(const Layout &layout, const Recipe &recipe) {
  if (keepsOrder(layout) || !recipe.trailingAxes.empty())
    return true;
  bool hasDepth = axisNames(layout.origin).size() == 5;
  // CANN gives an image a depth of 1, but not a filter.
  return hasDepth == recipe.uses(D) ||
         (!hasDepth && layout.storage == Format::NDC1HWC0);
}

/// Whether `axes` puts batches between the rows and the columns, as in BNBC.
static bool namesHeads(const Layout &layout) {
  std::string matrix = layout.axes;
  std::erase(matrix, 'B');
  return layout.origin == Format::ND && layout.storage == Format::FRACTAL_NZ &&
         matrix == "NC" && layout.axes.ends_with("BC");
}

absl::Status tbe::verifyLayout(const Layout &layout) {
  const Recipe *recipe = findRecipe(layout.storage);
  auto regroups = [&](Regrouping how) {
    return recipe && recipe->regrouping == how;
  };
  // An origin that is already blocked is never tiled again.
  bool tiles = layout.origin != layout.storage && hasShapeRule(layout);

  if (recipe && tiles && !axesAgree(layout, *recipe))
    return invalid("L1: ", layout.origin, " cannot be stored as ",
                   layout.storage,
                   "; a 3-D format (with D) pairs only with another");
  if (layout.c0.has_value() != (tiles && takesC0(layout.storage)))
    return layout.c0 ? invalid("L2: ", layout.origin, " as ", layout.storage,
                               " takes no C0, but has c0 = ", *layout.c0,
                               "; remove it")
                     : invalid("L2: ", layout.storage,
                               " needs its tile width; add c0 = 16 or another");
  int64_t leastC0 = regroups(Regrouping::MergeHW) ? 4 : 1;
  if (layout.c0 && (*layout.c0 < leastC0 || *layout.c0 > 16384 ||
                    !std::has_single_bit(static_cast<uint64_t>(*layout.c0))))
    return invalid("L3: c0 is ", *layout.c0, "; use a power of two from ",
                   leastC0, " to 16384");
  if (layout.groups < 1 || layout.groups > 65535)
    return invalid("L4: groups is ", layout.groups, "; use 1 to 65535");
  if (layout.groups > 1 && !regroups(Regrouping::Groups))
    return invalid("L4: ", layout.storage, " cannot have ", layout.groups,
                   " groups; only FRACTAL_Z and FRACTAL_Z_3D can");
  if (!isSubsequence(layout.axes, axisNames(layout.origin)) &&
      !namesHeads(layout))
    return invalid("L5: axes \"", layout.axes, "\" are not axes of ",
                   layout.origin, "; use its letters in their order");
  if (layout.rnn.has_value() != (tiles && regroups(Regrouping::RnnGates)))
    return invalid("L6: ", layout.storage,
                   layout.rnn ? " takes no RNN sizes; remove them"
                              : " needs the input and hidden size; add them");
  RnnSizes sizes = layout.rnn.value_or(RnnSizes{});
  for (auto [name, size] : {std::pair{"input", sizes.input},
                            {"hidden", sizes.hidden},
                            {"state", sizes.state.value_or(1)}})
    if (size < 1)
      return invalid("L6: the RNN ", name, " size is ", size,
                     "; use 1 or more");
  return absl::OkStatus();
}

absl::StatusOr<Shape> tbe::expandRank(const Layout &layout, ShapeRef shape) {
  Layout plain{.origin = layout.origin, .axes = layout.axes};
  TBE_RETURN_IF_ERROR(verifyLayout(plain));
  TBE_ASSIGN_OR_RETURN(std::string names, nameDims(plain, shape.size()));
  if (axisNames(layout.origin).empty())
    return Shape(shape.begin(), shape.end());
  Shape result;
  for (char letter : axisNames(layout.origin)) {
    size_t dim = names.find(letter);
    result.push_back(dim == std::string::npos ? 1 : shape[dim]);
  }
  return result;
}

absl::StatusOr<Shape> tbe::storageShape(const Layout &layout, ShapeRef shape) {
  TBE_RETURN_IF_ERROR(verifyLayout(layout));
  if (shape.size() > kMaxRank)
    return invalid("L7: the tensor has rank ", shape.size(),
                   ", but CANN's limit is ", kMaxRank, "; merge some dims");
  if (std::ranges::any_of(shape, [](int64_t d) { return d < kUnknownDim; }))
    return invalid("shape ", stringifyShape(shape), " has a negative dim");
  if (!hasShapeRule(layout))
    return invalid("L14: no formula gives the storage shape of ", layout.origin,
                   " as ", layout.storage, "; state it in a #tbe.tensor_desc");
  return computeStorageShape(layout, shape);
}

/// Applies the formula to the lowest and the highest shape, which is sound
/// where no storage dim shrinks as a dim grows.
static absl::StatusOr<ShapeRange> rangeFromCorners(const Layout &layout,
                                                   ShapeRangeRef range) {
  Shape lowest, highest;
  for (const Interval &dim : range) {
    lowest.push_back(dim.min);
    highest.push_back(dim.max.value_or(kUnknownDim));
  }
  TBE_ASSIGN_OR_RETURN(Shape min, storageShape(layout, lowest));
  TBE_ASSIGN_OR_RETURN(Shape max, storageShape(layout, highest));
  ShapeRange result;
  for (size_t i = 0; i < min.size(); ++i)
    result.push_back(
        {min[i], max[i] < 0 ? std::nullopt : std::optional(max[i])});
  return result;
}

static void widen(std::optional<ShapeRange> &hull, const ShapeRange &part) {
  if (!hull)
    hull = part;
  for (size_t i = 0; i < part.size(); ++i) {
    Interval &dim = (*hull)[i];
    dim.min = std::min(dim.min, part[i].min);
    dim.max =
        dim.max && part[i].max ? std::max(dim.max, part[i].max) : std::nullopt;
  }
}

/// Joins the ranges for every valid value of the dims `uneven`.
static void enumerate(const Layout &layout, ShapeRange range,
                      absl::Span<const size_t> uneven,
                      std::optional<ShapeRange> &hull) {
  if (uneven.empty()) {
    if (absl::StatusOr<ShapeRange> part = rangeFromCorners(layout, range);
        part.ok())
      widen(hull, *part);
    return;
  }
  Interval dim = range[uneven.front()];
  for (int64_t step = 0; step <= dim.max.value_or(0) - dim.min; ++step) {
    range[uneven.front()] = {dim.min + step, dim.min + step};
    enumerate(layout, range, uneven.subspan(1), hull);
  }
}

absl::StatusOr<ShapeRange> tbe::storageRange(const Layout &layout,
                                             ShapeRangeRef range) {
  Shape shape;
  for (const Interval &dim : range)
    shape.push_back(dim.max == dim.min ? dim.min : kUnknownDim);
  TBE_RETURN_IF_ERROR(verifyRange(shape, range));
  TBE_ASSIGN_OR_RETURN(Shape storage, storageShape(layout, shape));
  if (keepsOrder(layout) || isStatic(shape))
    return rangeFromCorners(layout, range);

  // Groups and gates can make storage shrink as N or C grows.
  const Recipe &recipe = *findRecipe(layout.storage);
  Regrouping how = recipe.regrouping;
  bool monotonic = how == Regrouping::None || how == Regrouping::MergeHW ||
                   (how == Regrouping::Groups && layout.groups == 1);
  TBE_ASSIGN_OR_RETURN(std::string names, nameDims(layout, shape.size()));
  std::vector<size_t> uneven;
  double combinations = 1;
  for (size_t i = 0; i < shape.size() && !monotonic; ++i) {
    if (shape[i] >= 0 || (names[i] != 'N' && names[i] != 'C'))
      continue;
    uneven.push_back(i);
    combinations *=
        static_cast<double>(range[i].max.value_or(INT64_MAX) - range[i].min) +
        1;
  }
  ShapeRange valid(range.begin(), range.end());
  // No valid shape exceeds what L11 and L16 allow.
  for (size_t i = 0; i < shape.size(); ++i) {
    Axis axis = axisOf(names[i]);
    if (how == Regrouping::MergeHW ? axis != C : axis == B || recipe.uses(axis))
      continue;
    int64_t most = how == Regrouping::MergeHW ? 4 : 1;
    valid[i].max =
        std::clamp(most, valid[i].min, valid[i].max.value_or(INT64_MAX));
  }
  if (uneven.empty())
    return rangeFromCorners(layout, valid);
  constexpr double kMostCombinations = 1 << 16;
  if (combinations > kMostCombinations)
    return widestRange(storage);

  std::optional<ShapeRange> hull;
  enumerate(layout, valid, uneven, hull);
  if (!hull)
    return invalid("no shape within ", stringifyRange(range),
                   " can be stored as ", layout.storage);
  return *hull;
}

absl::StatusOr<int64_t> tbe::storageBytes(const Layout &layout, ShapeRef shape,
                                          DataType dtype) {
  TBE_ASSIGN_OR_RETURN(Shape storage, storageShape(layout, shape));
  return byteSize(storage, dtype);
}

absl::StatusOr<std::vector<int64_t>> tbe::indexMap(const Layout &layout,
                                                   ShapeRef shape) {
  TBE_RETURN_IF_ERROR(byteSize(shape, DataType::Int64).status());
  TBE_RETURN_IF_ERROR(storageBytes(layout, shape, DataType::Int8).status());
  TBE_ASSIGN_OR_RETURN(ElementMap map, computeElementMap(layout, shape));
  std::vector<int64_t> offsets(numElements(shape));
  for (const Piece &piece : map.pieces) {
    for (int64_t i = 0, end = numElements(piece.count); i < end; ++i) {
      int64_t rest = i, origin = piece.originOffset, storage = 0;
      for (size_t axis = 0; axis < NumAxes; ++axis) {
        int64_t x = rest % piece.count[axis];
        rest /= piece.count[axis];
        origin += x * map.originStrides[axis];
        storage += map.storageStrides[axis].offsetOf(piece.start[axis] + x);
      }
      offsets[origin] = storage;
    }
  }
  return offsets;
}
