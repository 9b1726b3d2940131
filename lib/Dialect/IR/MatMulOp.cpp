#include "RowBuilder.h"
#include "ShapeRules.h"

using namespace mlir;
using namespace tbe;

/// The rows and columns of an operand, after its transpose.
static std::pair<Size, Size> matrixOf(Value operand, bool transposed) {
  Sizes sizes = sizesOf(operand);
  return {sizes.end()[transposed ? -1 : -2], sizes.end()[transposed ? -2 : -1]};
}

static Sizes batchOf(Value operand) {
  return Sizes(ArrayRef(sizesOf(operand)).drop_back(2));
}

LogicalResult MatMulOp::verify() { return checkCubeTypes(*this); }

FailureOr<Sizes> MatMulOp::inferResultShape(unsigned, Conditions &conditions) {
  Sizes lhs = sizesOf(getLhs()), rhs = sizesOf(getRhs());
  auto mismatch = [&] {
    return emitOpError("cannot multiply ")
           << spell(lhs) << (getTransposeLhs() ? " transposed" : "") << " by "
           << spell(rhs) << (getTransposeRhs() ? " transposed" : "");
  };
  if (lhs.size() < 2 || rhs.size() < 2)
    return mismatch();
  auto [m, k] = matrixOf(getLhs(), getTransposeLhs());
  auto [depth, n] = matrixOf(getRhs(), getTransposeRhs());
  if (!conditions.equal(k, depth))
    return mismatch();
  if (getBias() && !conditions.equal(sizesOf(getBias()), ArrayRef(n)))
    return emitOpError("has a bias of shape ")
           << spell(getBias()) << " for " << n.str() << " columns";
  FailureOr<Sizes> dims =
      broadcastSizes(*this, batchOf(getLhs()), batchOf(getRhs()), conditions);
  if (succeeded(dims))
    dims->append({m, n});
  return dims;
}

static bool isBatched(MatMulOp op) { return dimsOf(op.getResult()).size() > 2; }

Rows MatMulOp::getRows(const Target &target, DataType dtype) {
  RowBuilder rows(*this, target, dtype);
  StringRef type = getDefaultOperator();
  LayoutAttr nz = rows.nz();
  auto [m, k] = matrixOf(getLhs(), getTransposeLhs());
  Size n = sizesOf(getResult()).back();
  bool streamsNd = target.chip().family == ChipFamily::Ascend910B;

  if (dataTypeOf(getLhs()) == DataType::Int8) {
    int64_t c0 = target.chip().c0(DataType::Int8);
    // Only the compiler can pack such weights on every chip.
    if (Row *row =
            isConstant(getRhs()) && batchOf(getRhs()).empty() &&
                    !getTransposeRhs()
                ? rows.add(type,
                           {rows.layout(Format::ND, Format::FRACTAL_NZ, c0),
                            rows.layout(Format::ND, Format::FRACTAL_Z, c0)},
                           nz)
                : nullptr)
      row->operands[0].padding = row->results[0].padding = Padding::Finite;
    return rows.take();
  }
  if (bitWidth(dtype) != 16) {
    if (streamsNd || !isBatched(*this) ||
        (batchOf(getLhs()) == batchOf(getRhs()) && n != 1))
      rows.addRowMajor(type);
    return rows.take();
  }

  // The right operand's padding is zero. The padded rows of the left one, and
  // the bias, reach the result's padding.
  if (Row *row = rows.add(type, {nz, nz}, nz))
    row->results[0].padding = getBias() ? Padding::Finite : Padding::Zero;
  if (Row *row = rows.add(type, {nz, nz}, nz)) {
    row->operands[0].padding = Padding::Finite;
    row->results[0].padding = Padding::Anything;
  }
  bool isVector =
      m == 1 && k.isMultipleOf(256) && n.isMultipleOf(16) && !getTransposeLhs();
  if (streamsNd || isVector) {
    rows.add(type, {LayoutAttr(), nz}, {});
    rows.addRowMajor(type);
  } else if (m.isMultipleOf(16) && k.isMultipleOf(16) && n.isMultipleOf(16)) {
    // The kernel rearranges each tile itself, every time it loads it.
    constexpr int64_t kNdSlowdown = 3;
    if (Row *row = rows.add(type, {}, {}))
      row->slowdown = kNdSlowdown;
  }
  return rows.take();
}

StringRef MatMulOp::getDefaultOperator() {
  return isBatched(*this) ? "BatchMatMulV2" : "MatMulV2";
}

FusionPattern MatMulOp::getFusionPattern() {
  return isBatched(*this) ? FusionPattern::BatchMatmul : FusionPattern::Matmul;
}

OperatorCall MatMulOp::getCall(StringRef) {
  return OperatorCall(getContext())
      .input("x1", getLhs())
      .input("x2", getRhs())
      .optionalInput("bias", getBias())
      .optionalInput("offset_w", {})
      .output("y", getResult())
      .boolAttr(isBatched(*this) ? "adj_x1" : "transpose_x1", getTransposeLhs())
      .boolAttr(isBatched(*this) ? "adj_x2" : "transpose_x2", getTransposeRhs())
      .intAttr("offset_x", 0);
}
