// Constants, and operators that only move elements.

#include "Node.h"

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
  if (!node.has("value_floats"))
    return node.refuse("only dense numbers are supported");
  SmallVector<float> values = node.floatsAttr("value_floats");
  return node.constant(DenseElementsAttr::get(
      RankedTensorType::get({std::ssize(values)}, builder.getF32Type()),
      ArrayRef(values)));
}

static Value convertConstantOfShape(Node &node) {
  Dims dims = node.constantInts(0);
  auto value = dyn_cast_or_null<DenseElementsAttr>(node.tensorAttr("value"));
  if (!value)
    value = getSplat(RankedTensorType::get({}, node.builder.getF32Type()), 0);
  if (value.size() != 1 || !byteSize(ShapeRef(dims), DataType::Float64).ok())
    return node.refuse("it needs one value and a valid shape");
  return node.constant(
      value.resizeSplat(RankedTensorType::get(dims, value.getElementType())));
}

static Value convertShape(Node &node) {
  auto bound = [&](int64_t at) {
    return std::clamp<int64_t>(at < 0 ? at + node.rank() : at, 0, node.rank());
  };
  int64_t start = bound(node.intAttr("start", 0)),
          end = bound(node.intAttr("end", node.rank()));
  return node.constant(node.builder.getI64TensorAttr(
      node.dims().slice(start, std::max(end, start) - start)));
}

static Value convertDropout(Node &node) {
  node.has("ratio");
  node.has("seed");
  if (llvm::is_contained(node.constantInts(2), 1))
    return node.refuse("training is not supported");
  return node.input();
}

static Value convertReshape(Node &node) {
  Dims dims = node.constantInts(1);
  bool allowZero = node.intAttr("allowzero", 0);
  if (llvm::count(dims, -1) > 1)
    return node.refuse("the shape has more than one -1");
  for (auto [i, dim] : llvm::enumerate(dims)) {
    if (dim < -1 || (dim == 0 && !allowZero && i >= node.dims().size()))
      return node.refuse("dim " + Twine(i) +
                         " of the shape is invalid: " + Twine(dim));
    if (dim == -1)
      dim = ShapedType::kDynamic;
    else if (dim == 0 && !allowZero)
      dim = node.dims()[i];
  }
  return node.reshape(node.input(), dims);
}

static Value convertFlatten(Node &node) {
  int64_t axis = node.intAttr("axis", 1);
  axis = axis == node.rank() ? axis : node.normalize(axis, node.rank());
  return node.reshape(
      node.input(), {ShapedType::getNumElements(node.dims().take_front(axis)),
                     ShapedType::getNumElements(node.dims().drop_front(axis))});
}

static Dims sortedAxes(Node &node, Dims axes, int64_t rank) {
  for (int64_t &axis : axes)
    axis = node.normalize(axis, rank);
  llvm::sort(axes);
  if (std::ranges::adjacent_find(axes) != axes.end())
    node.refuse("an axis is given twice");
  return node.failed ? Dims() : axes;
}

static Value convertSqueeze(Node &node) {
  Dims axes = sortedAxes(node, node.intsOperand("axes", 1, 13), node.rank()),
       dims;
  for (auto [axis, dim] : llvm::enumerate(node.dims()))
    if (axes.empty() ? dim != 1 : !llvm::is_contained(axes, axis))
      dims.push_back(dim);
  return node.reshape(node.input(), dims);
}

static Value convertUnsqueeze(Node &node) {
  Dims axes = node.intsOperand("axes", 1, 13), dims(node.dims());
  for (int64_t axis : sortedAxes(node, axes, node.rank() + std::ssize(axes)))
    dims.insert(dims.begin() + axis, 1);
  return node.reshape(node.input(), dims);
}

static Value convertTranspose(Node &node) {
  return node.create<TransposeOp>(
      node.elementType(), node.input(),
      node.intsAttr("perm",
                    llvm::to_vector(llvm::reverse(llvm::seq(node.rank())))));
}

static Value convertConcat(Node &node) {
  if (llvm::is_contained(node.inputs, Value()))
    return node.refuse("an input is missing");
  return node.create<ConcatOp>(
      node.elementType(), node.inputs,
      node.normalize(node.intAttr("axis", 1), node.rank()));
}

static Value convertGather(Node &node) {
  return node.create<GatherOp>(
      node.elementType(), node.input(0), node.input(1),
      node.normalize(node.intAttr("axis", 0), node.rank()));
}

namespace {
/// Starts as the whole of input 0.
struct Box {
  explicit Box(Node &node)
      : offsets(node.rank(), 0), sizes(node.dims()), strides(node.rank(), 1) {}

  Value slice(Node &node) const {
    return node.create<SliceOp>(node.elementType(), node.input(), offsets,
                                sizes, strides);
  }

  Dims offsets, sizes, strides;
};
} // namespace

static Value convertSlice(Node &node) {
  Dims starts = node.intsOperand("starts", 1, 10),
       ends = node.intsOperand("ends", 2, 10);
  Dims axes = node.intsOperand("axes", 3, 10), steps = node.constantInts(4);
  if (axes.empty())
    axes = llvm::to_vector(llvm::seq(std::ssize(starts)));
  if (steps.empty())
    steps.assign(starts.size(), 1);
  if (!llvm::all_equal(
          {starts.size(), ends.size(), axes.size(), steps.size()}) ||
      llvm::is_contained(steps, 0))
    return node.refuse(
        "it needs a start, an end and a step that is not 0 for each axis");
  Box box(node);
  for (auto [start, end, given, step] :
       llvm::zip_equal(starts, ends, axes, steps)) {
    int64_t axis = node.normalize(given, node.rank());
    if (node.failed)
      return {};
    int64_t dim = node.dims()[axis], last = step > 0 ? dim : dim - 1;
    int64_t from =
        std::min(std::max<int64_t>(start < 0 ? start + dim : start, 0), last);
    int64_t to =
        std::clamp<int64_t>(end < 0 ? end + dim : end, step > 0 ? 0 : -1, last);
    box.sizes[axis] =
        std::max<int64_t>(0, llvm::divideCeilSigned(to - from, step));
    box.offsets[axis] = box.sizes[axis] == 0 ? 0 : from;
    box.strides[axis] = box.sizes[axis] > 1 ? step : 1;
  }
  return box.slice(node);
}

static Value convertSplit(Node &node) {
  int64_t axis = node.normalize(node.intAttr("axis", 0), node.rank());
  auto count = static_cast<int64_t>(node.numOutputs());
  Dims sizes = node.intsOperand("split", 1, 13);
  if (node.intAttr("num_outputs", count) != count || count == 0 || node.failed)
    return node.refuse("num_outputs is not the number of outputs");
  int64_t left = node.dims()[axis], share = llvm::divideCeilSigned(left, count);
  if (sizes.empty()) {
    sizes.assign(count, share);
    sizes.back() = left - share * (count - 1);
  }
  Box box(node);
  for (int64_t size : sizes) {
    if (size < 0 || size > left)
      break;
    box.sizes[axis] = size;
    node.moreResults.push_back(box.slice(node));
    box.offsets[axis] += size;
    left -= size;
  }
  if (left != 0 || std::ssize(node.moreResults) != count)
    return node.refuse("the sizes of the outputs do not add up to " +
                       Twine(node.dims()[axis]));
  Value first = node.moreResults.front();
  node.moreResults.erase(node.moreResults.begin());
  return first;
}

static Value convertPad(Node &node) {
  std::string name = node.stringAttr("mode", "constant");
  auto mode = llvm::StringSwitch<std::optional<PadMode>>(name)
                  .Case("constant", PadMode::Constant)
                  .Case("reflect", PadMode::Reflect)
                  .Case("edge", PadMode::Edge)
                  .Default(std::nullopt);
  if (!mode)
    return node.refuse("mode '" + name + "' is not supported");
  Dims pads = node.intsOperand("pads", 1, 11);
  Dims axes = node.input(3) ? node.constantInts(3)
                            : llvm::to_vector(llvm::seq(node.rank()));
  SmallVector<double> value = node.constantFloats(2);
  value.push_back(node.floatAttr("value", 0));
  if (pads.size() != 2 * axes.size() || !llvm::all_of(pads, llvm::isInt<48>))
    return node.refuse("it needs two valid pads for each axis");

  // A negative pad crops.
  Box box(node);
  Dims low(node.rank(), 0), high(node.rank(), 0);
  for (auto [i, given] : llvm::enumerate(axes)) {
    int64_t axis = node.normalize(given, node.rank()), before = pads[i],
            after = pads[axes.size() + i];
    if (node.failed)
      return {};
    low[axis] = std::max<int64_t>(before, 0);
    high[axis] = std::max<int64_t>(after, 0);
    box.offsets[axis] = low[axis] - before;
    box.sizes[axis] -= box.offsets[axis] + high[axis] - after;
  }
  return node.create<PadOp>(node.elementType(), *mode,
                            box.sizes == node.dims() ? node.input()
                                                     : box.slice(node),
                            low, high, APFloat(value.front()));
}

void onnx_import::addShapeConverters(Converters &converters) {
  converters["Concat"] = {1, convertConcat};
  converters["Constant"] = {0, convertConstant};
  converters["ConstantOfShape"] = {1, convertConstantOfShape};
  converters["Dropout"] = {1, convertDropout};
  converters["Flatten"] = {1, convertFlatten};
  converters["Gather"] = {2, convertGather};
  converters["Identity"] = {1, [](Node &node) { return node.input(); }};
  converters["Pad"] = {1, convertPad};
  converters["Reshape"] = {2, convertReshape};
  converters["Shape"] = {1, convertShape};
  converters["Slice"] = {1, convertSlice};
  converters["Split"] = {1, convertSplit};
  converters["Squeeze"] = {1, convertSqueeze};
  converters["Transpose"] = {1, convertTranspose};
  converters["Unsqueeze"] = {1, convertUnsqueeze};
}
