// The GE operators that the dialect has an op for. A builder may assume a
// ranked first input, and as many ranked outputs as its family has. The caller
// verifies what it builds.

#include "Node.h"

#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::ge;

static int64_t rankOf(Value value) { return std::ssize(dimsOf(value)); }

static int64_t fromFront(int64_t axis, Value value) {
  return axis < 0 ? axis + rankOf(value) : axis;
}

static bool isModest(ArrayRef<int64_t> values) {
  return llvm::all_of(
      values, [](int64_t value) { return value >= 0 && value <= INT32_MAX; });
}

/// The order of the axes of a rank-4 input. The descriptor decides, since
/// `data_format` can be stale. It is only used where that says ND.
static std::optional<Format> imageFormat(const Node &node, size_t index) {
  if (!node.input(index) || rankOf(node.input(index)) != 4)
    return std::nullopt;
  Format origin = statedLayout(node.inputTypes[index]).origin;
  if (origin != Format::ND)
    return std::ranges::is_permutation(axisNames(origin),
                                       std::string_view("NCHW"))
               ? std::optional(origin)
               : std::nullopt;
  if (node.attr("data_format").s() != "NHWC")
    return Format::NCHW;
  return index == 0 ? Format::NHWC : Format::HWCN;
}

namespace {
/// The dialect's image ops are NCHW, so others go between two transposes.
struct Image {
  static std::optional<Image> of(Node &node) {
    std::optional<Format> format = imageFormat(node, 0);
    if (!format || node.outputTypes[0].getRank() != 4)
      return std::nullopt;
    return Image{
        node, *format,
        node.views.reorder(node.input(0), *format, Format::NCHW, node.loc),
        reordered(node.outputTypes[0], *format, Format::NCHW)};
  }

  /// The H and W entries of an attribute that has two or four.
  std::optional<Dims> pair(StringRef key) const {
    Dims values = node.ints(key).value_or(Dims{1, 1});
    std::string_view axes = axisNames(format);
    if (values.size() == 4)
      values = {values[axes.find('H')], values[axes.find('W')]};
    return values.size() == 2 && isModest(values) ? std::optional(values)
                                                  : std::nullopt;
  }

  /// Top, left, bottom and right. SAME and rounding up are both read off the
  /// result's shape.
  std::optional<Dims> pads(StringRef key, ArrayRef<int64_t> window,
                           ArrayRef<int64_t> strides) const {
    StringRef mode = node.attr("padding").s().empty()
                         ? node.attr("padding_mode").s()
                         : node.attr("padding").s();
    Dims given = mode == "VALID" ? Dims(4) : node.ints(key).value_or(Dims(4));
    if (given.size() != 4 || !isModest(given))
      return std::nullopt;
    Dims pads = {given[0], given[2], given[1], given[3]};
    for (size_t i : {0, 1}) {
      int64_t in = dimsOf(input)[2 + i], out = result.getDimSize(2 + i);
      if (!isModest({in, out, window[i]}))
        return mode == "SAME" ? std::nullopt : std::optional(pads);
      int64_t needed =
          std::max<int64_t>((out - 1) * strides[i] + window[i] - in, 0);
      if (mode == "SAME")
        pads[i] = needed / 2;
      if (mode == "SAME" || node.attr("ceil_mode").b() ||
          (node.def.type() == "Pooling" && node.intOr("ceil_mode", 0) == 0))
        pads[2 + i] =
            std::max(mode == "SAME" ? 0 : pads[2 + i], needed - pads[i]);
    }
    return pads;
  }

  Value finish(Value value) const {
    return node.views.reorder(value, Format::NCHW, format, node.loc);
  }

  Node &node;
  Format format;
  Value input;
  TensorType result;
};
} // namespace

static Value buildConv(Node &node) {
  std::optional<Image> image = Image::of(node);
  std::optional<Format> filterFormat = imageFormat(node, 1);
  if (!image || !filterFormat || node.input(3))
    return {};
  Value filter =
      node.views.reorder(node.input(1), *filterFormat, Format::NCHW, node.loc);
  std::optional<Dims> strides = image->pair("strides"),
                      dilations = image->pair("dilations");
  ArrayRef<int64_t> taps = dimsOf(filter).take_back(2);
  if (!strides || !dilations || !isModest(taps))
    return {};
  std::optional<Dims> pads = image->pads("pads",
                                         {(taps[0] - 1) * (*dilations)[0] + 1,
                                          (taps[1] - 1) * (*dilations)[1] + 1},
                                         *strides);
  if (!pads)
    return {};
  return image->finish(node.create<ConvOp>(
      image->result, image->input, filter, node.input(2), *strides, *pads,
      *dilations, node.intOr("groups", 1), node.intOr("offset_x", 0)));
}

/// Its first input is the shape of its result.
static Value buildConvTranspose(Node &node) {
  Dims strides = node.ints("strides").value_or(Dims()),
       dilations = node.ints("dilations").value_or(Dims(4, 1)),
       pads = node.ints("pads").value_or(Dims());
  if (imageFormat(node, 1) != Format::NCHW ||
      imageFormat(node, 2) != Format::NCHW ||
      node.attr("data_format").s() == "NHWC" || node.input(4) ||
      node.intOr("offset_x", 0) ||
      node.ints("output_padding").value_or(Dims(4)) != Dims(4) ||
      llvm::any_of(ArrayRef{strides, dilations, pads}, [](const Dims &values) {
        return values.size() != 4 || !isModest(values);
      }))
    return {};
  return node.create<ConvTransposeOp>(
      node.resultType(), node.input(1), node.input(2), node.input(3),
      ArrayRef(strides).take_back(2), Dims{pads[0], pads[2], pads[1], pads[3]},
      ArrayRef(dilations).take_back(2), node.intOr("groups", 1));
}

static Value buildPool(Node &node) {
  std::optional<Image> image = Image::of(node);
  if (!image)
    return {};
  bool isCaffe = node.def.type() == "Pooling";
  bool isMax = isCaffe ? node.intOr("mode", 0) == 0
                       : StringRef(node.def.type()).starts_with("Max");
  std::optional<Dims> window = image->pair(isCaffe ? "window" : "ksize"),
                      strides = image->pair(isCaffe ? "stride" : "strides");
  bool isGlobal = node.attr("global_pooling").b();
  if (isGlobal)
    window = Dims(dimsOf(image->input).take_back(2));
  if (!window || !strides || image->pair("dilation") != Dims{1, 1} ||
      node.intOr("divisor_override", 0) != 0)
    return {};
  std::optional<Dims> pads =
      isGlobal ? Dims(4)
               : image->pads(isCaffe ? "pad" : "pads", *window, *strides);
  if (!pads)
    return {};
  bool countsPads = !isMax && (isCaffe || (node.attr("exclusive").has_b() &&
                                           !node.attr("exclusive").b()));
  // What rounding up adds is never counted, which the op cannot say.
  if (countsPads && (isCaffe || node.attr("ceil_mode").b()) &&
      ((*pads)[0] != (*pads)[2] || (*pads)[1] != (*pads)[3]))
    return {};
  return image->finish(node.create<PoolOp>(
      image->result, isMax ? PoolKind::Max : PoolKind::Average, image->input,
      *window, *strides, *pads, countsPads));
}

static Value buildResize(Node &node) {
  std::optional<Image> image = Image::of(node);
  if (!image || !image->result.hasStaticShape())
    return {};
  PixelGrid grid = node.attr("align_corners").b() ? PixelGrid::AlignCorners
                   : node.attr("half_pixel_centers").b()
                       ? PixelGrid::HalfPixel
                       : PixelGrid::Asymmetric;
  Value resized = node.create<ResizeOp>(
      image->result.clone(getElementTypeOrSelf(image->input)),
      StringRef(node.def.type()).contains("Bilinear") ? ResizeKind::Bilinear
                                                      : ResizeKind::Nearest,
      image->input, Sizes(image->result.getShape().take_back(2)), grid);
  // TensorFlow's bilinear resize gives float32, whatever it reads.
  return image->finish(createCast(node.builder, node.loc, resized,
                                  image->result.getElementType()));
}

static Value buildLrn(Node &node) {
  std::optional<Image> image = Image::of(node);
  if (!image || node.attr("norm_region").s() == "WITHIN_CHANNEL" ||
      !isModest(node.intOr("depth_radius", 5)))
    return {};
  return image->finish(node.create<LrnOp>(
      image->result, image->input, node.intOr("depth_radius", 5),
      APFloat(node.floatOr("bias", 1)), APFloat(node.floatOr("alpha", 1)),
      APFloat(node.floatOr("beta", 0.5))));
}

static Value buildMatMul(Node &node) {
  if (!node.input(1) || node.input(3) || node.intOr("offset_x", 0))
    return {};
  auto transposes = [&](StringRef operand) {
    return node.attr(("transpose_" + operand).str()).b() ||
           node.attr(("adj_" + operand).str()).b();
  };
  return node.create<MatMulOp>(node.resultType(), node.input(0), node.input(1),
                               node.input(2), transposes("x1"),
                               transposes("x2"));
}

/// On images it is a convolution whose filter covers them.
static Value buildFullyConnection(Node &node) {
  if (!node.input(1) || node.input(3) || node.intOr("axis", 1) != 1 ||
      node.attr("transpose").b())
    return {};
  if (rankOf(node.input(0)) == 2)
    return node.create<MatMulOp>(
        node.resultType(), node.input(0), node.input(1), node.input(2), false,
        statedLayout(node.inputTypes[1]).origin != Format::HWCN);
  if (imageFormat(node, 0) != Format::NCHW ||
      imageFormat(node, 1) != Format::NCHW)
    return {};
  return node.create<ConvOp>(node.resultType(), node.input(0), node.input(1),
                             node.input(2), Dims{1, 1}, Dims(4), Dims{1, 1}, 1,
                             0);
}

static std::optional<ElementwiseKind> elementwiseKind(const Node &node) {
  using K = ElementwiseKind;
  StringRef type = node.def.type();
  if (type == "Eltwise") {
    int64_t mode = node.intOr("mode", 1);
    if (node.inputs.size() != 2 || !node.attr("coeff").list().f().empty())
      return std::nullopt;
    return mode == 0 ? K::Mul : mode == 1 ? K::Add : K::Maximum;
  }
  if (type == "GeluV2")
    return node.attr("approximate").s() == "tanh" ? K::GeluTanh : K::Gelu;
  if (type == "Swish")
    return K::Swish;
  // GE's Div rounds integers down.
  if (type == "Div" && !isFloat(dataTypeOf(node.input(0))))
    return std::nullopt;
  // GE's Select broadcasts its condition along the first dim.
  if (type == "Select" || node.floatOr("input_scale", 1) != 1 ||
      node.intOr("decimals", 0) != 0)
    return std::nullopt;
  // Exp and Log can have a base, a scale and a shift.
  if (node.floatOr("base", -1) != -1 || node.floatOr("scale", 1) != 1 ||
      node.floatOr("shift", 0) != 0)
    return std::nullopt;
  return llvm::StringSwitch<std::optional<K>>(type)
      .Case("TensorMove", K::Identity)
      .Case("RealDiv", K::Div)
      .Case("TruncateDiv", K::Div)
      .Case("AddV2", K::Add)
      .Case("Gelu", K::GeluTanh)
      .Case("LogicalNot", K::Not)
      .Case("LogicalAnd", K::And)
      .Case("LogicalOr", K::Or)
      .Case("SelectV2", K::Select)
      .Case("ClipByValue", K::Clip)
      .Default(symbolizeElementwiseKind(type));
}

static Value buildElementwise(Node &node) {
  std::optional<ElementwiseKind> kind = elementwiseKind(node);
  if (!kind || llvm::is_contained(node.inputs, Value()))
    return {};
  DenseF32ArrayAttr params;
  if (kind == ElementwiseKind::LeakyRelu)
    params =
        node.builder.getDenseF32ArrayAttr(node.floatOr("negative_slope", 0));
  if (kind == ElementwiseKind::Elu || kind == ElementwiseKind::Swish)
    params = node.builder.getDenseF32ArrayAttr(
        node.floatOr(kind == ElementwiseKind::Elu ? "alpha" : "scale", 1));
  if (kind == ElementwiseKind::HardSigmoid)
    params = node.builder.getDenseF32ArrayAttr(
        {node.floatOr("alpha", 1.0F / 6), node.floatOr("beta", 0.5)});
  return node.create<ElementwiseOp>(node.resultType(), *kind, node.inputs,
                                    params);
}

static Value buildCast(Node &node) {
  return node.create<CastOp>(node.resultType(), node.input(0));
}

static Value buildTransData(Node &node) {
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

static Value buildReshape(Node &node) {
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

static Value buildTranspose(Node &node) {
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

static Value buildConcat(Node &node) {
  bool axisIsInput = node.def.type() == "ConcatV2";
  ArrayRef<Value> parts = ArrayRef(node.inputs).drop_back(axisIsInput);
  std::optional<Dims> axis = node.ints("concat_dim", parts.size());
  if (!axis || axis->size() != 1 || parts.empty() ||
      llvm::is_contained(parts, Value()))
    return {};
  return node.create<ConcatOp>(node.resultType(), parts,
                               fromFront(axis->front(), parts[0]));
}

static Value buildReduce(Node &node) {
  Value input = node.input(0);
  std::optional<Dims> axes = node.ints("axes", 1);
  if (!axes || (axes->empty() && node.attr("noop_with_empty_axes").b()))
    return {};
  if (axes->empty())
    llvm::append_range(*axes, llvm::seq(rankOf(input)));
  Dims kept(dimsOf(input));
  for (int64_t &axis : *axes) {
    axis = fromFront(axis, input);
    if (axis < 0 || axis >= rankOf(input))
      return {};
    kept[axis] = 1;
  }
  llvm::sort(*axes);
  TensorType type = node.resultType();
  if (type.getRank() != rankOf(input)) {
    if (isBlocked(type) || !type.hasStaticShape())
      return {};
    type = RankedTensorType::get(kept, type.getElementType());
  }
  StringRef name = StringRef(node.def.type()).drop_front(strlen("Reduce"));
  name.consume_back("D");
  auto reduce = node.create<ReduceOp>(
      type, symbolizeReduceKind(name).value_or(ReduceKind::Sum), input, *axes);
  if (node.attr(kPartsKey).has_i())
    reduce.setParts(node.attr(kPartsKey).i());
  return node.views.reshape(reduce, node.resultType(), node.loc);
}

static Value buildSoftmax(Node &node) {
  Dims axes = node.ints("axes").value_or(Dims{-1});
  if (axes.size() != 1)
    return {};
  return node.create<SoftmaxOp>(node.resultType(), node.input(0),
                                fromFront(axes[0], node.input(0)),
                                node.def.type() == "LogSoftmaxV2");
}

/// The result's shape gives the sizes, so `end` and its mask are not needed.
static Value buildSlice(Node &node) {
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

static Value buildPad(Node &node) {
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

static Value buildGather(Node &node) {
  std::optional<Dims> axis = node.ints("axis", 2);
  if (!node.input(1) || !axis || axis->size() != 1 ||
      node.intOr("batch_dims", 0))
    return {};
  return node.create<GatherOp>(node.resultType(), node.input(0), node.input(1),
                               fromFront(axis->front(), node.input(0)));
}

static Value buildExpand(Node &node) {
  if (!node.resultType().hasStaticShape())
    return {};
  return node.create<ExpandOp>(node.resultType(), node.input(0));
}

static Value buildAlongAxis(Node &node) {
  bool sums = node.def.type() == "Cumsum";
  std::optional<Dims> given = node.ints(sums ? "axis" : "dimension", 1);
  if (!given || given->size() != 1)
    return {};
  int64_t axis = fromFront(given->front(), node.input(0));
  if (sums)
    return node.create<CumSumOp>(node.resultType(), node.input(0), axis,
                                 node.attr("exclusive").b(),
                                 node.attr("reverse").b());
  return node.create<ArgExtremeOp>(node.resultType(), node.input(0), axis,
                                   node.def.type() == "ArgMin");
}

static Value buildNorm(Node &node) {
  bool isLayer = node.def.type() == "LayerNorm";
  if (!node.input(1))
    return {};
  for (StringRef key : {"begin_norm_axis", "begin_params_axis"})
    if (isLayer && fromFront(node.intOr(key, 0), node.input(0)) !=
                       rankOf(node.input(0)) - rankOf(node.input(1)))
      return {};
  SmallVector<Type> statistics;
  for (TensorType type : llvm::drop_begin(node.outputTypes))
    statistics.push_back(withoutNames(type));
  return node
      .create<NormOp>(node.resultType(), statistics,
                      isLayer ? NormKind::Layer : NormKind::Rms, node.input(0),
                      node.input(1), node.input(2),
                      APFloat(node.floatOr("epsilon", isLayer ? 1e-7F : 1e-6F)))
      .getOutput();
}

/// The result's shape gives k.
static Value buildTopK(Node &node) {
  int64_t axis = fromFront(node.intOr("dim", -1), node.input(0));
  TensorType type = node.resultType();
  if (axis < 0 || axis >= type.getRank() || type.isDynamicDim(axis))
    return {};
  const AttrDef &largest = node.attr("largest");
  return node
      .create<TopKOp>(type, withoutNames(node.outputTypes[1]), node.input(0),
                      Sizes{type.getDimSize(axis)}, axis,
                      largest.has_b() && !largest.b())
      .getValues();
}

static Value buildGatherElements(Node &node) {
  if (!node.input(1))
    return {};
  return node.create<GatherElementsOp>(
      node.resultType(), node.input(0), node.input(1),
      fromFront(node.intOr("dim", 0), node.input(0)));
}

static Value buildScatter(Node &node) {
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

static Value buildRange(Node &node) {
  std::optional<Dims> start = node.ints("", 0), step = node.ints("", 2);
  if (!start || !step || start->size() != 1 || step->size() != 1 ||
      !node.resultType().hasStaticShape() ||
      !node.resultType().getElementType().isSignlessInteger(64))
    return {};
  return node.create<RangeOp>(node.resultType(), Sizes{start->front()},
                              step->front());
}

static Value buildQuant(Node &node) {
  StringRef rounding = node.attr("round_mode").s();
  if (node.attr("sqrt_mode").b() || (!rounding.empty() && rounding != "Round"))
    return {};
  return node.create<AscendQuantOp>(node.resultType(), node.input(0),
                                    APFloat(node.floatOr("scale", 1)),
                                    APFloat(node.floatOr("offset", 0)));
}

static Value buildDequant(Node &node) {
  if (!node.input(1) || rankOf(node.input(1)) != 4 ||
      dataTypeOf(node.input(1)) != DataType::UInt64 ||
      node.attr("sqrt_mode").b() || node.attr("relu_flag").b())
    return {};
  bool isImage = rankOf(node.input(0)) == 4 &&
                 statedLayout(node.inputTypes[0]).origin == Format::NCHW;
  return node.create<AscendDequantOp>(node.resultType(), node.input(0),
                                      node.input(1),
                                      isImage ? 1 : rankOf(node.input(0)) - 1);
}

namespace {
struct Family {
  Value (*build)(Node &);
  /// Those that the op can call, and those that it only imports.
  std::vector<StringRef> types, aliases;
  size_t outputs = 1;
};
} // namespace

static ArrayRef<Family> families() {
  // clang-format off
  static const Family all[] = {
    {buildAlongAxis,       {"ArgMaxV2", "ArgMin", "Cumsum"}},
    {buildCast,            {"Cast"}},
    {buildConcat,          {"ConcatD", "ConcatV2"}, {"ConcatV2D"}},
    {buildConv,            {"Conv2D"}},
    {buildConvTranspose,   {"Conv2DTranspose"}},
    {buildDequant,         {"AscendDequant"}},
    {buildElementwise,     {}, {"AddV2", "Eltwise"}},
    {buildExpand,          {"BroadcastTo"}},
    {buildFullyConnection, {"FullyConnection"}},
    {buildGather,          {"GatherV2"}, {"GatherV2D"}},
    {buildGatherElements,  {"GatherElements"}},
    {buildLrn,             {"LRN"}},
    {buildMatMul,          {"MatMulV2", "BatchMatMulV2"}, {"MatMul", "BatchMatMul"}},
    {buildNorm,            {"LayerNorm"}, {}, 3},
    {buildNorm,            {"RmsNorm"}, {}, 2},
    {buildPad,             {"PadV3"}, {"Pad", "PadD", "PadV2", "MirrorPad"}},
    {buildPool,            {"MaxPoolV3", "AvgPoolV2"}, {"MaxPool", "AvgPool", "Pooling"}},
    {buildQuant,           {"AscendQuant"}},
    {buildRange,           {"Range"}},
    {buildReduce,          {"ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin", "ReduceProd",
                            "ReduceSumD", "ReduceMeanD", "ReduceMaxD", "ReduceMinD"}},
    {buildReshape,         {"Reshape"}, {"ExpandDims", "Flatten", "FlattenV2",
                                         "ReFormat", "Squeeze", "Unsqueeze"}},
    {buildResize,          {"ResizeBilinearV2", "ResizeNearestNeighborV2"},
                           {"ResizeBilinearV2D", "ResizeNearestNeighborV2D"}},
    {buildScatter,         {"ScatterElements", "Scatter"}},
    {buildSlice,           {"StridedSlice", "StridedSliceD"}},
    {buildSoftmax,         {"SoftmaxV2", "LogSoftmaxV2"}},
    {buildTopK,            {"TopKV2"}, {}, 2},
    {buildTransData,       {"TransData"}},
    {buildTranspose,       {"Transpose"}, {"TransposeD"}},
  };
  // clang-format on
  return all;
}

bool ge::isAlias(StringRef type) {
  return llvm::any_of(families(), [&](const Family &family) {
    return llvm::is_contained(family.aliases, type);
  });
}

Value ge::buildOperator(Node &node) {
  auto isRanked = [](Value value) {
    return !value || isa<RankedTensorType>(value.getType());
  };
  if (!node.input(0) ||
      !llvm::all_of(node.outputTypes, std::mem_fn(&TensorType::hasRank)) ||
      !llvm::all_of(node.inputs, isRanked))
    return {};
  StringRef type = node.def.type();
  for (const Family &family : families())
    if (llvm::is_contained(family.types, type) ||
        llvm::is_contained(family.aliases, type))
      return node.outputTypes.size() == family.outputs ? family.build(node)
                                                       : Value();
  return node.outputTypes.size() == 1 ? buildElementwise(node) : Value();
}
