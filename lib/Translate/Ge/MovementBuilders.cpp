// Builders for the operators that move elements without computing on them.

#include "Builders.h"

#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::ge;

Value ge::buildTransData(Node &node) {
  if (isBlocked(node.inputTypes[0]) == isBlocked(node.outputTypes[0])) {
    std::optional<Format> from = imageFormat(node, 0);
    Format to = statedLayout(node.outputTypes[0]).origin;
    if (!from || isBlocked(node.inputTypes[0]) ||
        !std::ranges::is_permutation(axisNames(*from), axisNames(to)))
      return {};
    Dims permutation;
    for (char axis : axisNames(to))
      permutation.push_back(static_cast<int64_t>(axisNames(*from).find(axis)));
    return node.create<TransposeOp>(node.resultType(), node.input(0),
                                    permutation);
  }
  // The row-major side may have unit dims that the origin shape lacks.
  if (isBlocked(node.outputTypes[0])) {
    Value input = node.input(0);
    if (dimsOf(input) != node.resultType().getShape())
      input = node.views.reshape(input, rowMajor(node.resultType()), node.loc);
    return node.create<TransDataOp>(node.resultType(), input);
  }
  bool keepsShape = node.resultType().getShape() == dimsOf(node.input(0));
  Value plain = node.create<TransDataOp>(
      keepsShape ? node.resultType() : rowMajor(node.input(0).getType()),
      node.input(0));
  return node.views.reshape(plain, node.resultType(), node.loc);
}

Value ge::buildReshape(Node &node) {
  if (std::optional<Dims> permutation = node.ints(kPermutationKey))
    return node.create<TransposeOp>(node.resultType(), node.input(0),
                                    *permutation);
  if (isBlocked(node.inputTypes[0]) != isBlocked(node.outputTypes[0]))
    return buildTransData(node);
  if (!node.resultType().hasStaticShape())
    return {};
  return node.create<ReshapeOp>(node.resultType(), node.input(0));
}

/// Without its constant, the shapes tell a permutation if no two dims but 1s
/// are equal.
static std::optional<Dims> permutationFromShapes(const Node &node) {
  Dims from(dimsOf(node.input(0))), permutation;
  for (int64_t dim : node.resultType().getShape()) {
    int64_t *found = llvm::find(from, dim);
    if (dim < 1 || found == from.end() ||
        (dim != 1 && llvm::count(from, dim) != 1))
      return std::nullopt;
    permutation.push_back(found - from.begin());
    *found = 0;
  }
  return permutation;
}

Value ge::buildTranspose(Node &node) {
  std::optional<Dims> permutation = node.ints("perm", 1);
  if (!permutation)
    permutation = permutationFromShapes(node);
  if (!permutation)
    return {};
  for (int64_t &axis : *permutation)
    axis = fromFront(axis, node.input(0));
  return node.create<TransposeOp>(node.resultType(), node.input(0),
                                  *permutation);
}

Value ge::buildConcat(Node &node) {
  bool axisIsInput = node.def.type() == "ConcatV2";
  ArrayRef<Value> parts = ArrayRef(node.inputs).drop_back(axisIsInput);
  std::optional<Dims> axis = node.ints("concat_dim", parts.size());
  if (!axis || axis->size() != 1 || parts.empty() ||
      llvm::is_contained(parts, Value()))
    return {};
  return node.create<ConcatOp>(node.resultType(), parts,
                               fromFront(axis->front(), parts[0]));
}

/// The result's shape gives the sizes, so `end` and its mask are not needed.
Value ge::buildSlice(Node &node) {
  ArrayRef<int64_t> dims = dimsOf(node.input(0));
  std::optional<Dims> begin = node.ints("begin", 1),
                      steps = node.ints("strides", 3);
  auto ellipsis = static_cast<uint64_t>(node.intOr("ellipsis_mask", 0));
  if (!begin || !steps || begin->size() != steps->size() ||
      begin->size() > dims.size() || node.intOr("new_axis_mask", 0) ||
      node.intOr("shrink_axis_mask", 0) || llvm::popcount(ellipsis) > 1 ||
      ShapedType::isDynamicShape(dims))
    return {};
  Dims offsets(dims.size()), strides(dims.size(), 1);
  for (auto [i, start, step] : llvm::enumerate(*begin, *steps)) {
    if (ellipsis >> i & 1)
      continue;
    size_t axis = ellipsis != 0 && ellipsis >> i == 0
                      ? i + dims.size() - begin->size()
                      : i;
    int64_t last = std::max<int64_t>(dims[axis] - 1, 0);
    strides[axis] = step;
    offsets[axis] =
        node.intOr("begin_mask", 0) >> i & 1
            ? (step < 0 ? last : 0)
            : std::clamp<int64_t>(start < 0 ? start + dims[axis] : start, 0,
                                  step < 0 ? last : dims[axis]);
  }
  return node.create<SliceOp>(node.resultType(), node.input(0),
                              Sizes(ArrayRef(offsets)),
                              sizesOf(node.resultType()), strides);
}

Value ge::buildPad(Node &node) {
  std::optional<Dims> pads = node.ints("paddings", 1);
  int64_t rank = rankOf(node.input(0));
  std::string name = StringRef(node.attr("mode").s()).lower();
  std::optional<PadMode> mode = llvm::StringSwitch<std::optional<PadMode>>(name)
                                    .Cases({"", "constant"}, PadMode::Constant)
                                    .Case("reflect", PadMode::Reflect)
                                    .Case("edge", PadMode::Edge)
                                    .Default(std::nullopt);
  DenseElementsAttr fill = node.constant(2);
  if (!pads || std::ssize(*pads) != 2 * rank || !isModest(*pads) || !mode ||
      (node.input(2) && !(fill && fill.isSplat())))
    return {};
  double value = 0;
  if (fill && isa<FloatType>(fill.getElementType()))
    value = fill.getSplatValue<FloatAttr>().getValueAsDouble();
  else if (fill)
    value = fill.getSplatValue<APInt>().roundToDouble(
        kindOf(dataTypeOf(node.input(2))) == DataTypeKind::Signed);
  const AttrDef &contiguous = node.attr("paddings_contiguous");
  bool paired = contiguous.b() || !contiguous.has_b();
  Sizes low, high;
  for (int64_t i : llvm::seq(rank)) {
    low.push_back((*pads)[paired ? 2 * i : i]);
    high.push_back((*pads)[paired ? 2 * i + 1 : rank + i]);
  }
  return node.create<PadOp>(node.resultType(), *mode, node.input(0), low, high,
                            APFloat(value));
}

Value ge::buildGather(Node &node) {
  std::optional<Dims> axis = node.ints("axis", 2);
  if (!node.input(1) || !axis || axis->size() != 1 ||
      node.intOr("batch_dims", 0))
    return {};
  return node.create<GatherOp>(node.resultType(), node.input(0), node.input(1),
                               fromFront(axis->front(), node.input(0)));
}

Value ge::buildExpand(Node &node) {
  if (!node.resultType().hasStaticShape())
    return {};
  return node.create<ExpandOp>(node.resultType(), node.input(0));
}

Value ge::buildGatherElements(Node &node) {
  if (!node.input(1))
    return {};
  return node.create<GatherElementsOp>(
      node.resultType(), node.input(0), node.input(1),
      fromFront(node.intOr("dim", 0), node.input(0)));
}

Value ge::buildScatter(Node &node) {
  int64_t axis = fromFront(node.intOr("axis", 0), node.input(0));
  if (!node.input(1) || !node.input(2))
    return {};
  if (node.def.type() == "Scatter")
    return node.attr("reduce").s() == "update"
               ? node.create<UpdateOp>(node.resultType(), node.input(0),
                                       node.input(2), node.input(1), axis)
               : Value();
  StringRef reduction = node.attr("reduction").s();
  std::optional<ScatterKind> kind =
      symbolizeScatterKind(reduction.empty() ? "none" : reduction);
  if (!kind)
    return {};
  return node.create<ScatterOp>(node.resultType(), *kind, node.input(0),
                                node.input(1), node.input(2), axis);
}
