// tbe.elementwise, tbe.cast and tbe.batch_norm.

#include "ShapeRules.h"

#include "ElementwiseKinds.h"
#include <cmath>

using namespace mlir;
using namespace tbe;

LogicalResult ElementwiseOp::verify() {
  const KindInfo &info = infoOf(getKind());
  ArrayRef<float> params = getParams().value_or(ArrayRef<float>());
  StringRef name = stringifyElementwiseKind(getKind());
  if (getInputs().size() != info.inputs || params.size() != info.params)
    return emitOpError() << name << " takes " << info.inputs
                         << " operand(s) and " << info.params << " param(s)";
  if (!llvm::all_of(params, [](float param) { return std::isfinite(param); }))
    return emitOpError("needs finite params");
  bool selects = getKind() == ElementwiseKind::Select;
  Type element = getElementTypeOrSelf(getInputs().back()),
       flag = IntegerType::get(getContext(), 1);
  bool isFloat = isa<FloatType>(element), isBool = element == flag;
  if ((info.domain == Domain::Floats && !isFloat) ||
      (info.domain == Domain::Numbers && isBool) ||
      (info.domain == Domain::Integers && (isFloat || isBool)) ||
      (info.domain == Domain::Bools && !isBool))
    return emitOpError() << name << " does not take " << element;
  for (auto [index, input] : llvm::enumerate(getInputs()))
    if (Type wanted = selects && index == 0 ? flag : element;
        getElementTypeOrSelf(input) != wanted)
      return emitOpError() << name << " needs elements of " << wanted
                           << " in operand " << index << ", not "
                           << getElementTypeOrSelf(input);
  if (Type wanted = resultElement(getKind(), element);
      getType().getElementType() != wanted)
    return emitOpError() << name << " gives elements of " << wanted << ", not "
                         << getType().getElementType();
  return success();
}

Type ElementwiseOp::resultElement(ElementwiseKind kind, Type last) {
  return infoOf(kind).padding == PaddingRule::Unblocked &&
                 kind != ElementwiseKind::Select
             ? IntegerType::get(last.getContext(), 1)
             : last;
}

FailureOr<Sizes> ElementwiseOp::inferResultShape(unsigned,
                                                 Conditions &conditions) {
  FailureOr<Sizes> sizes = Sizes();
  for (Value input : getInputs())
    if (succeeded(sizes))
      sizes = broadcastSizes(*this, Sizes(*sizes), sizesOf(input), conditions);
  return sizes;
}

FusionPattern ElementwiseOp::getFusionPattern() {
  if (getKind() == ElementwiseKind::Identity)
    return FusionPattern::Opaque;
  bool broadcasts = llvm::any_of(getInputs(), [&](Value input) {
    return input.getType() != getType() &&
           sizesOf(input) != sizesOf(getResult());
  });
  return broadcasts ? FusionPattern::Broadcast : FusionPattern::ElemWise;
}

FailureOr<Sizes> CastOp::inferResultShape(unsigned, Conditions &) {
  return sizesOf(getInput());
}

FusionPattern CastOp::getFusionPattern() { return FusionPattern::ElemWise; }

LogicalResult CastOp::verify() {
  if (getSaturate() && (!isa_and_present<DeferredOp>((*this)->getParentOp()) ||
                        !getType().getElementType().isF16()))
    return emitOpError("can saturate only to f16, in a tbe.deferred");
  return success();
}

OpFoldResult CastOp::fold(FoldAdaptor) {
  return getInput().getType() == getType() ? getInput() : Value();
}

FailureOr<Sizes> BatchNormOp::inferResultShape(unsigned,
                                               Conditions &conditions) {
  FailureOr<Sizes> sizes = sizesWithAxis(*this, getInput(), 1);
  for (Value parameter : getOperands().drop_front())
    if (succeeded(sizes) &&
        !conditions.equal(sizesOf(parameter), ArrayRef((*sizes)[1])))
      return emitOpError("has a parameter of shape ")
             << spell(parameter) << " for the input " << spell(*sizes);
  return sizes;
}
