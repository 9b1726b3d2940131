#include "RowBuilder.h"
#include "ShapeRules.h"

using namespace mlir;
using namespace tbe;

static FailureOr<Sizes> inferLinear(Operation *op, Conditions &conditions) {
  Sizes sizes = sizesOf(op->getOperand(0));
  for (Value parameter : op->getOperands().drop_front()) {
    FailureOr<Sizes> both =
        broadcastSizes(op, sizes, sizesOf(parameter), conditions);
    if (failed(both))
      return failure();
    if (!conditions.equal(*both, sizes))
      return op->emitOpError("has a parameter of shape ")
             << spell(parameter) << " for the input " << spell(sizes);
  }
  return sizes;
}

FailureOr<Sizes> QuantizeOp::inferResultShape(unsigned,
                                              Conditions &conditions) {
  return inferLinear(*this, conditions);
}

FailureOr<Sizes> DequantizeOp::inferResultShape(unsigned,
                                                Conditions &conditions) {
  return inferLinear(*this, conditions);
}

FailureOr<Sizes> AscendQuantOp::inferResultShape(unsigned, Conditions &) {
  return sizesOf(getInput());
}

Rows AscendQuantOp::getRows(const Target &target, DataType) {
  // The result is never a float, so the solver picks the input's type.
  Rows rows;
  size_t rank = dimsOf(getInput()).size();
  for (DataType from : {DataType::Float16, DataType::Float32}) {
    auto offer = [&](Format origin, Format storage) {
      auto form = [&](DataType dtype) {
        return Form{dtype,
                    storage == Format::ND
                        ? LayoutAttr()
                        : LayoutAttr::get(
                              getContext(),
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

StringRef AscendQuantOp::getDefaultOperator() { return "AscendQuant"; }

FusionPattern AscendQuantOp::getFusionPattern() { return FusionPattern::Quant; }

OperatorCall AscendQuantOp::getCall(StringRef) {
  return OperatorCall(getContext())
      .input("x", getInput())
      .output("y", getResult())
      .floatAttr("scale", getScale().convertToFloat())
      .floatAttr("offset", getOffset().convertToFloat())
      .boolAttr("sqrt_mode", false)
      .stringAttr("round_mode", "Round")
      .intAttr("dst_type", static_cast<int64_t>(DataType::Int8));
}

static bool scalesImage(AscendDequantOp op) {
  return op.getAxis() == 1 && dimsOf(op.getInput()).size() == 4;
}

FailureOr<Sizes> AscendDequantOp::inferResultShape(unsigned,
                                                   Conditions &conditions) {
  FailureOr<Sizes> sizes =
      sizesWithAxis(*this, getInput(), getAxisAttr().getInt());
  if (succeeded(sizes) &&
      ((!scalesImage(*this) &&
        (sizes->size() < 2 || getAxis() + 1 != sizes->size())) ||
       !conditions.equal(sizesOf(getScales()),
                         Sizes{1, (*sizes)[getAxis()], 1, 1})))
    return emitOpError("cannot apply the scales ")
           << spell(getScales()) << " along axis " << getAxis() << " of "
           << spell(*sizes);
  return sizes;
}

Rows AscendDequantOp::getRows(const Target &target, DataType dtype) {
  RowBuilder rows(*this, target, dtype);
  LayoutAttr image = rows.layout(Format::NCHW, Format::NC1HWC0),
             own = scalesImage(*this) ? image : rows.nz();
  // The scales' padding is zero, which cancels any integer in the channels'
  // own.
  if (Row *row = rows.add("AscendDequant", {own, image}, own)) {
    row->operands[0].padding = Padding::Anything;
    row->results[0].padding =
        scalesImage(*this) ? Padding::Zero : Padding::Anything;
  }
  return rows.take();
}

StringRef AscendDequantOp::getDefaultOperator() { return "AscendDequant"; }

FusionPattern AscendDequantOp::getFusionPattern() {
  return FusionPattern::Dequant;
}

OperatorCall AscendDequantOp::getCall(StringRef) {
  Format plain = scalesImage(*this) ? Format::NCHW : Format::ND;
  return OperatorCall(getContext())
      .input("x", getInput(), plain)
      .input("deq_scale", getScales(), Format::NCHW)
      .output("y", getResult(), plain)
      .boolAttr("sqrt_mode", false)
      .boolAttr("relu_flag", false)
      .intAttr("dtype", static_cast<int64_t>(dataTypeOf(getResult())));
}
