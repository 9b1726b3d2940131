// Pools, resizes and LRN in GE's terms.

#include "Operators.h"
#include "RowBuilder.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::ge;

/// CANN's own kernels take only NC1HWC0.
static Rows imageRows(KernelOpInterface op, const Target &target,
                      DataType dtype) {
  RowBuilder rows(op, target, dtype, Format::NCHW);
  rows.addLanewise(ge::operatorOf(op),
                   rows.layout(Format::NCHW, Format::NC1HWC0));
  rows.addRowMajor(ge::operatorOf(op));
  return rows.take();
}

static StringRef typeOf(PoolOp op) {
  return op.getKind() == PoolKind::Max ? "MaxPoolV3" : "AvgPoolV2";
}

static Rows rowsFor(PoolOp op, const Target &target, DataType dtype) {
  return imageRows(op, target, dtype);
}

static OperatorCall callFor(PoolOp op, StringRef) {
  OperatorCall call(op.getContext());
  call.input("x", op.getInput(), Format::NCHW)
      .output("y", op.getResult(), Format::NCHW)
      .intsAttr("ksize", withUnitNC(op.getWindow()))
      .intsAttr("strides", withUnitNC(op.getStrides()))
      .stringAttr("padding_mode", "CALCULATED")
      .intsAttr("pads", toGePads(op.getPads()))
      .stringAttr("data_format", "NCHW")
      .boolAttr("global_pooling", false)
      .boolAttr("ceil_mode", false);
  if (op.getKind() == PoolKind::Average)
    call.boolAttr("exclusive", !op.getCountPads());
  return call;
}

static StringRef typeOf(ResizeOp op) {
  return op.getKind() == ResizeKind::Nearest ? "ResizeNearestNeighborV2"
                                             : "ResizeBilinearV2";
}

static Rows rowsFor(ResizeOp op, const Target &target, DataType dtype) {
  return imageRows(op, target, dtype);
}

static OperatorCall callFor(ResizeOp op, StringRef) {
  OperatorCall call(op.getContext());
  call.input("x", op.getInput(), Format::NCHW)
      .sizesInput("size", op.getSizes())
      .output("y", op.getResult(), Format::NCHW)
      .boolAttr("align_corners", op.getGrid() == PixelGrid::AlignCorners)
      .boolAttr("half_pixel_centers", op.getGrid() == PixelGrid::HalfPixel);
  // Without it, CANN computes a float32 result and casts that.
  if (op.getKind() != ResizeKind::Nearest)
    call.typeAttr("dtype", op.getType().getElementType());
  return call;
}

static StringRef typeOf(LrnOp) { return "LRN"; }

static Rows rowsFor(LrnOp op, const Target &target, DataType dtype) {
  RowBuilder rows(op, target, dtype, Format::NCHW);
  rows.addRowMajor("LRN");
  return rows.take();
}

static OperatorCall callFor(LrnOp op, StringRef) {
  return OperatorCall(op.getContext())
      .input("x", op.getInput(), Format::NCHW)
      .output("y", op.getResult(), Format::NCHW)
      .intAttr("depth_radius", op.getRadius())
      .floatAttr("bias", op.getBias().convertToFloat())
      .floatAttr("alpha", op.getAlpha().convertToFloat())
      .floatAttr("beta", op.getBeta().convertToFloat())
      .stringAttr("norm_region", "ACROSS_CHANNELS");
}

void ge::addImages(Registry &registry) {
  registry.add<PoolOp>(typeOf, rowsFor, callFor);
  registry.add<ResizeOp>(typeOf, rowsFor, callFor);
  registry.add<LrnOp>(typeOf, rowsFor, callFor);
}
