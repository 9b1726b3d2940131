// Convolutions and matrix products in GE's terms.

#include "Operators.h"
#include "RowBuilder.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::ge;

/// AscendCL cannot describe a grouped FRACTAL_Z, so no TransData can produce
/// one. Such a filter is packed at compile time, or else by the kernel.
template <typename Op>
static bool canPackFilter(Op op) {
  return op.getGroups() == 1 ||
         (isConstant(op.getFilter()) && op.getGroups() <= 65535);
}

/// The 910B tiles an NHWC input as it loads it, unless it has few channels or
/// the rows under the window would not fit L1.
static bool canReadNhwc(ConvOp op, const Chip &chip, DataType dtype) {
  auto source = op.getInput().getDefiningOp<TransposeOp>();
  if (!chip.cubeReadsRowMajor() || op.getGroups() != 1 || !source ||
      source.getPermutation() != ArrayRef<int64_t>{0, 3, 1, 2})
    return false;
  Sizes input = sizesOf(op.getInput()), filter = sizesOf(op.getFilter());
  Sizes window = {input[1], (filter[2] - 1) * op.getDilations()[0] + 1,
                  input[3]};
  return isStatic(window) &&
         (input[1].dim() > 4 || filter[2] * filter[3] == 1) &&
         storageBytes(window, dtype, {}).value_or(INT64_MAX) <=
             chip.l1Bytes / 2;
}

/// Each tiled operand goes through a TransData to the cube's own tiles.
static Rows withRetiling(Rows rows, const Chip &chip) {
  for (Row &row : rows)
    row.hiddenKernels = llvm::count_if(
        llvm::concat<Form>(row.operands, row.results), [&](const Form &form) {
          return form.layout && form.layout.getValue().c0 &&
                 chip.retilesConvolutions(form.dtype);
        });
  return rows;
}

static StringRef typeOf(ConvOp) { return "Conv2D"; }

static Rows rowsFor(ConvOp op, const Target &target, DataType dtype) {
  RowBuilder rows(op, target, dtype, Format::NCHW);
  bool isInt8 = dataTypeOf(op.getInput()) == DataType::Int8;
  int64_t c0 = target.chip().c0(isInt8 ? DataType::Int8 : dtype);
  LayoutAttr image = rows.layout(Format::NCHW, Format::NC1HWC0, c0);
  LayoutAttr filter = canPackFilter(op)
                          ? rows.layout(Format::NCHW, Format::FRACTAL_Z, c0,
                                        static_cast<int64_t>(op.getGroups()))
                          : LayoutAttr();
  // The filter's padding is zero, which cancels anything finite.
  if (Row *row =
          rows.add("Conv2D", {image, filter},
                   isInt8 ? rows.layout(Format::NCHW, Format::NC1HWC0) : image))
    row->operands[0].padding = Padding::Finite;
  if (!isInt8 && canReadNhwc(op, target.chip(), dtype))
    rows.add(
        "Conv2D",
        {LayoutAttr::get(op.getContext(), Layout{Format::NCHW, Format::NHWC}),
         filter},
        image);
  if (target.op("Conv2D").selector() == Selector::Table)
    rows.addRowMajor("Conv2D");
  return withRetiling(rows.take(), target.chip());
}

static OperatorCall callFor(ConvOp op, StringRef) {
  LayoutAttr input = blockingOf(op.getInput());
  bool nhwc = input && input.getValue().storage == Format::NHWC;
  auto inOrder = [&](ArrayRef<int64_t> pair) {
    return nhwc ? Dims{1, pair[0], pair[1], 1} : withUnitNC(pair);
  };
  OperatorCall call(op.getContext());
  call.input("x", op.getInput(), Format::NCHW)
      .input("filter", op.getFilter(), Format::NCHW)
      .optionalInput("bias", op.getBias())
      .optionalInput("offset_w", {})
      .output("y", op.getResult(), Format::NCHW)
      .intsAttr("strides", inOrder(op.getStrides()))
      .intsAttr("pads", toGePads(op.getPads()))
      .intsAttr("dilations", inOrder(op.getDilations()))
      .intAttr("groups", static_cast<int64_t>(op.getGroups()))
      .stringAttr("data_format", nhwc ? "NHWC" : "NCHW")
      .intAttr("offset_x", static_cast<int64_t>(op.getPadValue()));
  if (nhwc)
    for (auto [param, origin] : {std::pair{&call.inputs[0], Format::NHWC},
                                 {&call.inputs[1], Format::HWCN},
                                 {&call.outputs[0], Format::NHWC}})
      param->tensors[0].desc = withOrigin(param->tensors[0].desc, origin);
  return call;
}

static StringRef typeOf(ConvTransposeOp) { return "Conv2DTranspose"; }

static Rows rowsFor(ConvTransposeOp op, const Target &target, DataType dtype) {
  using enum Format;
  if (!target.op("Conv2DTranspose")
           .hasAiCoreKernel(
               {{DataType::Int32}, {dtype, NC1HWC0}, {dtype, FRACTAL_Z}},
               {dtype, NC1HWC0}))
    return {};
  RowBuilder rows(op, target, dtype);
  int64_t c0 = target.chip().c0(dtype);
  LayoutAttr image = rows.layout(NCHW, NC1HWC0, c0);
  LayoutAttr filter = canPackFilter(op)
                          ? rows.layout(NCHW, FRACTAL_Z, c0,
                                        static_cast<int64_t>(op.getGroups()))
                          : LayoutAttr();
  Row &row =
      rows.append(Engine::AiCore, "Conv2DTranspose", {image, filter}, image);
  row.operands[0].padding = Padding::Finite;
  // Unlike Conv2D, it is not seen to pad its bias with zeros.
  if (op.getBias())
    row.results[0].padding = Padding::Finite;
  return withRetiling(rows.take(), target.chip());
}

static OperatorCall callFor(ConvTransposeOp op, StringRef) {
  return OperatorCall(op.getContext())
      .sizesInput("input_size", sizesOf(op.getResult()))
      .input("x", op.getInput(), Format::NCHW)
      .input("filter", op.getFilter(), Format::NCHW)
      .optionalInput("bias", op.getBias())
      .optionalInput("offset_w", {})
      .output("y", op.getResult(), Format::NCHW)
      .intsAttr("strides", withUnitNC(op.getStrides()))
      .intsAttr("pads", toGePads(op.getPads()))
      .intsAttr("dilations", withUnitNC(op.getDilations()))
      .intAttr("groups", static_cast<int64_t>(op.getGroups()))
      .stringAttr("data_format", "NCHW")
      .intsAttr("output_padding", {0, 0, 0, 0})
      .intAttr("offset_x", 0);
}

static bool isBatched(MatMulOp op) { return dimsOf(op.getResult()).size() > 2; }

static StringRef typeOf(MatMulOp op) {
  return isBatched(op) ? "BatchMatMulV2" : "MatMulV2";
}

static Rows rowsFor(MatMulOp op, const Target &target, DataType dtype) {
  RowBuilder rows(op, target, dtype);
  StringRef type = typeOf(op);
  LayoutAttr nz = rows.nz();
  Size m = sizesOf(op.getResult()).end()[-2], k = op.getDepth(),
       n = sizesOf(op.getResult()).back();
  bool streamsNd = target.chip().cubeReadsRowMajor();

  if (dataTypeOf(op.getLhs()) == DataType::Int8) {
    int64_t c0 = target.chip().c0(DataType::Int8);
    // Only the compiler can pack such weights on every chip.
    if (Row *row =
            isConstant(op.getRhs()) && batchOf(op.getRhs()).empty() &&
                    !op.getTransposeRhs()
                ? rows.add(type,
                           {rows.layout(Format::ND, Format::FRACTAL_NZ, c0),
                            rows.layout(Format::ND, Format::FRACTAL_Z, c0)},
                           nz)
                : nullptr)
      row->operands[0].padding = row->results[0].padding = Padding::Finite;
    return rows.take();
  }
  if (bitWidth(dtype) != 16) {
    if (streamsNd || !isBatched(op) ||
        (batchOf(op.getLhs()) == batchOf(op.getRhs()) && n != 1))
      rows.addRowMajor(type);
    return rows.take();
  }

  // The right operand's padding is zero. The padded rows of the left one, and
  // the bias, reach the result's padding.
  if (Row *row = rows.add(type, {nz, nz}, nz))
    row->results[0].padding = op.getBias() ? Padding::Finite : Padding::Zero;
  if (Row *row = rows.add(type, {nz, nz}, nz)) {
    row->operands[0].padding = Padding::Finite;
    row->results[0].padding = Padding::Anything;
  }
  bool isVector = m == 1 && k.isMultipleOf(256) && n.isMultipleOf(16) &&
                  !op.getTransposeLhs();
  if (streamsNd || isVector) {
    rows.add(type, {LayoutAttr(), nz}, {});
    rows.addRowMajor(type);
  } else if (m.isMultipleOf(16) && k.isMultipleOf(16) && n.isMultipleOf(16)) {
    rows.addRowMajor(type);
  }
  return rows.take();
}

static OperatorCall callFor(MatMulOp op, StringRef) {
  return OperatorCall(op.getContext())
      .input("x1", op.getLhs())
      .input("x2", op.getRhs())
      .optionalInput("bias", op.getBias())
      .optionalInput("offset_w", {})
      .output("y", op.getResult())
      .boolAttr(isBatched(op) ? "adj_x1" : "transpose_x1", op.getTransposeLhs())
      .boolAttr(isBatched(op) ? "adj_x2" : "transpose_x2", op.getTransposeRhs())
      .intAttr("offset_x", 0);
}

void ge::addProducts(Registry &registry) {
  registry.add<ConvOp>(typeOf, rowsFor, callFor);
  registry.add<ConvTransposeOp>(typeOf, rowsFor, callFor);
  registry.add<MatMulOp>(typeOf, rowsFor, callFor);
}
