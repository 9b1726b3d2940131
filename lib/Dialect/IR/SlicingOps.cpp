// Operators that drop, repeat or add elements: tbe.concat, tbe.slice, tbe.pad
// and tbe.expand.

#include "ShapeRules.h"

using namespace mlir;
using namespace tbe;

/// The input, if the result has its very shape.
static Value inputIfSameType(Value input, TensorType result) {
  return input.getType() == result && hasKnownSizes(result) ? input : Value();
}

FailureOr<Sizes> ConcatOp::inferResultShape(unsigned, Conditions &conditions) {
  FailureOr<Sizes> result =
      sizesWithAxis(*this, getInputs().front(), getAxisAttr().getInt());
  if (failed(result))
    return failure();
  for (Value input : getInputs().drop_front()) {
    Sizes sizes = sizesOf(input);
    bool fits = sizes.size() == result->size();
    for (size_t i = 0; fits && i < sizes.size(); ++i)
      fits = i == getAxis() || conditions.merge((*result)[i], sizes[i]);
    if (!fits)
      return emitOpError("cannot join ")
             << spell(getInputs().front()) << " and " << spell(sizes)
             << " along axis " << getAxis();
    (*result)[getAxis()] = (*result)[getAxis()] + sizes[getAxis()];
  }
  return result;
}

SmallVector<int64_t> ConcatOp::getOperandOffsets() {
  if (!hasStaticShapes(*this))
    return {};
  auto stored = [](Value value) {
    return *describeTensor(value, "").getStorageShape();
  };
  Shape whole = stored(getResult());
  SmallVector<int64_t> offsets;
  int64_t end = 0;
  for (Value input : getInputs()) {
    Shape part = stored(input);
    auto joined = std::ranges::mismatch(part, whole).in1;
    if (blockingOf(input) != blockingOf(getResult()) ||
        std::any_of(part.begin(), joined, [](int64_t dim) { return dim != 1; }))
      return {};
    offsets.push_back(std::exchange(end, end + storageBytes(input)));
  }
  return end == storageBytes(getResult()) ? offsets : SmallVector<int64_t>();
}

OpFoldResult ConcatOp::fold(FoldAdaptor) {
  return getInputs().size() == 1 ? inputIfSameType(getInputs()[0], getType())
                                 : Value();
}

FailureOr<Sizes> SliceOp::inferResultShape(unsigned, Conditions &conditions) {
  Sizes dims = sizesOf(getInput());
  if (!llvm::all_equal({dims.size(), getOffsets().size(), getSizes().size(),
                        getStrides().size()}))
    return emitOpError("needs an offset, a size and a stride for each dim of ")
           << spell(dims);
  for (auto [i, dim, offset, size, stride] :
       llvm::enumerate(dims, getOffsets(), getSizes(), getStrides())) {
    // These bounds also let an empty slice lie at the end.
    Size last = offset + (size - 1) * stride;
    if (stride == 0 || !last.isKnown() || !conditions.atMost(0, size) ||
        (size != 0 &&
         !(conditions.atMost(stride > 0 ? 0 : -1, offset) &&
           conditions.atMost(0, stride > 0 ? 0 : last) &&
           conditions.atMost((stride > 0 ? last : offset) + 1, dim))))
      return emitOpError("takes ")
             << size.str() << " elements from " << offset.str()
             << " in steps of " << stride << ", outside dim " << i << " of "
             << spell(dims);
  }
  return Sizes(getSizes());
}

std::optional<int64_t> SliceOp::getViewStart() {
  if (blockingOf(getInput()) || blockingOf(getResult()) ||
      !hasStaticShapes(*this) || !isStatic(getOffsets()))
    return std::nullopt;
  int64_t start = 0;
  bool spansRows = false;
  for (auto [dim, offset, size, stride] : llvm::zip_equal(
           dimsOf(getInput()), getOffsets(), getSizes(), getStrides())) {
    if (size == 0 || (size != 1 && stride != 1) || (spansRows && size != dim))
      return std::nullopt;
    spansRows |= size != 1;
    start = start * dim + offset.dim();
  }
  return start;
}

OpFoldResult SliceOp::fold(FoldAdaptor) {
  bool forwards =
      llvm::all_of(getStrides(), [](int64_t stride) { return stride > 0; });
  return forwards ? inputIfSameType(getInput(), getType()) : Value();
}

FailureOr<Sizes> PadOp::inferResultShape(unsigned, Conditions &conditions) {
  Sizes dims = sizesOf(getInput());
  if (getLow().size() != dims.size() || getHigh().size() != dims.size())
    return emitOpError("needs a low and a high count for each dim of ")
           << spell(dims);
  for (auto [dim, low, high] : llvm::zip_equal(dims, getLow(), getHigh())) {
    for (const Size &count : {low, high})
      if (!conditions.atMost(0, count) ||
          (count != 0 && getMode() != PadMode::Constant &&
           !conditions.atMost(getMode() == PadMode::Reflect ? count + 1 : 1,
                              dim)))
        return emitOpError("cannot take ")
               << count.str() << " elements from a dim of " << dim.str();
    dim = dim + low + high;
  }
  return dims;
}

OpFoldResult PadOp::fold(FoldAdaptor) {
  return inputIfSameType(getInput(), getType());
}

std::optional<Dims> PadOp::addToImagePads(ArrayRef<int64_t> pads) {
  ArrayRef<Size> low = getLow(), high = getHigh();
  if (getMode() != PadMode::Constant || !getValue().isZero() ||
      low.size() != 4 || !isStatic(low) || !isStatic(high) || low[0] != 0 ||
      low[1] != 0 || high[0] != 0 || high[1] != 0)
    return std::nullopt;
  return Dims{pads[0] + low[2].dim(), pads[1] + low[3].dim(),
              pads[2] + high[2].dim(), pads[3] + high[3].dim()};
}

FailureOr<Sizes> ExpandOp::inferResultShape(unsigned, Conditions &conditions) {
  FailureOr<Sizes> sizes = statedSizes(*this);
  if (failed(sizes))
    return failure();
  Sizes input = sizesOf(getInput());
  if (!llvm::equal(input, ArrayRef(*sizes).take_back(input.size()),
                   [&](const Size &from, const Size &to) {
                     // A dim that is 1 only at run time repeats too.
                     Size isNotOne = minOf(maxOf(from - 1, 1 - from), 1);
                     return from == to ||
                            conditions.equal(from, 1 + isNotOne * (to - 1));
                   }))
    return emitOpError("cannot broadcast ")
           << spell(input) << " to " << spell(*sizes);
  return sizes;
}

OpFoldResult ExpandOp::fold(FoldAdaptor) {
  return inputIfSameType(getInput(), getType());
}
