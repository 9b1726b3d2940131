#include "tbe/Layout/Shape.h"

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

#include <algorithm>
#include <numeric>

using namespace tbe;

static std::string stringifyDim(int64_t dim) {
  return dim == kUnknownDim ? "?" : std::to_string(dim);
}

static absl::StatusOr<int64_t> parseDim(absl::string_view text) {
  int64_t dim = kUnknownDim;
  if (absl::StripAsciiWhitespace(text) != "?" &&
      (!absl::SimpleAtoi(text, &dim) || dim < kUnknownDim))
    return invalid("'", text, "' is neither a size nor '?'");
  return dim;
}

bool tbe::isStatic(ShapeRef shape) {
  return std::ranges::all_of(shape, [](int64_t dim) { return dim >= 0; });
}

std::string tbe::stringifyShape(ShapeRef shape) {
  if (shape.empty())
    return "scalar";
  return absl::StrJoin(shape, "x", [](std::string *out, int64_t dim) {
    out->append(stringifyDim(dim));
  });
}

absl::StatusOr<Shape> tbe::parseShape(std::string_view text) {
  std::string lower = absl::AsciiStrToLower(std::string(text));
  absl::StripAsciiWhitespace(&lower);
  Shape shape;
  if (lower.empty() || lower == "scalar")
    return shape;
  for (absl::string_view dim : absl::StrSplit(lower, absl::ByAnyChar("x,"))) {
    TBE_ASSIGN_OR_RETURN(shape.emplace_back(), parseDim(dim));
  }
  return shape;
}

std::string tbe::stringifyRange(ShapeRangeRef range) {
  return absl::StrJoin(range, ",", [](std::string *out, const Interval &dim) {
    absl::StrAppend(out, dim.min, ":",
                    stringifyDim(dim.max.value_or(kUnknownDim)));
  });
}

absl::StatusOr<ShapeRange> tbe::parseRange(std::string_view text) {
  ShapeRange range;
  for (const std::string &dim : std::vector<std::string>(
           absl::StrSplit(std::string(text), ',', absl::SkipWhitespace()))) {
    std::vector<std::string> bounds =
        absl::StrSplit(dim, absl::ByAnyChar(":~"));
    if (bounds.size() > 2)
      return invalid("'", dim, "' is not a range such as 1:8 or 1:?");
    TBE_ASSIGN_OR_RETURN(int64_t min, parseDim(bounds.front()));
    TBE_ASSIGN_OR_RETURN(int64_t max, parseDim(bounds.back()));
    range.push_back({min, max < 0 ? std::nullopt : std::optional(max)});
  }
  return range;
}

ShapeRange tbe::widestRange(ShapeRef shape) {
  ShapeRange range;
  for (int64_t dim : shape)
    range.push_back(dim < 0 ? Interval{} : Interval{dim, dim});
  return range;
}

absl::Status tbe::verifyRange(ShapeRef shape, ShapeRangeRef range) {
  if (shape.size() != range.size())
    return invalid("the range bounds ", range.size(), " dims, but shape ",
                   stringifyShape(shape), " has ", shape.size(),
                   "; give bounds for every dim");
  for (size_t i = 0; i < shape.size(); ++i) {
    std::string bounds = stringifyRange({range[i]});
    if (range[i].min < 0 || range[i].max.value_or(INT64_MAX) < range[i].min)
      return invalid("dim ", i, " has the range ", bounds,
                     "; bounds must satisfy 0 <= min <= max");
    if (shape[i] >= 0 && range[i] != Interval{shape[i], shape[i]})
      return invalid("dim ", i, " is ", shape[i], ", but its range is ", bounds,
                     "; use ", shape[i], ":", shape[i], " or make the dim '?'");
  }
  return absl::OkStatus();
}

int64_t tbe::numElements(ShapeRef shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1},
                         std::multiplies<>());
}

Shape tbe::rowMajorStrides(ShapeRef shape) {
  Shape strides(shape.size(), 1);
  for (size_t i = shape.size(); i > 1; --i)
    strides[i - 2] = strides[i - 1] * shape[i - 1];
  return strides;
}

absl::StatusOr<int64_t> tbe::byteSize(ShapeRef shape, DataType dtype) {
  if (!isStatic(shape))
    return invalid("shape ", stringifyShape(shape), " has no fixed size");
  int64_t bits = bitWidth(dtype);
  if (bits == 0)
    return invalid(dtype, " elements have no fixed size");
  // Zero dims are left out, so that strides cannot overflow either.
  for (int64_t dim : shape)
    if (__builtin_mul_overflow(bits, std::max<int64_t>(dim, 1), &bits))
      return invalid("the size of ", stringifyShape(shape), " ", dtype,
                     " overflows 64 bits");
  return numElements(shape) == 0 ? 0 : (bits - 1) / 8 + 1;
}
