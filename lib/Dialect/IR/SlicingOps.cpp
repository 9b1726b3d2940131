// Operators that drop, repeat or add elements: tbe.concat, tbe.slice, tbe.pad
// and tbe.gather.

#include "RowBuilder.h"
#include "ShapeRules.h"

#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace tbe;

static Rows rowMajorRows(KernelOpInterface op, const Target &target,
                         DataType dtype) {
  RowBuilder rows(op, target, dtype);
  rows.addRowMajor(op.getDefaultOperator());
  return rows.take();
}

/// Saturates, so that an overflow shows as a tensor that is too large.
static int64_t addDims(int64_t a, int64_t b) {
  if (isUnknown(a) || isUnknown(b))
    return ShapedType::kDynamic;
  return llvm::checkedAdd(a, b).value_or(INT64_MAX);
}

/// The input, if the result has its static shape.
static Value inputIfSameType(Value input, TensorType result) {
  return input.getType() == result && result.hasStaticShape() ? input : Value();
}

FailureOr<Dims> ConcatOp::inferResultShape(unsigned) {
  ArrayRef<int64_t> first = dimsOf(getInputs().front());
  if (failed(checkAxis(*this, getAxisAttr().getInt(), first.size())))
    return failure();
  Dims result(first);
  for (Value input : getInputs().drop_front()) {
    ArrayRef<int64_t> dims = dimsOf(input);
    bool fits = dims.size() == result.size();
    for (size_t i = 0; fits && i < dims.size(); ++i) {
      fits = i == getAxis() || mayEqual(result[i], dims[i]);
      // An unknown dim is negative.
      result[i] = i == getAxis() ? addDims(result[i], dims[i])
                                 : std::max(result[i], dims[i]);
    }
    if (!fits)
      return emitOpError("cannot join ")
             << spell(first) << " and " << spell(dims) << " along axis "
             << getAxis();
  }
  return result;
}

Rows ConcatOp::getRows(const Target &target, DataType dtype) {
  RowBuilder rows(*this, target, dtype);
  // Along a tiled axis, only the last input may end inside a tile.
  auto endOnTiles = [&](int64_t tile) {
    return llvm::all_of(getInputs().drop_back(), [&](Value input) {
      return dimsOf(input)[getAxis()] % tile == 0;
    });
  };
  size_t rank = dimsOf(getResult()).size();
  if (rank == 4)
    for (LayoutAttr image : rows.images(4))
      if (getAxisAttr().getInt() != channelAxis(image) ||
          endOnTiles(target.chip().c0(dtype)))
        rows.addLanewise("ConcatD", image);
  if (rank >= 2 && bitWidth(dtype) == 16 &&
      (getAxis() + 2 < rank || endOnTiles(16)))
    rows.addLanewise("ConcatD", rows.nz());
  rows.addRowMajor("ConcatD");
  return rows.take();
}

SmallVector<int64_t> ConcatOp::getOperandOffsets() {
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

StringRef ConcatOp::getDefaultOperator() { return "ConcatV2"; }

OperatorCall ConcatOp::getCall(StringRef type) {
  OperatorCall call(getContext());
  call.variadicInput("x", getInputs()).output("y", getResult());
  if (type == "ConcatD")
    call.intAttr("concat_dim", getAxisAttr().getInt());
  else
    call.intsInput("concat_dim", getAxisAttr().getInt());
  return call.intAttr("N", std::ssize(getInputs()));
}

OpFoldResult ConcatOp::fold(FoldAdaptor) {
  return getInputs().size() == 1 ? inputIfSameType(getInputs()[0], getType())
                                 : Value();
}

FailureOr<Dims> SliceOp::inferResultShape(unsigned) {
  ArrayRef<int64_t> dims = dimsOf(getInput());
  if (!llvm::all_equal({dims.size(), getOffsets().size(), getSizes().size(),
                        getStrides().size()}))
    return emitOpError("needs an offset, a size and a stride for each dim of ")
           << spell(dims);
  for (auto [i, dim, offset, size, stride] :
       llvm::enumerate(dims, getOffsets(), getSizes(), getStrides())) {
    int64_t last = llvm::checkedMulAdd(size - 1, stride, offset).value_or(-1);
    if (stride == 0 ||
        (size > 0 &&
         (last < 0 || (!isUnknown(dim) && std::max(offset, last) >= dim))))
      return emitOpError("takes ")
             << size << " elements from " << offset << " in steps of " << stride
             << ", outside dim " << i << " of " << spell(dims);
  }
  return Dims(getSizes());
}

Rows SliceOp::getRows(const Target &target, DataType dtype) {
  RowBuilder rows(*this, target, dtype);
  rows.addRowMajor(getDefaultOperator());
  ArrayRef<int64_t> dims = dimsOf(getInput());
  if (dims.size() != 4)
    return rows.take();
  // Channels are taken in whole tiles, of which the last may have padding.
  for (LayoutAttr image : rows.images(4)) {
    int64_t c = channelAxis(image), c0 = target.chip().c0(dtype),
            end = getOffsets()[c] + getSizes()[c];
    if (getStrides()[c] == 1 && getOffsets()[c] % c0 == 0 &&
        (end % c0 == 0 || end == dims[c]))
      rows.addLanewise("StridedSliceD", image);
  }
  return rows.take();
}

StringRef SliceOp::getDefaultOperator() { return "StridedSlice"; }

OperatorCall SliceOp::getCall(StringRef type) {
  Dims ends;
  for (auto [dim, offset, size, stride] : llvm::zip_equal(
           dimsOf(getInput()), getOffsets(), getSizes(), getStrides())) {
    int64_t end = size == 0
                      ? offset
                      : offset + (size - 1) * stride + (stride < 0 ? -1 : 1);
    // A negative end counts from the back, so -1 would be the last element.
    ends.push_back(end < 0 ? -dim - 1 : end);
  }
  OperatorCall call(getContext());
  call.input("x", getInput()).output("y", getResult());
  auto add = type == "StridedSliceD" ? &OperatorCall::intsAttr
                                     : &OperatorCall::intsInput;
  (call.*add)("begin", getOffsets());
  (call.*add)("end", ends);
  return (call.*add)("strides", getStrides());
}

OpFoldResult SliceOp::fold(FoldAdaptor) {
  bool forwards =
      llvm::all_of(getStrides(), [](int64_t stride) { return stride > 0; });
  return forwards ? inputIfSameType(getInput(), getType()) : Value();
}

FailureOr<Dims> PadOp::inferResultShape(unsigned) {
  Dims dims(dimsOf(getInput()));
  if (getLow().size() != dims.size() || getHigh().size() != dims.size())
    return emitOpError("needs a low and a high count for each dim of ")
           << spell(dims);
  for (auto [dim, low, high] : llvm::zip_equal(dims, getLow(), getHigh())) {
    int64_t most = std::max(low, high);
    if (most > 0 && !isUnknown(dim) &&
        ((getMode() == PadMode::Reflect && most >= dim) ||
         (getMode() == PadMode::Edge && dim == 0)))
      return emitOpError("cannot take ")
             << most << " elements from a dim of " << dim;
    dim = addDims(dim, addDims(low, high));
  }
  return dims;
}

Rows PadOp::getRows(const Target &target, DataType dtype) {
  return rowMajorRows(*this, target, dtype);
}

StringRef PadOp::getDefaultOperator() { return "PadV3"; }

OperatorCall PadOp::getCall(StringRef) {
  Dims paddings;
  for (auto [low, high] : llvm::zip_equal(getLow(), getHigh()))
    paddings.append({low, high});
  OperatorCall call(getContext());
  call.input("x", getInput()).intsInput("paddings", paddings);
  if (getMode() == PadMode::Constant)
    call.constantInput(
        "constant_values",
        getSplat(RankedTensorType::get({1}, getType().getElementType()),
                 getValue().convertToDouble()));
  return call.output("y", getResult())
      .stringAttr("mode", stringifyPadMode(getMode()).lower())
      .boolAttr("paddings_contiguous", true);
}

OpFoldResult PadOp::fold(FoldAdaptor) {
  return inputIfSameType(getInput(), getType());
}

std::optional<Dims> PadOp::addToImagePads(ArrayRef<int64_t> pads) {
  ArrayRef<int64_t> low = getLow(), high = getHigh();
  if (getMode() != PadMode::Constant || !getValue().isZero() ||
      low.size() != 4 || std::max({low[0], low[1], high[0], high[1]}) != 0)
    return std::nullopt;
  return Dims{pads[0] + low[2], pads[1] + low[3], pads[2] + high[2],
              pads[3] + high[3]};
}

FailureOr<Dims> GatherOp::inferResultShape(unsigned) {
  Dims dims(dimsOf(getInput()));
  if (failed(checkAxis(*this, getAxisAttr().getInt(), dims.size())))
    return failure();
  ArrayRef<int64_t> indices = dimsOf(getIndices());
  dims.insert(dims.erase(dims.begin() + getAxis()), indices.begin(),
              indices.end());
  return dims;
}

Rows GatherOp::getRows(const Target &target, DataType dtype) {
  return rowMajorRows(*this, target, dtype);
}

StringRef GatherOp::getDefaultOperator() { return "GatherV2"; }

OperatorCall GatherOp::getCall(StringRef) {
  return OperatorCall(getContext())
      .input("x", getInput())
      .input("indices", getIndices())
      .intsInput("axis", getAxisAttr().getInt())
      .output("y", getResult())
      .boolAttr("negative_index_support", true);
}
