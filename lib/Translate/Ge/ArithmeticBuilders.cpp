// Builders for products, reductions and elementwise operators.

#include "Builders.h"

#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::ge;

Value ge::buildMatMul(Node &node) {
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

Value ge::buildElementwise(Node &node) {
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

Value ge::buildCast(Node &node) {
  return node.create<CastOp>(node.resultType(), node.input(0));
}

Value ge::buildReduce(Node &node) {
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

Value ge::buildSoftmax(Node &node) {
  Dims axes = node.ints("axes").value_or(Dims{-1});
  if (axes.size() != 1)
    return {};
  return node.create<SoftmaxOp>(node.resultType(), node.input(0),
                                fromFront(axes[0], node.input(0)),
                                node.def.type() == "LogSoftmaxV2");
}

Value ge::buildAlongAxis(Node &node) {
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

Value ge::buildNorm(Node &node) {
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
Value ge::buildTopK(Node &node) {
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

Value ge::buildRange(Node &node) {
  std::optional<Dims> start = node.ints("", 0), step = node.ints("", 2);
  if (!start || !step || start->size() != 1 || step->size() != 1 ||
      !node.resultType().hasStaticShape() ||
      !node.resultType().getElementType().isSignlessInteger(64))
    return {};
  return node.create<RangeOp>(node.resultType(), Sizes{start->front()},
                              step->front());
}

Value ge::buildQuant(Node &node) {
  StringRef rounding = node.attr("round_mode").s();
  if (node.attr("sqrt_mode").b() || (!rounding.empty() && rounding != "Round"))
    return {};
  return node.create<AscendQuantOp>(node.resultType(), node.input(0),
                                    APFloat(node.floatOr("scale", 1)),
                                    APFloat(node.floatOr("offset", 0)));
}

Value ge::buildDequant(Node &node) {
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
