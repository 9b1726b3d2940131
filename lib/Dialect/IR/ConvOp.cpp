#include "RowBuilder.h"
#include "ShapeRules.h"

#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace tbe;

FailureOr<Sizes> ConvOp::inferResultShape(unsigned, Conditions &conditions) {
  if (failed(checkImage(*this, getInput(), "input")) ||
      failed(checkImage(*this, getFilter(), "filter")))
    return failure();
  Sizes input = sizesOf(getInput()), filter = sizesOf(getFilter());
  auto groups = static_cast<int64_t>(getGroups());
  if (!conditions.equal(floorDiv(filter[0], groups) * groups, filter[0]) ||
      (input[1].isStatic() && !input[1].isMultipleOf(groups)) ||
      !conditions.equal(input[1], filter[1] * groups))
    return emitOpError("cannot apply the filter ")
           << spell(filter) << " to the input " << spell(input) << " in "
           << groups << " group(s)";
  if (getBias() && !conditions.equal(sizesOf(getBias()), ArrayRef(filter[0])))
    return emitOpError("has a bias of shape ")
           << spell(getBias()) << " for the filter " << spell(filter);
  FailureOr<Sizes> sizes =
      slideWindow(*this, input, ArrayRef(filter).take_back(2), getStrides(),
                  getPads(), getDilations(), conditions);
  if (succeeded(sizes))
    (*sizes)[1] = filter[0];
  return sizes;
}

LogicalResult ConvOp::verify() {
  if (getPadValue() != 0 && dataTypeOf(getInput()) != DataType::Int8)
    return emitOpError("can have a pad_value only for i8");
  return checkCubeTypes(*this);
}

/// AscendCL cannot describe a grouped FRACTAL_Z, so no TransData can produce
/// one. Such a filter is packed at compile time, or else by the kernel.
template <typename Op>
static bool canPackFilter(Op op) {
  return op.getGroups() == 1 ||
         (isConstant(op.getFilter()) && op.getGroups() <= 65535);
}

/// The 910B tiles an NHWC input as it loads it, unless it has few channels or
/// the rows under the window would not fit L1.
static bool canReadNhwc(ConvOp op, const Chip &chip, DataType dtype) {
  auto source = op.getInput().getDefiningOp<TransposeOp>();
  if (chip.family != ChipFamily::Ascend910B || op.getGroups() != 1 || !source ||
      source.getPermutation() != ArrayRef<int64_t>{0, 3, 1, 2})
    return false;
  Sizes input = sizesOf(op.getInput()), filter = sizesOf(op.getFilter());
  Sizes window = {input[1], (filter[2] - 1) * op.getDilations()[0] + 1,
                  input[3]};
  return isStatic(window) &&
         (input[1].dim() > 4 || filter[2] * filter[3] == 1) &&
         storageBytes(window, dtype, {}).value_or(INT64_MAX) <=
             chip.l1Bytes / 2;
}

Rows ConvOp::getRows(const Target &target, DataType dtype) {
  RowBuilder rows(*this, target, dtype, Format::NCHW);
  bool isInt8 = dataTypeOf(getInput()) == DataType::Int8;
  int64_t c0 = target.chip().c0(isInt8 ? DataType::Int8 : dtype);
  LayoutAttr image = rows.layout(Format::NCHW, Format::NC1HWC0, c0);
  LayoutAttr filter = canPackFilter(*this)
                          ? rows.layout(Format::NCHW, Format::FRACTAL_Z, c0,
                                        static_cast<int64_t>(getGroups()))
                          : LayoutAttr();
  // The filter's padding is zero, which cancels anything finite.
  if (Row *row =
          rows.add("Conv2D", {image, filter},
                   isInt8 ? rows.layout(Format::NCHW, Format::NC1HWC0) : image))
    row->operands[0].padding = Padding::Finite;
  if (!isInt8 && canReadNhwc(*this, target.chip(), dtype))
    rows.add("Conv2D",
             {LayoutAttr::get(getContext(), Layout{Format::NCHW, Format::NHWC}),
              filter},
             image);
  if (target.op("Conv2D").selector() == Selector::Table)
    rows.addRowMajor("Conv2D");
  return rows.take();
}

RowWindow ConvOp::getRowWindow() {
  return {(dimsOf(getFilter())[2] - 1) * getDilations()[0] + 1, getStrides()[0],
          getPads()[0], getPads()[2]};
}

StringRef ConvOp::getDefaultOperator() { return "Conv2D"; }

FusionPattern ConvOp::getFusionPattern() {
  return blockingOf(getFilter()) ? FusionPattern::Convolution
                                 : FusionPattern::Opaque;
}

OperatorCall ConvOp::getCall(StringRef) {
  LayoutAttr input = blockingOf(getInput());
  bool nhwc = input && input.getValue().storage == Format::NHWC;
  auto inOrder = [&](ArrayRef<int64_t> pair) {
    return nhwc ? Dims{1, pair[0], pair[1], 1} : withUnitNC(pair);
  };
  OperatorCall call(getContext());
  call.input("x", getInput(), Format::NCHW)
      .input("filter", getFilter(), Format::NCHW)
      .optionalInput("bias", getBias())
      .optionalInput("offset_w", {})
      .output("y", getResult(), Format::NCHW)
      .intsAttr("strides", inOrder(getStrides()))
      .intsAttr("pads", toGePads(getPads()))
      .intsAttr("dilations", inOrder(getDilations()))
      .intAttr("groups", static_cast<int64_t>(getGroups()))
      .stringAttr("data_format", nhwc ? "NHWC" : "NCHW")
      .intAttr("offset_x", static_cast<int64_t>(getPadValue()));
  if (nhwc)
    for (auto [param, origin] : {std::pair{&call.inputs[0], Format::NHWC},
                                 {&call.inputs[1], Format::HWCN},
                                 {&call.outputs[0], Format::NHWC}})
      param->tensors[0].desc = withOrigin(param->tensors[0].desc, origin);
  return call;
}

LogicalResult ConvOp::canonicalize(ConvOp op, PatternRewriter &rewriter) {
  auto pad = op.getInput().getDefiningOp<PadOp>();
  if (!pad || op.getPadValue() != 0 || !isUndecided(op) || !isUndecided(pad))
    return failure();
  std::optional<Dims> pads = pad.addToImagePads(op.getPads());
  constexpr int64_t kLargestPad = 255;
  if (!pads || *llvm::max_element(*pads) > kLargestPad)
    return failure();
  rewriter.modifyOpInPlace(op, [&] {
    op.getInputMutable().assign(pad.getInput());
    op.setPads(*pads);
  });
  return success();
}

FailureOr<Sizes> ConvTransposeOp::inferResultShape(unsigned,
                                                   Conditions &conditions) {
  if (failed(checkImage(*this, getInput(), "input")) ||
      failed(checkImage(*this, getFilter(), "filter")))
    return failure();
  Sizes sizes = sizesOf(getInput()), filter = sizesOf(getFilter());
  auto groups = static_cast<int64_t>(getGroups());
  bool fits = conditions.equal(sizes[1], filter[0]) &&
              conditions.equal(floorDiv(filter[0], groups) * groups, filter[0]);
  sizes[1] = filter[1] * groups;
  for (size_t i : {0, 1}) {
    Size &size = sizes[2 + i];
    fits = fits && conditions.atMost(1, size) &&
           conditions.atMost(1, filter[2 + i]);
    size = (size - 1) * getStrides()[i] +
           (filter[2 + i] - 1) * getDilations()[i] + 1 - getPads()[i] -
           getPads()[2 + i];
    fits = fits && conditions.atMost(1, size);
  }
  if (!fits)
    return emitOpError("cannot apply the filter ")
           << spell(filter) << " to the input " << spell(getInput()) << " in "
           << groups << " group(s), with its pads";
  if (getBias() && !conditions.equal(sizesOf(getBias()), ArrayRef(sizes[1])))
    return emitOpError("has a bias of shape ")
           << spell(getBias()) << " for the filter " << spell(filter);
  return sizes;
}

Rows ConvTransposeOp::getRows(const Target &target, DataType dtype) {
  using enum Format;
  if (!target.op("Conv2DTranspose")
           .hasAiCoreKernel(
               {{DataType::Int32}, {dtype, NC1HWC0}, {dtype, FRACTAL_Z}},
               {dtype, NC1HWC0}))
    return {};
  RowBuilder rows(*this, target, dtype);
  int64_t c0 = target.chip().c0(dtype);
  LayoutAttr image = rows.layout(NCHW, NC1HWC0, c0);
  LayoutAttr filter =
      canPackFilter(*this)
          ? rows.layout(NCHW, FRACTAL_Z, c0, static_cast<int64_t>(getGroups()))
          : LayoutAttr();
  Row &row =
      rows.append(Engine::AiCore, "Conv2DTranspose", {image, filter}, image);
  row.operands[0].padding = Padding::Finite;
  // Unlike Conv2D, it is not seen to pad its bias with zeros.
  if (getBias())
    row.results[0].padding = Padding::Finite;
  return rows.take();
}

StringRef ConvTransposeOp::getDefaultOperator() { return "Conv2DTranspose"; }

FusionPattern ConvTransposeOp::getFusionPattern() {
  return FusionPattern::Conv2dBackpropInput;
}

OperatorCall ConvTransposeOp::getCall(StringRef) {
  return OperatorCall(getContext())
      .sizesInput("input_size", sizesOf(getResult()))
      .input("x", getInput(), Format::NCHW)
      .input("filter", getFilter(), Format::NCHW)
      .optionalInput("bias", getBias())
      .optionalInput("offset_w", {})
      .output("y", getResult(), Format::NCHW)
      .intsAttr("strides", withUnitNC(getStrides()))
      .intsAttr("pads", toGePads(getPads()))
      .intsAttr("dilations", withUnitNC(getDilations()))
      .intAttr("groups", static_cast<int64_t>(getGroups()))
      .stringAttr("data_format", "NCHW")
      .intsAttr("output_padding", {0, 0, 0, 0})
      .intAttr("offset_x", 0);
}
