#include "ShapeRules.h"

using namespace mlir;
using namespace tbe;

/// The rows and columns of an operand, after its transpose.
static std::pair<Size, Size> matrixOf(Value operand, bool transposed) {
  Sizes sizes = sizesOf(operand);
  return {sizes.end()[transposed ? -1 : -2], sizes.end()[transposed ? -2 : -1]};
}

Size MatMulOp::getDepth() {
  return matrixOf(getLhs(), getTransposeLhs()).second;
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

FusionPattern MatMulOp::getFusionPattern() {
  return dimsOf(getResult()).size() > 2 ? FusionPattern::BatchMatmul
                                        : FusionPattern::Matmul;
}
