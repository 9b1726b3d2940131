// Concatenations, slices, pads and broadcasts in GE's terms.

#include "Operators.h"
#include "RowBuilder.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::ge;

static StringRef typeOf(ConcatOp) { return "ConcatV2"; }

static Rows rowsFor(ConcatOp op, const Target &target, DataType dtype) {
  RowBuilder rows(op, target, dtype);
  // Along a tiled axis, only the last input may end inside a tile.
  auto endOnTiles = [&](int64_t tile) {
    return llvm::all_of(op.getInputs().drop_back(), [&](Value input) {
      return sizesOf(input)[op.getAxis()].isMultipleOf(tile);
    });
  };
  size_t rank = dimsOf(op.getResult()).size();
  if (rank >= 3)
    for (LayoutAttr image : rows.images(rank))
      if (op.getAxisAttr().getInt() != channelAxis(image) ||
          endOnTiles(target.chip().c0(dtype)))
        rows.addLanewise("ConcatD", image);
  if (rank >= 2 && bitWidth(dtype) == 16 &&
      (op.getAxis() + 2 < rank || endOnTiles(16)))
    rows.addLanewise("ConcatD", rows.nz());
  rows.addRowMajor("ConcatD");
  return rows.take();
}

static OperatorCall callFor(ConcatOp op, StringRef type) {
  OperatorCall call(op.getContext());
  call.variadicInput("x", op.getInputs()).output("y", op.getResult());
  if (type == "ConcatD")
    call.intAttr("concat_dim", describedAxis(op, op.getAxisAttr().getInt()));
  else
    call.constantInput("concat_dim", axisValue(op.getAxisAttr()));
  return call.intAttr("N", std::ssize(op.getInputs()));
}

static StringRef typeOf(SliceOp) { return "StridedSlice"; }

static Rows rowsFor(SliceOp op, const Target &target, DataType dtype) {
  // CANN's AI Core kernel declines to step backwards.
  if (llvm::any_of(op.getStrides(), [](int64_t stride) { return stride < 0; }))
    return {};
  RowBuilder rows(op, target, dtype);
  rows.addRowMajor(typeOf(op));
  ArrayRef<int64_t> dims = dimsOf(op.getInput());
  // The blocked twin has its bounds as attributes.
  if (dims.size() != 4 || !hasStaticShapes(op) || !isStatic(op.getOffsets()))
    return rows.take();
  // Channels are taken in whole tiles, of which the last may have padding.
  for (LayoutAttr image : rows.images(4)) {
    int64_t c = channelAxis(image), c0 = target.chip().c0(dtype),
            end = op.getOffsets()[c].dim() + op.getSizes()[c].dim();
    if (op.getStrides()[c] == 1 && op.getOffsets()[c].isMultipleOf(c0) &&
        (end % c0 == 0 || end == dims[c]))
      rows.addLanewise("StridedSliceD", image);
  }
  return rows.take();
}

static OperatorCall callFor(SliceOp op, StringRef type) {
  Sizes ends;
  for (auto [dim, offset, size, stride] :
       llvm::zip_equal(sizesOf(op.getInput()), op.getOffsets(), op.getSizes(),
                       op.getStrides())) {
    // A negative end counts from the back, which is the only way to reach the
    // front.
    Size end = offset + (size - 1) * stride + (stride < 0 ? -1 - dim : 1);
    if (size == 0)
      end = offset;
    ends.push_back(stride > 0 ? maxOf(end, 0) : end);
  }
  OperatorCall call(op.getContext());
  call.input("x", op.getInput()).output("y", op.getResult());
  if (type != "StridedSliceD")
    return call.sizesInput("begin", op.getOffsets())
        .sizesInput("end", ends)
        .intsInput("strides", op.getStrides());

  auto numbers = [](ArrayRef<Size> sizes) {
    return llvm::map_to_vector(sizes,
                               [](const Size &size) { return size.dim(); });
  };
  return call.intsAttr("begin", numbers(op.getOffsets()))
      .intsAttr("end", numbers(ends))
      .intsAttr("strides", op.getStrides());
}

static StringRef typeOf(PadOp) { return "PadV3"; }

static Rows rowsFor(PadOp op, const Target &target, DataType dtype) {
  return rowMajorRows(op, target, dtype);
}

static OperatorCall callFor(PadOp op, StringRef) {
  Sizes paddings;
  for (auto [low, high] : llvm::zip_equal(op.getLow(), op.getHigh()))
    paddings.append({low, high});
  OperatorCall call(op.getContext());
  call.input("x", op.getInput()).sizesInput("paddings", paddings);
  if (op.getMode() == PadMode::Constant)
    call.constantInput(
        "constant_values",
        getSplat(RankedTensorType::get({1}, op.getType().getElementType()),
                 op.getValue().convertToDouble()));
  else
    call.optionalInput("constant_values", {});
  return call.output("y", op.getResult())
      .stringAttr("mode", stringifyPadMode(op.getMode()).lower())
      .boolAttr("paddings_contiguous", true);
}

static StringRef typeOf(ExpandOp) { return "BroadcastTo"; }

static Rows rowsFor(ExpandOp op, const Target &target, DataType dtype) {
  return rowMajorRows(op, target, dtype);
}

static OperatorCall callFor(ExpandOp op, StringRef) {
  return OperatorCall(op.getContext())
      .input("x", op.getInput())
      .sizesInput("shape", sizesOf(op.getResult()))
      .output("y", op.getResult());
}

void ge::addSlicing(Registry &registry) {
  registry.add<ConcatOp>(typeOf, rowsFor, callFor);
  registry.add<SliceOp>(typeOf, rowsFor, callFor);
  registry.add<PadOp>(typeOf, rowsFor, callFor);
  registry.add<ExpandOp>(typeOf, rowsFor, callFor);
}
