#include "Geometry.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>

using namespace tbe;
using namespace tbe::detail;

// Arithmetic on dims. Unknown dims and overflow both carry through.
static constexpr int64_t kOverflow = -2;

static int64_t times(int64_t a, int64_t b) {
  int64_t product = 0;
  if (a < 0 || b < 0)
    return std::min(a, b);
  return __builtin_mul_overflow(a, b, &product) ? kOverflow : product;
}

static int64_t plus(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (a < 0 || b < 0)
    return std::min(a, b);
  return __builtin_add_overflow(a, b, &sum) ? kOverflow : sum;
}

static int64_t ceilDiv(int64_t a, int64_t b) {
  return a <= 0 ? a : (a - 1) / b + 1;
}

static int64_t roundUp(int64_t a, int64_t b) { return times(ceilDiv(a, b), b); }

namespace {

/// The sizes of a filter whose groups are merged, `merged` at a time.
struct GroupBlocks {
  int64_t outputsPerGroup;
  int64_t merged;
};

/// A weight matrix of `inputRows` and then state rows, by gates of `hidden`.
struct Gates {
  int64_t inputRows;
  int64_t hidden;
  int64_t paddedHidden;
};

class Geometry {
public:
  static absl::StatusOr<Geometry> create(const Layout &layout, ShapeRef shape);

  Shape storageShape() const;
  absl::StatusOr<ElementMap> elementMap() const;

private:
  Geometry(const Layout &layout, ShapeRef shape)
      : layout(layout), recipe(*findRecipe(layout.storage)), shape(shape),
        c0(layout.c0.value_or(16)) {}

  absl::Status regroup();
  absl::Status mergeGroups();
  absl::Status mergeHW();
  absl::Status alignRnnGates(const RnnSizes &sizes);
  absl::Status alignLstmGates();
  void alignGates(int64_t inputRows, int64_t hidden, int64_t gateCount);

  int64_t radix(const Digit &digit) const;
  std::vector<Piece> pieces(const PerAxis &strides) const;

  const Layout &layout;
  const Recipe &recipe;
  ShapeRef shape;
  int64_t c0;
  std::string names;
  /// Sizes before and after regrouping.
  PerAxis extent = {}, regrouped = {};
  std::optional<GroupBlocks> blocks;
  std::optional<Gates> gates;
};

} // namespace

bool tbe::keepsOrder(const Layout &layout) {
  return layout.origin == layout.storage || layout.storage == Format::ND ||
         (layout.origin == Format::ND && isOriginFormat(layout.storage));
}

/// The axes that CANN assumes for a tensor of rank 2, 3 and 4.
static std::string_view defaultAxes(Format origin, size_t rank) {
  static const std::map<Format, std::array<std::string_view, 3>> table = {
      {Format::NCHW, {"CH", "CHW"}},
      {Format::NHWC, {"HW", "HWC"}},
      {Format::HWCN, {"CN", "WCN"}},
      {Format::CHWN, {"WN", "HWN"}},
      {Format::NDHWC, {"WC", "HWC", "DHWC"}},
      {Format::NCDHW, {"HW", "DHW", "CDHW"}},
      {Format::DHWCN, {"CN", "WCN", "HWCN"}},
      {Format::DHWNC, {"NC", "WNC", "HWNC"}}};
  if (rank == axisNames(origin).size())
    return axisNames(origin);
  return rank < 2 ? std::string_view("C", rank) : table.at(origin)[rank - 2];
}

absl::StatusOr<std::string> detail::nameDims(const Layout &layout,
                                             size_t rank) {
  const Recipe *recipe = findRecipe(layout.storage);
  std::string_view named = axisNames(layout.origin);
  if (!named.empty() && rank > named.size())
    return invalid("L7: origin format ", layout.origin, " names ", named.size(),
                   " axes, but the tensor has rank ", rank,
                   "; use ND for unnamed axes");
  if (size_t stored = axisNames(layout.storage).size();
      named.empty() && stored != 0 && rank > stored)
    return invalid("L7: storage format ", layout.storage, " names ", stored,
                   " axes, but the tensor has rank ", rank,
                   "; use ND for unnamed axes");
  if (!layout.axes.empty() && layout.axes.size() != rank)
    return invalid("L8: axes \"", layout.axes, "\" name ", layout.axes.size(),
                   " dims, but the tensor has rank ", rank,
                   "; give one letter for each dim");

  if (recipe && !recipe->trailingAxes.empty() && !keepsOrder(layout)) {
    std::string trailing(recipe->trailingAxes);
    if (named.empty() && !layout.axes.empty())
      return layout.axes;
    if (rank >= trailing.size())
      return std::string(rank - trailing.size(), 'B') + trailing;
    // CANN reads a vector as a column.
    if (rank == 1 && trailing == "NC")
      return "N";
    return invalid("L9: ", layout.storage, " tiles the last ", trailing.size(),
                   " dims, but the tensor has rank ", rank, "; reshape it");
  }
  if (!layout.axes.empty())
    return layout.axes;
  if (!named.empty())
    return std::string(defaultAxes(layout.origin, rank));
  if (!recipe || keepsOrder(layout))
    return std::string(rank, 'B');
  if (rank == 4)
    return "NCHW";
  if (rank == 2 && layout.storage == Format::FRACTAL_Z)
    return "CN";
  return invalid("L9: ", layout.storage,
                 " needs named axes, but the tensor is ND of rank ", rank,
                 "; use an origin format such as NCHW");
}

absl::StatusOr<Geometry> Geometry::create(const Layout &layout,
                                          ShapeRef shape) {
  Geometry geometry(layout, shape);
  TBE_ASSIGN_OR_RETURN(geometry.names, nameDims(layout, shape.size()));
  geometry.extent.fill(1);
  for (size_t i = 0; i < shape.size(); ++i) {
    int64_t &extent = geometry.extent[axisOf(geometry.names[i])];
    extent = times(extent, shape[i]);
  }
  geometry.regrouped = geometry.extent;
  TBE_RETURN_IF_ERROR(geometry.regroup());
  for (char letter : geometry.names)
    if (Axis axis = axisOf(letter);
        axis != B && geometry.extent[axis] > 1 && !geometry.recipe.uses(axis))
      return invalid("L16: ", layout.storage, " has no room for axis ",
                     std::string(1, letter), ", which is ",
                     geometry.extent[axis],
                     "; make it 1 or use another format");
  return geometry;
}

absl::Status Geometry::regroup() {
  switch (recipe.regrouping) {
  case Regrouping::None:
    break;
  case Regrouping::Groups:
    return layout.groups > 1 ? mergeGroups() : absl::OkStatus();
  case Regrouping::MergeHW:
    return mergeHW();
  case Regrouping::RnnGates:
    return alignRnnGates(layout.rnn.value_or(RnnSizes{}));
  case Regrouping::LstmGates:
    return alignLstmGates();
  }
  return absl::OkStatus();
}

absl::Status Geometry::mergeGroups() {
  if (extent[N] >= 0 && extent[N] % layout.groups != 0)
    return invalid("L10: ", layout.groups, " groups do not divide the ",
                   extent[N], " output channels; correct `groups`");
  if (extent[N] < 0 || extent[C] < 0) {
    regrouped[G] = regrouped[N] = regrouped[C] = kUnknownDim;
    return absl::OkStatus();
  }
  int64_t perGroup = extent[N] / layout.groups;
  int64_t merged =
      std::min(layout.groups, std::lcm(c0 / std::gcd(extent[C], c0),
                                       16 / std::gcd(perGroup, 16)));
  blocks = {perGroup, merged};
  regrouped[G] = ceilDiv(layout.groups, merged);
  regrouped[C] = times(merged, extent[C]);
  regrouped[N] = times(merged, perGroup);
  return absl::OkStatus();
}

absl::Status Geometry::mergeHW() {
  if (extent[C] > 4)
    return invalid("L11: ", layout.storage, " holds at most 4 channels, not ",
                   extent[C], "; use FRACTAL_Z");
  regrouped[H] = extent[H] = times(extent[H], extent[W]);
  regrouped[W] = extent[W] = 1;
  return absl::OkStatus();
}

void Geometry::alignGates(int64_t inputRows, int64_t hidden,
                          int64_t gateCount) {
  gates = {inputRows, hidden, roundUp(hidden, c0)};
  regrouped[N] = times(gateCount, gates->paddedHidden);
  regrouped[C] = extent[C] < 0 || inputRows < 0
                     ? kUnknownDim
                     : plus(roundUp(inputRows, 16), extent[C] - inputRows);
}

absl::Status Geometry::alignRnnGates(const RnnSizes &sizes) {
  int64_t state = sizes.state.value_or(sizes.hidden), rows = extent[C];
  if (extent[N] >= 0 && extent[N] % sizes.hidden != 0)
    return invalid("L12: the last dim is ", extent[N],
                   ", which is no multiple of the hidden size ", sizes.hidden,
                   "; correct `rnn`");
  bool stacked = rows == plus(sizes.input, state);
  if (recipe.uses(C) && rows >= 0 && !stacked && rows != sizes.input &&
      rows != state)
    return invalid("L12: the matrix has ", rows,
                   " rows, which is not the input size ", sizes.input,
                   ", the state size ", state, " or their sum; correct `rnn`");
  alignGates(stacked ? sizes.input : 0, sizes.hidden,
             ceilDiv(extent[N], sizes.hidden));
  return absl::OkStatus();
}

absl::Status Geometry::alignLstmGates() {
  int64_t hidden = ceilDiv(extent[N], 4);
  if ((extent[N] >= 0 && extent[N] % 4 != 0) ||
      (extent[C] >= 0 && extent[C] < hidden))
    return invalid("L12: ", layout.storage,
                   " needs N = 4 * hidden and C = input + hidden, but N is ",
                   extent[N], " and C is ", extent[C], "; correct the shape");
  alignGates(hidden < 0 ? hidden : extent[C] - hidden, hidden, 4);
  return absl::OkStatus();
}

int64_t Geometry::radix(const Digit &digit) const {
  int64_t width = digit.width(c0);
  return digit.kind == Digit::Inner ? width
                                    : ceilDiv(regrouped[digit.axis], width);
}

Shape Geometry::storageShape() const {
  Shape result;
  for (size_t i = 0; i < shape.size(); ++i)
    if (names[i] == 'B')
      result.push_back(shape[i]);
  for (const std::vector<Digit> &digits : recipe.dims) {
    result.push_back(1);
    for (const Digit &digit : digits)
      result.back() = times(result.back(), radix(digit));
  }
  return result;
}

std::vector<Piece> Geometry::pieces(const PerAxis &strides) const {
  std::vector<Piece> result;
  if (numElements(shape) == 0)
    return result;
  if (blocks) {
    for (int64_t group = 0; group < layout.groups; ++group) {
      Piece &piece = result.emplace_back(
          Piece{group * blocks->outputsPerGroup * strides[N], extent});
      piece.count[N] = blocks->outputsPerGroup;
      piece.start[G] = group / blocks->merged;
      piece.start[N] = group % blocks->merged * blocks->outputsPerGroup;
      piece.start[C] = group % blocks->merged * extent[C];
    }
  } else if (gates) {
    for (int64_t gate = 0; gate * gates->hidden < extent[N]; ++gate) {
      Piece input{gate * gates->hidden * strides[N], extent};
      input.count[N] = gates->hidden;
      input.start[N] = gate * gates->paddedHidden;
      Piece state = input;
      input.count[C] = gates->inputRows;
      state.count[C] -= gates->inputRows;
      state.originOffset += gates->inputRows * strides[C];
      state.start[C] = roundUp(gates->inputRows, 16);
      result.insert(result.end(), {input, state});
    }
  } else if (size_t rows = names.find("NB"); rows != std::string::npos) {
    // The batches before the rows have another stride than those after them.
    PerAxis count = extent;
    count[B] = numElements(shape.subspan(rows + 1)) / extent[C];
    for (int64_t first = 0; first < extent[B]; first += count[B]) {
      result.push_back({first * extent[N] * extent[C], count});
      result.back().start[B] = first;
    }
  } else {
    result.push_back({0, extent});
  }
  return result;
}

absl::StatusOr<ElementMap> Geometry::elementMap() const {
  if (recipe.placement == Placement::Unknown)
    return invalid("where ", layout.storage,
                   " puts each element is not established");
  if (recipe.placement == Placement::KnownForC0Of16 && c0 != 16)
    return invalid("where ", layout.storage,
                   " puts each element is established only for C0 = 16");

  ElementMap map;
  Shape strides = rowMajorStrides(shape);
  // The last dim that is longer than 1 gives the stride of merged dims.
  for (size_t i = 0; i < shape.size(); ++i) {
    Axis axis = axisOf(names[i]);
    if (axis == W && recipe.regrouping == Regrouping::MergeHW)
      axis = H;
    if (shape[i] > 1)
      map.originStrides[axis] = strides[i];
  }

  int64_t stride = 1;
  for (const std::vector<Digit> &digits : std::views::reverse(recipe.dims)) {
    for (const Digit &digit : std::views::reverse(digits)) {
      AxisStrides &axis = map.storageStrides[digit.axis];
      axis.tile = digit.width(c0);
      (digit.kind == Digit::Inner ? axis.inner : axis.outer) += stride;
      stride *= radix(digit);
    }
  }
  map.storageStrides[B].outer = stride;
  map.pieces = pieces(map.originStrides);
  return map;
}

/// Formats that tile the last dims leave a scalar alone.
static bool keepsShape(const Layout &layout, ShapeRef shape) {
  return keepsOrder(layout) ||
         (shape.empty() && !findRecipe(layout.storage)->trailingAxes.empty());
}

absl::StatusOr<Shape> detail::computeStorageShape(const Layout &layout,
                                                  ShapeRef shape) {
  if (keepsOrder(layout))
    TBE_RETURN_IF_ERROR(nameDims(layout, shape.size()).status());
  if (keepsShape(layout, shape))
    return Shape(shape.begin(), shape.end());
  TBE_ASSIGN_OR_RETURN(Geometry geometry, Geometry::create(layout, shape));
  Shape result = geometry.storageShape();
  if (std::ranges::count(result, kOverflow) != 0)
    return invalid("L13: ", stringifyShape(shape), " as ", layout.storage,
                   " overflows 64 bits; split the tensor");
  return result;
}

absl::StatusOr<ElementMap> detail::computeElementMap(const Layout &layout,
                                                     ShapeRef shape) {
  if (keepsShape(layout, shape)) {
    ElementMap map{{Piece{}}};
    map.pieces[0].count.fill(1);
    map.pieces[0].count[B] = numElements(shape);
    map.originStrides[B] = map.storageStrides[B].outer = 1;
    return map;
  }
  TBE_ASSIGN_OR_RETURN(Geometry geometry, Geometry::create(layout, shape));
  return geometry.elementMap();
}
