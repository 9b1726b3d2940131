// Operators that make, follow or find indices, in GE's terms.

#include "Operators.h"
#include "RowBuilder.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::ge;

static StringRef typeOf(GatherOp) { return "GatherV2"; }

static Rows rowsFor(GatherOp op, const Target &target, DataType dtype) {
  return rowMajorRows(op, target, dtype);
}

static OperatorCall callFor(GatherOp op, StringRef) {
  return OperatorCall(op.getContext())
      .input("x", op.getInput())
      .input("indices", op.getIndices())
      .constantInput("axis", axisValue(op.getAxisAttr()))
      .output("y", op.getResult())
      .intAttr("batch_dims", 0)
      .boolAttr("negative_index_support", true);
}

/// The AI Core declines many reads from a large table, unless each row and its
/// indices fit the Unified Buffer.
static bool isTooLarge(GatherElementsOp op, const Chip &chip, DataType dtype) {
  Sizes table = sizesOf(op->getOperand(0)),
        indices = sizesOf(op->getOperand(1));
  if (!isStatic(table) || !isStatic(indices))
    return false;
  constexpr int64_t kTableBytes = int64_t{3000} << 10, kIndices = 2048,
                    kReserved = 2048, kBlock = 32;
  int64_t width = byteWidth(dtype),
          indexWidth = byteWidth(dataTypeOf(op->getOperand(1)));
  bool rowsFit =
      op.getAxis() + 1 == table.size() &&
      indices.back().isMultipleOf(kBlock / std::min(width, indexWidth)) &&
      table.back().dim() * width + indices.back().dim() * (width + indexWidth) <
          chip.unifiedBufferBytes - kReserved;
  return !rowsFit && product(table).dim() >= kTableBytes / width - kBlock &&
         product(indices).dim() >= kIndices;
}

static StringRef typeOf(GatherElementsOp) { return "GatherElements"; }

static Rows rowsFor(GatherElementsOp op, const Target &target, DataType dtype) {
  if (isTooLarge(op, target.chip(), dtype))
    return {};
  return rowMajorRows(op, target, dtype);
}

static OperatorCall callFor(GatherElementsOp op, StringRef) {
  return OperatorCall(op.getContext())
      .input("x", op.getInput())
      .input("index", op.getIndices())
      .output("y", op.getResult())
      .intAttr("dim", op.getAxisAttr().getInt());
}

static StringRef typeOf(ScatterOp) { return "ScatterElements"; }

static Rows rowsFor(ScatterOp op, const Target &target, DataType dtype) {
  // CANN's AI Core kernel declines static shapes, and cannot multiply.
  if (hasStaticShapes(op) || op.getKind() == ScatterKind::Mul)
    return {};
  return rowMajorRows(op, target, dtype);
}

static OperatorCall callFor(ScatterOp op, StringRef) {
  return OperatorCall(op.getContext())
      .input("data", op.getInput())
      .input("indices", op.getIndices())
      .input("updates", op.getUpdates())
      .output("y", op.getResult())
      .intAttr("axis", op.getAxisAttr().getInt())
      .stringAttr("reduction", stringifyScatterKind(op.getKind()));
}

static StringRef typeOf(RangeOp) { return "Range"; }

static Rows rowsFor(RangeOp op, const Target &target, DataType dtype) {
  if (!target.op("Range").hasAiCoreKernel({{dtype}}, {dtype}))
    return {};
  return {currentRow(op, Engine::AiCore, "Range")};
}

static OperatorCall callFor(RangeOp op, StringRef) {
  return OperatorCall(op.getContext())
      .hostInput("start", op.getStart(), {})
      .hostInput("limit", op.getLimit(), {})
      .hostInput("delta", Size(op.getStepAttr().getInt()), {})
      .output("y", op.getResult());
}

static StringRef typeOf(ShapeOp) { return "TensorMove"; }

static Rows rowsFor(ShapeOp op, const Target &target, DataType dtype) {
  return rowMajorRows(op, target, dtype);
}

static OperatorCall callFor(ShapeOp op, StringRef) {
  return OperatorCall(op.getContext())
      .hostInput("x", op.getValues(), dimsOf(op.getResult()))
      .output("y", op.getResult());
}

static StringRef typeOf(ArgExtremeOp op) {
  return op.getSmallest() ? "ArgMin" : "ArgMaxV2";
}

static Rows rowsFor(ArgExtremeOp op, const Target &target, DataType dtype) {
  return rowMajorRows(op, target, dtype);
}

static OperatorCall callFor(ArgExtremeOp op, StringRef) {
  return OperatorCall(op.getContext())
      .input("x", op.getInput())
      .constantInput("dimension", axisValue(op.getAxisAttr()))
      .output("y", op.getResult());
}

static StringRef typeOf(TopKOp) { return "TopKV2"; }

static Rows rowsFor(TopKOp op, const Target &target, DataType dtype) {
  return rowMajorRows(op, target, dtype);
}

static OperatorCall callFor(TopKOp op, StringRef) {
  return OperatorCall(op.getContext())
      .input("x", op.getInput())
      .sizesInput("k", op.getK())
      .output("values", op.getValues())
      .output("indices", op.getIndices())
      .boolAttr("sorted", true)
      .intAttr("dim", op.getAxisAttr().getInt())
      .boolAttr("largest", !op.getSmallest());
}

static StringRef typeOf(CumSumOp) { return "Cumsum"; }

static Rows rowsFor(CumSumOp op, const Target &target, DataType dtype) {
  return rowMajorRows(op, target, dtype);
}

static OperatorCall callFor(CumSumOp op, StringRef) {
  return OperatorCall(op.getContext())
      .input("x", op.getInput())
      .constantInput("axis", axisValue(op.getAxisAttr()))
      .output("y", op.getResult())
      .boolAttr("exclusive", op.getExclusive())
      .boolAttr("reverse", op.getReverse());
}

void ge::addIndexing(Registry &registry) {
  registry.add<GatherOp>(typeOf, rowsFor, callFor);
  registry.add<GatherElementsOp>(typeOf, rowsFor, callFor);
  registry.add<ScatterOp>(typeOf, rowsFor, callFor);
  registry.add<RangeOp>(typeOf, rowsFor, callFor);
  registry.add<ShapeOp>(typeOf, rowsFor, callFor);
  registry.add<ArgExtremeOp>(typeOf, rowsFor, callFor);
  registry.add<TopKOp>(typeOf, rowsFor, callFor);
  registry.add<CumSumOp>(typeOf, rowsFor, callFor);
}
