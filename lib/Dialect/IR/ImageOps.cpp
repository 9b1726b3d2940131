// tbe.pool, tbe.resize and tbe.lrn.

#include "RowBuilder.h"
#include "ShapeRules.h"

#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace tbe;

/// CANN's own kernels take only NC1HWC0.
static Rows imageRows(KernelOpInterface op, const Target &target,
                      DataType dtype) {
  RowBuilder rows(op, target, dtype, Format::NCHW);
  rows.addLanewise(op.getDefaultOperator(),
                   rows.layout(Format::NCHW, Format::NC1HWC0));
  rows.addRowMajor(op.getDefaultOperator());
  return rows.take();
}

static bool padsFitWindow(ArrayRef<int64_t> pads, ArrayRef<int64_t> window) {
  return std::max(pads[0], pads[2]) < window[0] &&
         std::max(pads[1], pads[3]) < window[1];
}

FailureOr<Sizes> PoolOp::inferResultShape(unsigned, Conditions &conditions) {
  if (failed(checkImage(*this, getInput(), "input")))
    return failure();
  if (!padsFitWindow(getPads(), getWindow()))
    return emitOpError("has pads as large as its window, ")
           << spell(Sizes(getWindow()));
  return slideWindow(*this, sizesOf(getInput()), Sizes(getWindow()),
                     getStrides(), getPads(), tbe::detail::kUnitSteps,
                     conditions);
}

Rows PoolOp::getRows(const Target &target, DataType dtype) {
  return imageRows(*this, target, dtype);
}

StringRef PoolOp::getDefaultOperator() {
  return getKind() == PoolKind::Max ? "MaxPoolV3" : "AvgPoolV2";
}

FusionPattern PoolOp::getFusionPattern() {
  return getKind() == PoolKind::Max ? FusionPattern::MaxPool
                                    : FusionPattern::Pool2d;
}

OperatorCall PoolOp::getCall(StringRef) {
  OperatorCall call(getContext());
  call.input("x", getInput(), Format::NCHW)
      .output("y", getResult(), Format::NCHW)
      .intsAttr("ksize", withUnitNC(getWindow()))
      .intsAttr("strides", withUnitNC(getStrides()))
      .stringAttr("padding_mode", "CALCULATED")
      .intsAttr("pads", toGePads(getPads()))
      .stringAttr("data_format", "NCHW")
      .boolAttr("global_pooling", false)
      .boolAttr("ceil_mode", false);
  if (getKind() == PoolKind::Average)
    call.boolAttr("exclusive", !getCountPads());
  return call;
}

static bool isUnpadded(PoolOp op) {
  return op.getPads() == ArrayRef(tbe::detail::kNoPads);
}

/// A reduction has float32 kernels, and no limit on the window.
static LogicalResult reduceWholeImage(PoolOp op, PatternRewriter &rewriter) {
  if (!isUndecided(op) || !isUnpadded(op) ||
      op.getWindow() != dimsOf(op.getInput()).take_back(2))
    return failure();
  ReduceKind kind =
      op.getKind() == PoolKind::Max ? ReduceKind::Max : ReduceKind::Mean;
  rewriter.replaceOpWithNewOp<ReduceOp>(op, op.getType(), kind, op.getInput(),
                                        ArrayRef<int64_t>{2, 3}, nullptr);
  return success();
}

/// PyTorch exports an average that counts its padding as a Pad and a pool.
static LogicalResult absorbPad(PoolOp op, PatternRewriter &rewriter) {
  auto pad = op.getInput().getDefiningOp<PadOp>();
  if (!pad || op.getKind() != PoolKind::Average || !isUndecided(op) ||
      !isUndecided(pad) || (!op.getCountPads() && !isUnpadded(op)))
    return failure();
  std::optional<Dims> pads = pad.addToImagePads(op.getPads());
  if (!pads || !padsFitWindow(*pads, op.getWindow()))
    return failure();
  rewriter.modifyOpInPlace(op, [&] {
    op.getInputMutable().assign(pad.getInput());
    op.setPads(*pads);
    op.setCountPads(true);
  });
  return success();
}

void PoolOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                         MLIRContext *) {
  patterns.add(absorbPad, /*benefit=*/2).add(reduceWholeImage);
}

FailureOr<Sizes> ResizeOp::inferResultShape(unsigned, Conditions &conditions) {
  if (failed(checkImage(*this, getInput(), "input")))
    return failure();
  Sizes sizes = sizesOf(getInput());
  auto isPositive = [&](const Size &size) {
    return conditions.atMost(1, size);
  };
  if (!isPositive(sizes[2]) || !isPositive(sizes[3]))
    return emitOpError("cannot resize the empty image ") << spell(sizes);
  if (getSizes().size() != 2 || !llvm::all_of(getSizes(), isPositive))
    return emitOpError("needs a positive height and width, not ")
           << spell(getSizes());
  return Sizes{sizes[0], sizes[1], getSizes()[0], getSizes()[1]};
}

Rows ResizeOp::getRows(const Target &target, DataType dtype) {
  return imageRows(*this, target, dtype);
}

StringRef ResizeOp::getDefaultOperator() {
  return getKind() == ResizeKind::Nearest ? "ResizeNearestNeighborV2"
                                          : "ResizeBilinearV2";
}

OperatorCall ResizeOp::getCall(StringRef) {
  OperatorCall call(getContext());
  call.input("x", getInput(), Format::NCHW)
      .sizesInput("size", getSizes())
      .output("y", getResult(), Format::NCHW)
      .boolAttr("align_corners", getGrid() == PixelGrid::AlignCorners)
      .boolAttr("half_pixel_centers", getGrid() == PixelGrid::HalfPixel);
  // Without it, CANN computes a float32 result and casts that.
  if (getKind() != ResizeKind::Nearest)
    call.typeAttr("dtype", getType().getElementType());
  return call;
}

FailureOr<Sizes> LrnOp::inferResultShape(unsigned, Conditions &) {
  if (failed(checkImage(*this, getInput(), "input")))
    return failure();
  return sizesOf(getInput());
}

Rows LrnOp::getRows(const Target &target, DataType dtype) {
  RowBuilder rows(*this, target, dtype, Format::NCHW);
  rows.addRowMajor("LRN");
  return rows.take();
}

StringRef LrnOp::getDefaultOperator() { return "LRN"; }

OperatorCall LrnOp::getCall(StringRef) {
  return OperatorCall(getContext())
      .input("x", getInput(), Format::NCHW)
      .output("y", getResult(), Format::NCHW)
      .intAttr("depth_radius", getRadius())
      .floatAttr("bias", getBias().convertToFloat())
      .floatAttr("alpha", getAlpha().convertToFloat())
      .floatAttr("beta", getBeta().convertToFloat())
      .stringAttr("norm_region", "ACROSS_CHANNELS");
}
