// Quantisation in GE's terms.

#include "Operators.h"
#include "RowBuilder.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::ge;

static StringRef typeOf(AscendQuantOp) { return "AscendQuant"; }

static Rows rowsFor(AscendQuantOp op, const Target &target, DataType) {
  // The result is never a float, so the solver picks the input's type.
  Rows rows;
  size_t rank = dimsOf(op.getInput()).size();
  for (DataType from : {DataType::Float16, DataType::Float32}) {
    auto offer = [&](Format origin, Format storage) {
      auto form = [&](DataType dtype) {
        return Form{dtype,
                    storage == Format::ND
                        ? LayoutAttr()
                        : LayoutAttr::get(
                              op.getContext(),
                              Layout{origin, storage, target.chip().c0(dtype)}),
                    Padding::Finite};
      };
      if (target.op("AscendQuant")
              .hasAiCoreKernel({{from, storage}}, {DataType::Int8, storage}))
        rows.push_back({Engine::AiCore,
                        "AscendQuant",
                        {form(from)},
                        {form(DataType::Int8)}});
    };
    if (rank == 4)
      offer(Format::NCHW, Format::NC1HWC0);
    if (rank >= 2)
      offer(Format::ND, Format::FRACTAL_NZ);
    offer(Format::ND, Format::ND);
  }
  return rows;
}

static OperatorCall callFor(AscendQuantOp op, StringRef) {
  return OperatorCall(op.getContext())
      .input("x", op.getInput())
      .output("y", op.getResult())
      .floatAttr("scale", op.getScale().convertToFloat())
      .floatAttr("offset", op.getOffset().convertToFloat())
      .boolAttr("sqrt_mode", false)
      .stringAttr("round_mode", "Round")
      .intAttr("dst_type", static_cast<int64_t>(DataType::Int8));
}

static StringRef typeOf(AscendDequantOp) { return "AscendDequant"; }

static Rows rowsFor(AscendDequantOp op, const Target &target, DataType dtype) {
  RowBuilder rows(op, target, dtype);
  LayoutAttr image = rows.layout(Format::NCHW, Format::NC1HWC0),
             own = op.scalesImage() ? image : rows.nz();
  // The scales' padding is zero, which cancels any integer in the channels'
  // own.
  if (Row *row = rows.add("AscendDequant", {own, image}, own)) {
    row->operands[0].padding = Padding::Anything;
    row->results[0].padding =
        op.scalesImage() ? Padding::Zero : Padding::Anything;
  }
  return rows.take();
}

static OperatorCall callFor(AscendDequantOp op, StringRef) {
  Format plain = op.scalesImage() ? Format::NCHW : Format::ND;
  return OperatorCall(op.getContext())
      .input("x", op.getInput(), plain)
      .input("deq_scale", op.getScales(), Format::NCHW)
      .output("y", op.getResult(), plain)
      .boolAttr("sqrt_mode", false)
      .boolAttr("relu_flag", false)
      .intAttr("dtype", static_cast<int64_t>(dataTypeOf(op.getResult())));
}

void ge::addQuantization(Registry &registry) {
  registry.add<AscendQuantOp>(typeOf, rowsFor, callFor);
  registry.add<AscendDequantOp>(typeOf, rowsFor, callFor);
}
