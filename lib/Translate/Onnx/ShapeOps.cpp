// Constants, and operators that only move elements.

#include "Broadcasting.h"
#include "HostSteps.h"
#include "Transforms/Constants.h"
#include "llvm/ADT/StringExtras.h"
#include <numeric>

using namespace mlir;
using namespace tbe;
using namespace tbe::onnx_import;

static Value convertConstant(Node &node) {
  Builder &builder = node.builder;
  auto scalar = [](TypedAttr value) {
    return DenseElementsAttr::get(RankedTensorType::get({}, value.getType()),
                                  value);
  };
  if (node.has("value"))
    return node.constant(node.tensorAttr("value"));
  if (node.has("value_int"))
    return node.constant(
        scalar(builder.getI64IntegerAttr(node.intAttr("value_int", 0))));
  if (node.has("value_float"))
    return node.constant(
        scalar(builder.getF32FloatAttr(node.floatAttr("value_float", 0))));
  if (node.has("value_ints"))
    return node.constant(builder.getI64TensorAttr(node.intsAttr("value_ints")));
  node.require(node.has("value_floats"), "only dense numbers are supported");
  SmallVector<float> values = node.floatsAttr("value_floats");
  return node.constant(DenseElementsAttr::get(
      RankedTensorType::get({std::ssize(values)}, builder.getF32Type()),
      ArrayRef(values)));
}

static Value convertConstantOfShape(Node &node) {
  node.input(0, 1);
  Sizes sizes = node.constantSizes(0);
  auto value = dyn_cast_or_null<DenseElementsAttr>(node.tensorAttr("value"));
  if (!value)
    value = getSplat(RankedTensorType::get({}, node.builder.getF32Type()), 0);
  node.require(value.size() == 1, "it needs one value");
  return node
      .constant(value.resizeSplat(node.typeOf(isStatic(sizes) ? sizes : Sizes(),
                                              value.getElementType())))
      .expand(sizes);
}

static Value convertShape(Node &node) {
  Expr x = node.input();
  auto bound = [&](int64_t at) {
    return std::clamp<int64_t>(at < 0 ? at + x.rank() : at, 0, x.rank());
  };
  int64_t start = bound(node.intAttr("start", 0)),
          count = std::max(bound(node.intAttr("end", x.rank())), start) - start;
  return node.ints(ArrayRef(x.sizes()).slice(start, count), count);
}

static Value convertDropout(Node &node) {
  for (StringRef name : {"ratio", "seed", "is_test"})
    node.has(name);
  node.hasInput(1);
  Expr x = node.input();
  node.require(!llvm::is_contained(node.constantInts(2), 1) ||
                   llvm::is_contained(node.constantFloats(1), 0),
               "training is not supported");
  node.moreResults = {
      x.like(1)
          .cast(node.opset < 10 ? x.element() : node.builder.getI1Type())
          .expand(x.sizes())};
  return x;
}

/// The shape in input 1, whose `known` sizes leave gaps. The device replaces a
/// 0 or a -1 in those.
static Sizes readNewShape(Node &node, Sizes known, bool allowZero) {
  using enum ElementwiseKind;
  Expr x = node.input(),
       shape = node.input(1, 1).cast(node.builder.getI64Type());
  Sizes own = x.sizes();
  own.resize(known.size());
  if (!allowZero)
    shape = shape.apply(Equal, shape.like(0))
                .apply(Select, {node.ints(own, std::ssize(own)), shape});
  if (!llvm::is_contained(known, -1)) {
    Expr others = shape.apply(Abs)
                      .reduce(ReduceKind::Prod, 0)
                      .apply(Maximum, shape.like(1));
    shape =
        shape.apply(Equal, shape.like(-1))
            .apply(Select, {node.ints(product(x.sizes()), {}) / others, shape});
  }
  Sizes gaps;
  for (auto [place, size] : llvm::enumerate(known))
    if (!size.isKnown())
      gaps.push_back(static_cast<int64_t>(place));
  Sizes read = readDims(shape.gather(node.ints(gaps, std::ssize(gaps)), 0));
  for (auto [place, size] : llvm::zip_equal(gaps, read))
    known[place.dim()] = size;
  return known;
}

static Value convertReshape(Node &node) {
  Expr x = node.input();
  node.input(1);
  Sizes sizes = node.knownSizes(1);
  bool allowZero = node.intAttr("allowzero", 0);
  if (llvm::is_contained(sizes, Size::unknown()))
    sizes = readNewShape(node, sizes, allowZero);
  node.require(llvm::count(sizes, -1) <= 1, "the shape has more than one -1");
  node.require(!allowZero || !llvm::is_contained(sizes, 0) ||
                   !llvm::is_contained(sizes, -1),
               "with allowzero, the shape cannot have both 0 and -1");
  for (auto [i, size] : llvm::enumerate(sizes)) {
    bool copies = size == 0 && !allowZero;
    node.require(!copies || std::cmp_less(i, x.rank()),
                 "dim " + Twine(i) +
                     " of the shape is 0, but the input has no such dim");
    if (size == -1 || copies)
      size = copies ? x.sizes()[i] : Size::unknown();
  }
  // Beside a copied 0, the -1 takes what the dims that are not 0 leave.
  if (Size *missing = llvm::find(sizes, Size::unknown());
      missing != sizes.end() && llvm::is_contained(sizes, 0)) {
    *missing = 1;
    Sizes before = x.sizes(), after = sizes;
    llvm::erase(before, 0);
    llvm::erase(after, 0);
    *missing = floorDiv(product(before), product(after));
  }
  return x.reshape(sizes);
}

static Value convertFlatten(Node &node) {
  Expr x = node.input();
  int64_t axis =
      node.intAttr("axis", 1) == x.rank() ? x.rank() : node.axisAttr(1);
  Sizes sizes = x.sizes();
  return x.reshape({product(ArrayRef(sizes).take_front(axis)),
                    product(ArrayRef(sizes).drop_front(axis))});
}

static Value convertSqueeze(Node &node) {
  Expr x = node.input();
  Dims axes = node.sortedAxes(node.intsOperand("axes", 1, 13), x.rank());
  Sizes sizes;
  for (auto [axis, size] : llvm::enumerate(x.sizes())) {
    node.require(!axes.empty() || size.isStatic() ||
                     !size.bounds().contains({1, 1}),
                 "without axes, its rank would depend on whether " +
                     size.str() + " is 1");
    node.require(
        !llvm::is_contained(axes, axis) || !size.isStatic() || size == 1,
        "dim " + Twine(axis) + " of " + spell(x.sizes()) + " is not 1");
    if (axes.empty() ? size != 1 : !llvm::is_contained(axes, axis))
      sizes.push_back(size);
  }
  return x.reshape(sizes);
}

static Value convertUnsqueeze(Node &node) {
  Dims axes = node.intsOperand("axes", 1, 13);
  Sizes sizes = node.input().sizes();
  for (int64_t axis :
       node.sortedAxes(axes, std::ssize(sizes) + std::ssize(axes)))
    sizes.insert(sizes.begin() + axis, 1);
  return node.input().reshape(sizes);
}

static Value convertConcat(Node &node) {
  for (size_t index = 0; index < node.inputs.size(); ++index)
    node.input(index);
  return node.create<ConcatOp>(node.input().element(), node.inputs,
                               node.axisAttr(1));
}

static Value convertExpand(Node &node) {
  Expr x = node.input();
  node.input(1);
  Sizes own = x.sizes(), sizes = node.constantSizes(1);
  sizes.insert(sizes.begin(),
               std::max<int64_t>(x.rank() - std::ssize(sizes), 0), 1);
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    Size &size = sizes[sizes.size() - own.size() + axis];
    if (std::optional<Size> both = broadcastAtRunTime(own[axis], size)) {
      // Nothing reads this, but its condition on the given size stays.
      node.range(0, size).expand(*both);
      size = *both;
    } else if (size == 1) {
      size = own[axis];
    }
  }
  return x.expand(sizes);
}

static Value convertTile(Node &node) {
  Expr x = node.input();
  Sizes repeats = node.constantSizes(1);
  node.require(node.inputs.size() == 2 && std::ssize(repeats) == x.rank(),
               "it needs a count for each dim");
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (repeats[axis] == 1)
      continue;
    Sizes sizes = x.sizes();
    sizes.insert(sizes.begin() + axis, repeats[axis]);
    x = x.flatten(axis, axis).expand(sizes).flatten(axis, axis + 2);
  }
  return x;
}

static Value convertDepthToSpace(Node &node) {
  Expr x = node.input(0, 4);
  int64_t block = node.countAttr("blocksize");
  std::string mode = node.stringAttr("mode", "DCR");
  node.require(mode == "DCR" || mode == "CRD",
               "mode '" + mode + "' is unknown");
  Size channels = floorDiv(x.size(1), block * block);
  x = mode == "DCR" ? x.unflatten(1, {block, block, channels})
                          .transpose({0, 3, 4, 1, 5, 2})
                    : x.unflatten(1, {channels, block, block})
                          .transpose({0, 1, 4, 2, 5, 3});
  return x.flatten(4, 6).flatten(2, 4);
}

static Value convertSpaceToDepth(Node &node) {
  Expr x = node.input(0, 4);
  int64_t block = node.countAttr("blocksize");
  return x.unflatten(3, {Size::unknown(), block})
      .unflatten(2, {Size::unknown(), block})
      .transpose({0, 3, 5, 1, 2, 4})
      .flatten(1, 4);
}

/// The smaller of two bounds of a slice. Where only an empty input would make
/// it the other, the slice's own check refuses that input.
static Size smaller(const Size &a, const Size &b) {
  Interval gap = (b - a).bounds(Size::Assume::NotEmpty);
  if (gap.min >= 0)
    return a;
  return gap.max.value_or(1) <= 0 ? b : minOf(a, b);
}

static Size larger(const Size &a, const Size &b) {
  return 0 - smaller(0 - a, 0 - b);
}

/// A bound of a slice, counted from the front and kept from `least` to `most`.
static Size placeBound(const Size &at, const Size &dim, int64_t least,
                       const Size &most) {
  // For "to the end", exporters write the largest integers, and TensorFlow
  // this.
  constexpr int64_t kToTheEnd = 1'000'000'000;
  if (!dim.isStatic() && at.isStatic() &&
      std::abs(at.dim()) >=
          std::max(kToTheEnd, dim.bounds().max.value_or(0) + 1))
    return at.dim() > 0 ? most : least;
  Size isNegative = minOf(maxOf(0 - at, 0), 1);
  return smaller(larger(at + dim * isNegative, least), most);
}

static Value convertCenterCropPad(Node &node) {
  Expr x = node.input();
  Sizes sizes = node.constantSizes(1);
  Dims axes = node.intsAttr("axes", llvm::to_vector(llvm::seq(x.rank())));
  node.require(axes.size() == sizes.size(), "it needs a size for each axis");
  for (auto [given, size] : llvm::zip_equal(axes, sizes)) {
    int64_t axis = node.normalize(given, x.rank());
    Size kept = minOf(x.size(axis), size), before = floorDiv(size - kept, 2);
    x = x.slice(axis, floorDiv(x.size(axis) - kept, 2), kept)
            .pad(axis, before, size - kept - before);
  }
  return x;
}

/// The device places the bounds, and only the lengths are read.
static Value sliceByData(Node &node) {
  using enum ElementwiseKind;
  Expr x = node.input();
  Size count = node.input(1, 1).size(0);
  Dims axes =
      node.hasInput(3)
          ? node.constantInts(3)
          : llvm::to_vector(llvm::seq(std::max<int64_t>(count.dim(), 0)));
  node.require(count == std::ssize(axes), "it needs a start for each axis");
  Sizes starts = node.knownSizes(1), ends = node.knownSizes(2),
        steps = node.hasInput(4) ? node.knownSizes(4) : Sizes(axes.size(), 1);
  node.require(llvm::all_equal({axes.size(), ends.size(), steps.size()}) &&
                   !llvm::is_contained(steps, 0),
               "it needs an end and a step that is not 0 for each axis");
  for (auto [i, given] : llvm::enumerate(axes)) {
    int64_t axis = node.normalize(given, x.rank());
    auto read = [&](size_t index, const Size &known) {
      Expr value = known.isKnown() ? node.ints(known, {})
                                   : node.input(index, 1)
                                         .slice(0, static_cast<int64_t>(i), 1)
                                         .reshape({})
                                         .cast(node.builder.getI64Type());
      return value.apply(Clip, {value.like(-0x1p40), value.like(0x1p40)});
    };
    Expr dim = node.ints(x.size(axis), {}), step = read(4, steps[i]),
         zero = dim.like(0), back = step.apply(Less, zero).cast(dim.element());
    auto place = [&](Expr at, Expr least) {
      return at.apply(Less, zero)
          .apply(Select, {at + dim, at})
          .apply(Maximum, least)
          .apply(Minimum, dim - back);
    };
    Expr from = place(read(1, starts[i]), zero),
         to = place(read(2, ends[i]), zero - back),
         stride = step.apply(Abs).apply(Maximum, dim.like(1));
    Expr span = ((to - from) * (dim.like(1) - back * 2)).apply(Maximum, zero);
    Size length = readDims((span + stride - 1) / stride, x.size(axis))[0];
    x = x.gather(node.range(0, length) * step + from, axis);
  }
  return x;
}

static Value convertSlice(Node &node) {
  Expr x = node.input();
  if (node.opset >= 10 && llvm::any_of(std::array{1, 2, 4}, [&](size_t index) {
        Sizes sizes = node.knownSizes(index);
        return index == 4 ? !isStatic(sizes)
                          : llvm::is_contained(sizes, Size::unknown());
      }))
    return sliceByData(node);
  Sizes starts = node.sizesOperand("starts", 1, 10),
        ends = node.sizesOperand("ends", 2, 10);
  Dims axes = node.intsOperand("axes", 3, 10), steps = node.constantInts(4);
  if (axes.empty())
    axes = llvm::to_vector(llvm::seq(std::ssize(starts)));
  if (steps.empty())
    steps.assign(starts.size(), 1);
  node.require(
      llvm::all_equal(
          {starts.size(), ends.size(), axes.size(), steps.size()}) &&
          !llvm::is_contained(steps, 0),
      "it needs a start, an end and a step that is not 0 for each axis");
  Sizes offsets(x.rank()), sizes = x.sizes();
  Dims strides(x.rank(), 1);
  for (auto [start, end, given, anyStep] :
       llvm::zip_equal(starts, ends, axes, steps)) {
    int64_t axis = node.normalize(given, x.rank()),
            step = std::clamp<int64_t>(anyStep, -(int64_t{1} << 40),
                                       int64_t{1} << 40);
    Size dim = x.size(axis), last = step > 0 ? dim : dim - 1;
    Size from = placeBound(start, dim, 0, last),
         to = placeBound(end, dim, step > 0 ? 0 : -1, last);
    sizes[axis] = larger(0 - floorDiv(from - to, step), 0);
    // The last few are what is left of the dim, which is then named only once.
    if (step == 1 && to == dim && from != 0 && start.isStatic() &&
        start.dim() < 0) {
      sizes[axis] = minOf(dim, 0 - start);
      from = dim - sizes[axis];
    }
    offsets[axis] = sizes[axis] == 0 ? 0 : from;
    strides[axis] = sizes[axis] == 0 || sizes[axis] == 1 ? 1 : step;
  }
  return node.create<SliceOp>(x.element(), x, offsets, sizes, strides);
}

static Value convertSplit(Node &node) {
  Expr x = node.input();
  int64_t axis = node.axisAttr(0);
  auto count = static_cast<int64_t>(node.numOutputs());
  Sizes sizes = node.sizesOperand("split", 1, node.hasInput(1) ? 0 : 13);
  node.require(node.intAttr("num_outputs", count) == count && count != 0,
               "num_outputs is not the number of outputs");
  if (sizes.empty()) {
    sizes.assign(count, ceilDiv(x.size(axis), count));
    sizes.back() = x.size(axis) - sizes[0] * (count - 1);
  }
  Size total = std::accumulate(sizes.begin(), sizes.end(), Size(0)), offset = 0;
  node.require(
      std::ssize(sizes) == count && Conditions().equal(total, x.size(axis)),
      "the sizes of the outputs do not add up to " + x.size(axis).str());
  x = x.unflatten(axis, total);
  for (const Size &size : sizes)
    node.moreResults.push_back(
        x.slice(axis, std::exchange(offset, offset + size), size));
  Value first = node.moreResults.front();
  node.moreResults.erase(node.moreResults.begin());
  return first;
}

static Value convertPad(Node &node) {
  Expr x = node.input();
  std::string name = node.stringAttr("mode", "constant");
  node.require(
      llvm::is_contained({"constant", "reflect", "edge", "wrap"}, name),
      "mode '" + name + "' is not supported");
  Sizes pads = node.sizesOperand("pads", 1, 11), low(x.rank()), high(x.rank());
  Dims axes = node.hasInput(3) ? node.constantInts(3)
                               : llvm::to_vector(llvm::seq(x.rank()));
  // The operator holds its value as a double. Any other is put in after it.
  bool isGiven = node.hasInput(2) && name == "constant";
  SmallVector<double> value;
  if (isGiven && isConstant(node.input(2)))
    value = node.constantFloats(2);
  bool selects =
      isGiven && (value.empty() || (isa<IntegerType>(x.element()) &&
                                    std::abs(value.front()) >= 0x1p53));
  value.push_back(node.floatAttr("value", 0));
  node.require(pads.size() == 2 * axes.size(),
               "it needs two pads for each axis");
  for (auto [i, given] : llvm::enumerate(axes)) {
    int64_t axis = node.normalize(given, x.rank());
    const Size &before = pads[i], &after = pads[axes.size() + i];
    low[axis] = maxOf(before, 0);
    high[axis] = maxOf(after, 0);
    // A negative pad crops.
    Size size = x.size(axis) + (before - low[axis]) + (after - high[axis]);
    x = x.slice(axis, low[axis] - before, size);
    if (name == "wrap" && (low[axis] != 0 || high[axis] != 0))
      x = x.gather(node.range(0 - low[axis], size + low[axis] + high[axis])
                       .apply(ElementwiseKind::FloorMod, node.ints(size, {})),
                   axis);
  }
  if (name == "wrap")
    return x;
  if (selects) {
    auto padded = [&](Expr inner) {
      return node.create<PadOp>(inner.element(), PadMode::Constant, inner, low,
                                high, APFloat(0.0));
    };
    return padded(x.like(1).cast(node.builder.getI1Type()).expand(x.sizes()))
        .apply(ElementwiseKind::Select, {padded(x), node.input(2).reshape({})});
  }
  name[0] = llvm::toUpper(name[0]);
  return node.create<PadOp>(x.element(),
                            symbolizePadMode(name).value_or(PadMode::Constant),
                            x, low, high, APFloat(value.front()));
}

void onnx_import::addShapeConverters(Converters &converters) {
  converters["CenterCropPad"] = {convertCenterCropPad};
  converters["Concat"] = {convertConcat};
  converters["Constant"] = {convertConstant, "dense numbers"};
  converters["ConstantOfShape"] = {convertConstantOfShape};
  converters["DepthToSpace"] = {convertDepthToSpace};
  converters["Dropout"] = {convertDropout, "inference"};
  converters["Expand"] = {convertExpand};
  converters["Flatten"] = {convertFlatten};
  converters["Identity"] = {[](Node &node) {
                              node.require(node.hasInput(0),
                                           "input 0 is missing");
                              return node.inputs[0];
                            },
                            "", /*takesSequences=*/true};
  converters["Pad"] = {convertPad};
  converters["Reshape"] = {convertReshape};
  converters["Shape"] = {convertShape};
  converters["Size"] = {
      [](Node &node) { return node.ints(product(node.input().sizes()), {}); }};
  converters["Slice"] = {convertSlice};
  converters["SpaceToDepth"] = {convertSpaceToDepth};
  converters["Split"] = {convertSplit};
  converters["Squeeze"] = {convertSqueeze,
                           "needs axes if a dim may or may not be 1"};
  converters["Tile"] = {convertTile};
  converters["Transpose"] = {[](Node &node) {
    return node.input().transpose(node.intsAttr(
        "perm",
        llvm::to_vector(llvm::reverse(llvm::seq(node.input().rank())))));
  }};
  converters["Unsqueeze"] = {convertUnsqueeze};
}
