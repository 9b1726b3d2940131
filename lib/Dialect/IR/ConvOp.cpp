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

RowWindow ConvOp::getRowWindow() {
  return {(dimsOf(getFilter())[2] - 1) * getDilations()[0] + 1, getStrides()[0],
          getPads()[0], getPads()[2]};
}

FusionPattern ConvOp::getFusionPattern() {
  return blockingOf(getFilter()) ? FusionPattern::Convolution
                                 : FusionPattern::Opaque;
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

FusionPattern ConvTransposeOp::getFusionPattern() {
  return FusionPattern::Conv2dBackpropInput;
}
