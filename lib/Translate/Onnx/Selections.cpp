// Operators whose data decides how many results there are. Their kernels have
// shapes that are known when they are launched: the count is read in between.

#include "HostSteps.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::onnx_import;
using enum ElementwiseKind;

static Expr places(Node &node, const Size &count) {
  return node.range(0, count).cast(node.builder.getI32Type());
}

static Expr runningSum(Expr x) {
  return nodeOf(x).create<CumSumOp>(x.element(), x, 0, false, false);
}

/// A vector of `size` that has each of `values` at its place in `at`.
static Expr scattered(Expr values, Expr at, const Size &size) {
  return nodeOf(at).create<ScatterOp>(values.element(), ScatterKind::Replace,
                                      values.like(0).expand(size), at, values,
                                      0);
}

/// Where a vector of bool is true, in int32.
static Expr placesOfTrue(Expr mask) {
  Node &node = nodeOf(mask);
  Size length = mask.size(0);
  node.require(length.dim() <= INT32_MAX, "it takes at most 2^31 - 1 elements");
  Expr ones = mask.cast(node.builder.getI32Type());
  // All that are false go to a spare first place.
  Expr targets = runningSum(ones) * ones;
  Size count = readDims(ones.reduce(ReduceKind::Sum, 0), length)[0];
  return scattered(places(node, length), targets, count + 1).slice(0, 1, count);
}

static Value convertNonZero(Node &node) {
  Expr x = node.input();
  Sizes sizes = x.rank() == 0 ? Sizes{1} : x.sizes(), strides;
  x = x.flatten(0, x.rank());
  Expr found = placesOfTrue(dataTypeOf(x) == DataType::Bool
                                ? x
                                : x.apply(NotEqual, x.like(0)))
                   .flatten(0, 0);
  for (size_t axis = 1; axis <= sizes.size(); ++axis)
    strides.push_back(product(ArrayRef(sizes).drop_front(axis)));
  auto column = [&](ArrayRef<Size> values) {
    Sizes positive = llvm::map_to_vector<4>(
        values, [](const Size &size) { return maxOf(size, 1); });
    return node.ints(positive, {std::ssize(values), 1}).cast(found.element());
  };
  if (sizes.size() > 1)
    found = (found / column(strides)).apply(FloorMod, column(sizes));
  return found.cast(node.builder.getI64Type());
}

/// Input 0, as a vector unless the node has an axis, and that axis.
static std::pair<Expr, int64_t> alongAxisOrFlat(Node &node) {
  Expr x = node.input();
  if (node.has("axis"))
    return {x, node.axisAttr(0)};
  return {x.flatten(0, x.rank()), 0};
}

static Value convertCompress(Node &node) {
  auto [x, axis] = alongAxisOrFlat(node);
  Expr mask = node.input(1, 1);
  node.require(dataTypeOf(mask) == DataType::Bool,
               "its condition must be bool");
  return x.gather(
      placesOfTrue(mask.slice(0, 0, minOf(mask.size(0), x.size(axis)))), axis);
}

static Expr ascendingOrder(Expr keys) {
  return topK(keys, keys.size(0), /*smallest=*/true).second;
}

static Value convertUnique(Node &node) {
  auto [x, axis] = alongAxisOrFlat(node);
  Dims permutation = llvm::to_vector(llvm::seq(x.rank()));
  std::rotate(permutation.begin(), permutation.begin() + axis,
              permutation.begin() + axis + 1);
  Expr rows = x.transpose(permutation).flatten(1, x.rank());
  constexpr int64_t kMostColumns = 64;
  Size length = rows.size(0);
  int64_t columns = rows.size(1).dim();
  node.require(columns > 0 && columns <= kMostColumns,
               "each slice along its axis needs a static size from 1 to " +
                   Twine(kMostColumns));
  // Each sort keeps the order of equals, so the last column goes first.
  Expr all = places(node, length), order = all;
  for (int64_t column = columns - 1; column >= 0; --column)
    order = order.gather(
        ascendingOrder(
            rows.slice(1, column, 1).unflatten(1, {}).gather(order, 0)),
        0);
  Expr before = order.gather((all - 1).apply(Maximum, all.like(0)), 0);
  Expr isNew = rows.gather(order, 0)
                   .apply(NotEqual, rows.gather(before, 0))
                   .cast(all.element())
                   .reduce(ReduceKind::Max, 1)
                   .unflatten(1, {})
                   .apply(Greater, all.like(0))
                   .apply(Or, all.apply(Equal, all.like(0)));
  Expr starts = placesOfTrue(isNew), firsts = order.gather(starts, 0);
  Size count = starts.size(0);
  Expr inverse =
           scattered(runningSum(isNew.cast(all.element())) - 1, order, length),
       counts = starts.concat(node.ints(length, 1).cast(all.element()), 0)
                    .slice(0, 1, count) -
                starts;
  if (node.intAttr("sorted", 1) == 0) {
    Expr asMet = ascendingOrder(firsts);
    firsts = firsts.gather(asMet, 0);
    counts = counts.gather(asMet, 0);
    inverse = scattered(places(node, count), asMet, count).gather(inverse, 0);
  }
  for (Expr result : {firsts, inverse, counts})
    node.moreResults.push_back(result.cast(node.builder.getI64Type()));
  return x.gather(firsts, axis);
}

static Value convertNonMaxSuppression(Node &node) {
  ImplicitLocOpBuilder &builder = node.builder;
  Type real = builder.getF32Type(), i32 = builder.getI32Type();
  Expr boxes = node.input(0, 3).cast(real),
       scores = node.input(1, 3).cast(real);
  Size images = scores.size(0), classes = scores.size(1),
       length = scores.size(2);
  node.require(boxes.size(2) == 4, "a box must have four numbers");
  boxes = boxes.unflatten(1, length).unflatten(0, images);
  if (node.intAttr("center_point_box", 0)) {
    Expr centres = boxes.slice(2, 0, 2), halves = boxes.slice(2, 2, 2) * 0.5;
    boxes = (centres - halves).concat(centres + halves, 2);
  }
  Size most = node.hasInput(2) ? readCount(node, 2) : 0;
  most = most.isKnown() ? minOf(most, length) : length;
  auto threshold = [&](size_t index, double fallback) {
    return node.hasInput(index) ? node.input(index).cast(real).reshape({})
                                : scores.like(fallback);
  };
  Expr overlap = threshold(3, 0), least = threshold(4, -INFINITY);
  scores = scores.flatten(0, 2);

  auto suppress = [&](const Size &line) {
    Size image = floorDiv(line, classes);
    auto op = GenericOp::create(
        builder, TypeRange{node.typeOf(most, i32), node.typeOf({}, i32)},
        "NonMaxSuppressionV4",
        ValueRange{boxes.slice(0, image, 1).unflatten(0, {}),
                   scores.slice(0, line, 1).unflatten(0, {}),
                   node.ints(most, {}).cast(i32), overlap, least},
        builder.getDictionaryAttr(NamedAttribute("pad_to_max_output_size",
                                                 builder.getBoolAttr(true))),
        nullptr, nullptr);
    Size count = readDims(node(op.getResult(1)), most)[0];
    return node.ints({image, line - image * classes}, {1, 2})
        .expand({count, 2})
        .concat(node(op.getResult(0))
                    .slice(0, 0, count)
                    .flatten(1, 1)
                    .cast(builder.getI64Type()),
                1);
  };
  if (images * classes == 1)
    return suppress(0);
  return repeat(node, images * classes, 1, {},
                [&](const Size &line, ArrayRef<Expr>) {
                  return LoopStep{1, {}, {suppress(line)}};
                })[0];
}

void onnx_import::addSelectionConverters(Converters &converters) {
  converters["Compress"] = {convertCompress};
  converters["NonMaxSuppression"] = {convertNonMaxSuppression};
  converters["NonZero"] = {convertNonZero};
  converters["Unique"] = {convertUnique,
                          "along an axis, slices of at most 64 elements"};
}
