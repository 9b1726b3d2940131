// Operators that make or follow indices.

#include "Dialect/IR/Decompositions/Layers.h"
#include "HostSteps.h"
#include "Transforms/Constants.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::onnx_import;
using enum ElementwiseKind;

/// Turns the tuples in the last dim of `indices` into places among `sizes`. A
/// tuple with an index out of range gives a place out of range.
static Expr flattenIndices(Expr indices, ArrayRef<Size> sizes) {
  Node &node = nodeOf(indices);
  int64_t count = std::ssize(sizes), last = indices.rank() - 1;
  Sizes strides;
  for (int64_t i = 0; i < count; ++i)
    strides.push_back(product(sizes.drop_front(i + 1)));
  indices = indices.cast(node.builder.getI64Type());
  Expr limits = node.ints(sizes, count),
       wrapped = indices.apply(FloorMod, limits);
  Expr fits = indices.apply(Less, limits)
                  .apply(And, indices.apply(GreaterEqual, limits.apply(Neg)));
  Expr places = fits.apply(
      Select, {wrapped * node.ints(strides, count), indices.like(0x1p48)});
  return places.reduce(ReduceKind::Sum, last).unflatten(last, {});
}

/// How many dims of input 0, after `first`, each tuple of input 1 addresses.
static int64_t tupleLength(Node &node, int64_t first) {
  Expr indices = node.input(1);
  node.require(
      first >= 0 && first < std::min(indices.rank(), node.input().rank()),
      "the data, " + spell(node.input().sizes()) + ", and the indices, " +
          spell(indices.sizes()) + ", must each have a dim after " +
          Twine(first) + " batch dims");
  int64_t length = indices.size(-1).dim(), most = node.input().rank() - first;
  node.require(length > 0 && length <= most,
               "the indices have the shape " + spell(indices.sizes()) +
                   ", but to address " + spell(node.input().sizes()) +
                   " their last dim must be a static number from 1 to " +
                   Twine(most));
  return length;
}

static Value convertGatherNd(Node &node) {
  Expr x = node.input();
  int64_t batch = node.intAttr("batch_dims", 0),
          length = tupleLength(node, batch);
  Sizes sizes = x.sizes();
  ArrayRef<Size> addressed = ArrayRef(sizes).slice(batch, length);
  Expr places = flattenIndices(node.input(1), addressed);
  if (batch > 0) {
    node.require(Conditions().equal(ArrayRef(sizes).take_front(batch),
                                    ArrayRef(places.sizes()).take_front(batch)),
                 "the data, " + spell(sizes) + ", and the indices, " +
                     spell(node.input(1).sizes()) +
                     ", differ in their batch dims");
    Sizes starts(ArrayRef(sizes).take_front(batch));
    starts.resize(places.rank(), 1);
    places = places + (node.range(0, product(starts)) *
                       node.ints(product(addressed), {}))
                          .reshape(starts);
  }
  return x.flatten(0, batch + length).gather(places, 0);
}

/// CANN's operator has no such reductions, so each place looks at all updates
/// of its line.
static Expr scatterExtreme(Expr x, Expr indices, Expr updates, int64_t axis,
                           bool smallest) {
  Node &node = nodeOf(x);
  node.require(indices.rank() == x.rank() && updates.rank() == x.rank(),
               "the indices and the updates need the rank of the data");
  Expr length = node.ints(x.size(axis), {});
  indices = indices.cast(length.element());
  indices = indices.apply(Less, indices.like(0))
                .apply(Select, {indices + length, indices});
  for (int64_t i = 0; i < x.rank(); ++i) {
    Size missing = i == axis ? 0 : x.size(i) - indices.size(i);
    indices = indices.pad(i, 0, missing, -1);
    updates = updates.pad(i, 0, missing);
  }
  Sizes sizes(x.rank() + 1 - axis, 1);
  sizes[0] = x.size(axis);
  Expr own = x.flatten(axis + 1, axis + 1);
  Expr offered = indices.flatten(axis, axis)
                     .apply(Equal, node.range(0, sizes[0]).reshape(sizes))
                     .apply(Select, {updates.flatten(axis, axis), own});
  return offered.concat(own, axis + 1)
      .reduce(smallest ? ReduceKind::Min : ReduceKind::Max, axis + 1)
      .unflatten(axis + 1, {});
}

static Expr scatter(Expr x, Expr indices, Expr updates, int64_t axis) {
  std::string name = nodeOf(x).stringAttr("reduction", "none");
  if (name == "max" || name == "min")
    return scatterExtreme(x, indices, updates, axis, name == "min");
  std::optional<ScatterKind> kind = symbolizeScatterKind(name);
  if (!kind)
    nodeOf(x).refuse("reduction '" + name + "' is unknown");
  return nodeOf(x).create<ScatterOp>(x.element(), *kind, x, indices, updates,
                                     axis);
}

/// `values`, with its only dim as dim `axis` of `rank`.
static Expr along(Expr values, int64_t axis, int64_t rank) {
  Sizes sizes(rank, 1);
  sizes[axis] = values.size(0);
  return values.reshape(sizes);
}

static Value convertScatterNd(Node &node) {
  Expr x = node.input();
  int64_t length = tupleLength(node, 0);
  if (Expr indices = node.input(1); length == 1 && indices.rank() == 2) {
    Sizes sizes = x.sizes();
    sizes[0] = indices.size(0);
    return scatter(x, along(indices, 0, x.rank()).expand(sizes),
                   node.input(2).reshape(sizes), 0);
  }
  Expr places =
      flattenIndices(node.input(1), ArrayRef(x.sizes()).take_front(length));
  Expr rows = x.flatten(length, x.rank()).flatten(0, length);
  Sizes sizes = {product(places.sizes()), rows.size(1)};
  return scatter(rows, places.reshape({sizes[0], 1}).expand(sizes),
                 node.input(2).reshape(sizes), 0)
      .reshape(x.sizes());
}

static Value convertTensorScatter(Node &node) {
  Expr cache = node.input(), added = node.input(1, cache.rank());
  int64_t axis = node.axisAttr(-2);
  std::string mode = node.stringAttr("mode", "linear");
  node.require(axis > 0 && (mode == "linear" || mode == "circular"),
               "it needs an axis after the batch, and a known mode");
  Expr starts = node.hasInput(2) ? node.input(2, 1)
                                 : node.number(0).expand(cache.size(0));
  if (mode == "linear")
    return update(cache, added, starts, axis);
  Expr places = (along(node.range(0, added.size(axis)), axis, cache.rank()) +
                 along(starts, 0, cache.rank()))
                    .apply(FloorMod, node.ints(cache.size(axis), {}));
  return node.create<ScatterOp>(cache.element(), ScatterKind::Replace, cache,
                                places.expand(added.sizes()), added, axis);
}

static Value convertReverseSequence(Node &node) {
  Expr x = node.input();
  int64_t time = node.intAttr("time_axis", 0),
          batch = node.intAttr("batch_axis", 1);
  node.require(x.rank() >= 2 && (time == 0 || time == 1) && batch == 1 - time,
               "time and batch must be the first two axes");
  Expr steps = along(node.range(0, x.size(time)), time, x.rank()),
       lengths = along(node.input(1, 1), batch, x.rank());
  Expr places =
      steps.apply(Less, lengths).apply(Select, {lengths - steps - 1, steps});
  return node.create<GatherElementsOp>(x.element(), x, places.expand(x.sizes()),
                                       time);
}

static Value convertOneHot(Node &node) {
  Expr indices = node.input().cast(node.builder.getI64Type()),
       values = node.input(2, 1);
  int64_t axis = node.normalize(node.intAttr("axis", -1), indices.rank() + 1);
  Sizes sizes(indices.rank() + 1 - axis, 1);
  sizes[0] = node.constantSize(1);
  // Before opset 11, a negative index was out of range.
  Expr wrapped =
      node.opset < 11
          ? indices
          : indices.apply(Less, indices.like(0))
                .apply(Select, {indices + node.ints(sizes[0], {}), indices});
  return wrapped.flatten(axis, axis)
      .apply(Equal, node.range(0, sizes[0]).reshape(sizes))
      .apply(Select, {values.slice(0, 1, 1), values.slice(0, 0, 1)});
}

/// Compares the column minus the row of each element of a matrix with `offset`.
static Expr diagonalMask(Expr x, ElementwiseKind comparison, Expr offset) {
  nodeOf(x).require(x.rank() >= 2,
                    "the input must be a matrix, or a batch of them");
  return nodeOf(x)
      .range(0, x.size(-1))
      .apply(comparison, nodeOf(x).range(0, x.size(-2)).flatten(1, 1) + offset);
}

static Value convertTrilu(Node &node) {
  Expr x = node.input();
  return diagonalMask(x, node.intAttr("upper", 1) ? GreaterEqual : LessEqual,
                      node.hasInput(1) ? node.input(1).reshape({})
                                       : node.ints(Size(0), {}))
      .apply(Select, {x, x.like(0)});
}

static Value convertEyeLike(Node &node) {
  Expr x = node.input(0, 2);
  return diagonalMask(
             x, Equal,
             node.ints(Size(std::max(node.intAttr("k", 0), -INT64_MAX)), {}))
      .cast(node.typeAttr("dtype", x.element()));
}

static Expr rangeFromData(Expr start, Expr limit, Expr step) {
  Node &node = nodeOf(start);
  Type wide = node.builder.getF64Type();
  Expr count =
      ((limit.cast(wide) - start.cast(wide)) / step.cast(wide)).apply(Ceil);
  Size steps =
      readDims(count.apply(Clip, {count.like(0), count.like(0x1p32)}))[0];
  Type element = start.element();
  if (!isa<FloatType>(element))
    wide = element;
  return (node.range(0, steps).cast(wide) * step.cast(wide) + start.cast(wide))
      .cast(element);
}

static Value convertRange(Node &node) {
  Type element = node.input().element();
  // The steps are computed in float64.
  node.has("stash_type");
  auto isWhole = [&](Value value) {
    return readSizes(value) ||
           (!isa<FloatType>(element) && node.isKnown(value));
  };
  std::array bounds = {node.input(0), node.input(1), node.input(2)};
  if (llvm::all_of(bounds, isWhole) && node.constantSize(2).isStatic()) {
    Size start = node.constantSize(0), step = node.constantSize(2);
    node.require(step != 0, "the step must not be 0");
    return node
        .range(start,
               maxOf(0 - floorDiv(start - node.constantSize(1), step), 0),
               step.dim())
        .cast(element);
  }
  if (!llvm::all_of(bounds, [&](Value bound) { return node.isKnown(bound); }))
    return rangeFromData(bounds[0].reshape({}), bounds[1].reshape({}),
                         bounds[2].reshape({}));
  SmallVector<double> values;
  for (size_t index : {0, 1, 2})
    values.append(node.constantFloats(index));
  double count =
      values.size() == 3 ? std::ceil((values[1] - values[0]) / values[2]) : NAN;
  node.require(std::abs(count) < INT32_MAX,
               "it needs three numbers that give a finite count");
  Expr steps = node.range(0, std::max<int64_t>(static_cast<int64_t>(count), 0))
                   .cast(node.builder.getF64Type());
  return (steps * values[2] + values[0]).cast(element);
}

void onnx_import::addIndexConverters(Converters &converters) {
  converters["EyeLike"] = {convertEyeLike};
  converters["Gather"] = {[](Node &node) {
    return node.input().gather(node.input(1), node.axisAttr(0));
  }};
  converters["GatherElements"] = {[](Node &node) {
    return node.create<GatherElementsOp>(node.input().element(), node.input(),
                                         node.input(1), node.axisAttr(0));
  }};
  converters["GatherND"] = {convertGatherNd};
  converters["OneHot"] = {convertOneHot};
  converters["Range"] = {convertRange};
  for (const char *name : {"Scatter", "ScatterElements"})
    converters[name] = {[](Node &node) {
      return scatter(node.input(), node.input(1), node.input(2),
                     node.axisAttr(0));
    }};
  converters["ScatterND"] = {convertScatterNd};
  converters["ReverseSequence"] = {convertReverseSequence};
  converters["TensorScatter"] = {convertTensorScatter};
  converters["Trilu"] = {convertTrilu};
}
