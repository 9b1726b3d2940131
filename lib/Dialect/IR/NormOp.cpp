#include "RowBuilder.h"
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

Rows NormOp::getRows(const Target &target, DataType dtype) {
  RowBuilder rows(*this, target, dtype);
  if (Row *row = rows.add(getDefaultOperator(), {}, {});
      row && getKind() == NormKind::Rms)
    row->results[1].dtype = DataType::Float32;
  Sizes sizes = sizesOf(getInput());
  constexpr int64_t kWidestTiledRow = 4095;
  if (getKind() == NormKind::Layer && bitWidth(dtype) == 16 &&
      dimsOf(getScale()).size() == 1 && sizes.size() >= 2 &&
      sizes.end()[-2].isMultipleOf(16) && sizes.back().isStatic() &&
      sizes.back().dim() <= kWidestTiledRow)
    if (Row *row = rows.add("LayerNorm", rows.nz(), rows.nz()))
      row->results[0].padding = Padding::Finite;
  return rows.take();
}

StringRef NormOp::getDefaultOperator() {
  return getKind() == NormKind::Layer ? "LayerNorm" : "RmsNorm";
}

FusionPattern NormOp::getFusionPattern() { return FusionPattern::Norm; }

OperatorCall NormOp::getCall(StringRef) {
  OperatorCall call(getContext());
  call.input("x", getInput())
      .input("gamma", getScale())
      .output("y", getOutput());
  int64_t first =
      std::ssize(dimsOf(getInput())) - std::ssize(dimsOf(getScale()));
  if (getKind() == NormKind::Rms)
    call.output("rstd", getStatistics()[0]);
  else
    call.input("beta", getShift())
        .output("mean", getStatistics()[0])
        .output("variance", getStatistics()[1])
        .intAttr("begin_norm_axis", first)
        .intAttr("begin_params_axis", first);
  return call.floatAttr("epsilon", getEpsilon().convertToFloat());
}
