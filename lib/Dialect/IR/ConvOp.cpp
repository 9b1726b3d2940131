#include "RowBuilder.h"
#include "ShapeRules.h"

#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace tbe;

FailureOr<Dims> ConvOp::inferResultShape(unsigned) {
  if (failed(checkImage(*this, getInput(), "input")) ||
      failed(checkImage(*this, getFilter(), "filter")))
    return failure();
  ArrayRef<int64_t> input = dimsOf(getInput()), filter = dimsOf(getFilter());
  auto groups = static_cast<int64_t>(getGroups());
  auto divides = [&](int64_t dim) {
    return isUnknown(dim) || dim % groups == 0;
  };
  if (!divides(filter[0]) || !divides(input[1]) ||
      (!isUnknown(input[1]) && !mayEqual(input[1] / groups, filter[1])))
    return emitOpError("cannot apply the filter ")
           << spell(filter) << " to the input " << spell(input) << " in "
           << groups << " group(s)";
  if (getBias() &&
      !llvm::equal(dimsOf(getBias()), filter.take_front(), mayEqual))
    return emitOpError("has a bias of shape ")
           << spell(dimsOf(getBias())) << " for the filter " << spell(filter);
  FailureOr<Dims> dims = slideWindow(*this, input, filter.take_back(2),
                                     getStrides(), getPads(), getDilations());
  if (succeeded(dims))
    (*dims)[1] = filter[0];
  return dims;
}

/// AscendCL cannot describe a grouped FRACTAL_Z, so no TransData can produce
/// one. Such a filter is packed at compile time, or else by the kernel.
static bool canPackFilter(ConvOp op) {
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
  ArrayRef<int64_t> input = dimsOf(op.getInput()),
                    filter = dimsOf(op.getFilter());
  Dims window = {input[1], (filter[2] - 1) * op.getDilations()[0] + 1,
                 input[3]};
  return (input[1] > 4 || filter[2] * filter[3] == 1) &&
         storageBytes(window, dtype, {}).value_or(INT64_MAX) <=
             chip.l1Bytes / 2;
}

Rows ConvOp::getRows(const Target &target, DataType dtype) {
  RowBuilder rows(*this, target, dtype, Format::NCHW);
  int64_t c0 = target.chip().cubeC0(dtype);
  LayoutAttr image = rows.layout(Format::NCHW, Format::NC1HWC0, c0);
  LayoutAttr filter = canPackFilter(*this)
                          ? rows.layout(Format::NCHW, Format::FRACTAL_Z, c0,
                                        static_cast<int64_t>(getGroups()))
                          : LayoutAttr();
  // The filter's padding is zero, which cancels anything finite.
  if (Row *row = rows.add("Conv2D", {image, filter}, image))
    row->operands[0].padding = Padding::Finite;
  if (canReadNhwc(*this, target.chip(), dtype))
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
      .intAttr("offset_x", 0);
  if (nhwc)
    for (auto [param, origin] : {std::pair{&call.inputs[0], Format::NHWC},
                                 {&call.inputs[1], Format::HWCN},
                                 {&call.outputs[0], Format::NHWC}})
      param->tensors[0].desc = withOrigin(param->tensors[0].desc, origin);
  return call;
}

LogicalResult ConvOp::canonicalize(ConvOp op, PatternRewriter &rewriter) {
  auto pad = op.getInput().getDefiningOp<PadOp>();
  if (!pad || !isUndecided(op) || !isUndecided(pad))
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
