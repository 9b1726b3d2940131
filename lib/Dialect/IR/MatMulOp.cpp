#include "RowBuilder.h"
#include "ShapeRules.h"

using namespace mlir;
using namespace tbe;

/// The rows and columns of an operand, after its transpose.
static std::pair<int64_t, int64_t> matrixOf(Value operand, bool transposed) {
  ArrayRef<int64_t> dims = dimsOf(operand).take_back(2);
  return {dims[transposed ? 1 : 0], dims[transposed ? 0 : 1]};
}

FailureOr<Dims> MatMulOp::inferResultShape(unsigned) {
  ArrayRef<int64_t> lhs = dimsOf(getLhs()), rhs = dimsOf(getRhs());
  auto mismatch = [&] {
    return emitOpError("cannot multiply ")
           << spell(lhs) << (getTransposeLhs() ? " transposed" : "") << " by "
           << spell(rhs) << (getTransposeRhs() ? " transposed" : "");
  };
  if (lhs.size() < 2 || rhs.size() < 2)
    return mismatch();
  auto [m, k] = matrixOf(getLhs(), getTransposeLhs());
  auto [depth, n] = matrixOf(getRhs(), getTransposeRhs());
  if (!mayEqual(k, depth))
    return mismatch();
  if (getBias() && !llvm::equal(dimsOf(getBias()), ArrayRef(n), mayEqual))
    return emitOpError("has a bias of shape ")
           << spell(dimsOf(getBias())) << " for " << spell(n) << " columns";
  FailureOr<Dims> dims =
      broadcastDims(*this, lhs.drop_back(2), rhs.drop_back(2));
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
  int64_t n = dimsOf(getResult()).back();
  bool streamsNd = target.chip().family == ChipFamily::Ascend910B;

  if (dtype == DataType::Float32) {
    bool sameBatch =
        dimsOf(getLhs()).drop_back(2) == dimsOf(getRhs()).drop_back(2);
    if (streamsNd || !isBatched(*this) || (sameBatch && n > 1))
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
  bool isVector = m == 1 && k % 256 == 0 && n % 16 == 0 && !getTransposeLhs();
  if (streamsNd || isVector) {
    rows.add(type, {LayoutAttr(), nz}, {});
    rows.addRowMajor(type);
  } else if (m % 16 == 0 && k % 16 == 0 && n % 16 == 0) {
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
