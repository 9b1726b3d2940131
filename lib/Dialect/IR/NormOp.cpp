#include "ShapeRules.h"

using namespace mlir;
using namespace tbe;

LogicalResult NormOp::verify() {
  Type element = getElementTypeOrSelf(getInput());
  bool isLayer = getKind() == NormKind::Layer;
  if (isLayer != static_cast<bool>(getShift()) ||
      getStatistics().size() != (isLayer ? 2 : 1))
    return emitOpError(isLayer ? "<Layer> takes a shift, and has three results"
                               : "<Rms> takes no shift, and has two results");
  auto differs = [&](Value value) {
    return getElementTypeOrSelf(value) != element;
  };
  if (llvm::any_of(getOperands(), differs) ||
      llvm::any_of(getResults().drop_back(isLayer ? 0 : 1), differs) ||
      (!isLayer && !getElementTypeOrSelf(getStatistics()[0]).isF32()))
    return emitOpError("needs one element type, but for the f32 root of <Rms>");
  return success();
}

FailureOr<Sizes> NormOp::inferResultShape(unsigned index,
                                          Conditions &conditions) {
  Sizes sizes = sizesOf(getInput());
  size_t count = dimsOf(getScale()).size();
  for (Value parameter : getOperands().drop_front())
    if (count == 0 ||
        !conditions.equal(sizesOf(parameter), ArrayRef(sizes).take_back(count)))
      return emitOpError("has a parameter of shape ")
             << spell(parameter) << " for the input " << spell(sizes);
  if (index != 0)
    llvm::fill(MutableArrayRef(sizes).take_back(count), 1);
  return sizes;
}

FusionPattern NormOp::getFusionPattern() { return FusionPattern::Norm; }
