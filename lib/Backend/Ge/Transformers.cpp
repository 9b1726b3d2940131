// The layers of transformers as GE operators. Only the update of a cache is
// launched that way; the rest are calls of aclnn.

#include "Operators.h"
#include "RowBuilder.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::ge;

static StringRef typeOf(UpdateOp) { return "Scatter"; }

static Rows rowsFor(UpdateOp op, const Target &target, DataType dtype) {
  // The kernel copies whole blocks of 32 bytes into a cache of rank 4.
  Sizes sizes = sizesOf(op.getDest());
  if (sizes.size() != 4 || op.getAxis() != 2 ||
      !(sizes[3] * byteWidth(dtype)).isMultipleOf(32))
    return {};
  Rows rows = rowMajorRows(op, target, dtype);
  for (Row &row : rows)
    row.operands[2].dtype = dataTypeOf(op.getStarts());
  return rows;
}

static OperatorCall callFor(UpdateOp op, StringRef) {
  return OperatorCall(op.getContext())
      .input("var", op.getDest())
      .input("indices", op.getStarts())
      .input("updates", op.getUpdates())
      .output("var", op.getResult())
      .stringAttr("reduce", "update")
      .intAttr("axis", op.getAxisAttr().getInt());
}

static StringRef typeOf(AttentionOp) { return "FusedInferAttentionScore"; }

static OperatorCall callFor(AttentionOp op, StringRef) {
  return OperatorCall(op.getContext())
      .input("query", op.getQuery())
      .input("key", op.getKey())
      .input("value", op.getValue())
      .optionalInput("pse_shift", op.getBias())
      .optionalInput("atten_mask", op.getHidden())
      .output("attention_out", op.getResult())
      .floatAttr("scale", op.getScale().convertToFloat())
      .stringAttr("input_layout", op.getHeadsFirst() ? "BNSD" : "BSND")
      .intAttr("sparse_mode", op.getCausal() ? 3 : 0)
      .intAttr("inner_precise", 2);
}

static StringRef typeOf(RotaryOp) { return "RotaryPositionEmbedding"; }

static OperatorCall callFor(RotaryOp op, StringRef) {
  return OperatorCall(op.getContext())
      .input("x", op.getInput())
      .input("cos", op.getCos())
      .input("sin", op.getSin())
      .output("y", op.getResult())
      .intAttr("mode", op.getInterleaved());
}

static StringRef typeOf(SwiGluOp) { return "SwiGlu"; }

static OperatorCall callFor(SwiGluOp op, StringRef) {
  return OperatorCall(op.getContext())
      .input("x", op.getInput())
      .output("y", op.getResult());
}

static StringRef typeOf(AddNormOp op) {
  return op.getShift() ? "AddLayerNorm" : "AddRmsNorm";
}

static OperatorCall callFor(AddNormOp op, StringRef) {
  OperatorCall call(op.getContext());
  call.input("x1", op.getLhs())
      .input("x2", op.getRhs())
      .input("gamma", op.getScale())
      .output("y", op.getOutput());
  if (op.getShift())
    call.input("beta", op.getShift()).output("mean", op.getStatistics()[0]);
  return call.output("rstd", op.getStatistics().back())
      .output("x", op.getSum())
      .floatAttr("epsilon", op.getEpsilon().convertToFloat());
}

static StringRef typeOf(DequantMatMulOp) { return "WeightQuantBatchMatmulV2"; }

static OperatorCall callFor(DequantMatMulOp op, StringRef) {
  return OperatorCall(op.getContext())
      .input("x", op.getInput())
      .input("weight", op.getWeight())
      .input("antiquant_scale", op.getScales())
      .optionalInput("antiquant_offset", op.getOffsets())
      .optionalInput("bias", op.getBias())
      .output("y", op.getResult())
      .intAttr("bits", op.getBitsAttr().getInt())
      .intAttr("antiquant_group_size", op.getGroupAttr().getInt());
}

void ge::addTransformers(Registry &registry) {
  registry.add<UpdateOp>(typeOf, rowsFor, callFor);
  registry.add<AttentionOp>(typeOf, callFor);
  registry.add<RotaryOp>(typeOf, callFor);
  registry.add<SwiGluOp>(typeOf, callFor);
  registry.add<AddNormOp>(typeOf, callFor);
  registry.add<DequantMatMulOp>(typeOf, callFor);
}
