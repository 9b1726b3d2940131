#include "ShapeRules.h"

using namespace mlir;
using namespace tbe;

FailureOr<Sizes> tbe::broadcastSizes(Operation *op, ArrayRef<Size> a,
                                     ArrayRef<Size> b, Conditions &conditions) {
  Sizes result(a.size() < b.size() ? b : a);
  ArrayRef<Size> shorter = a.size() < b.size() ? a : b;
  for (auto [size, other] :
       llvm::zip(llvm::reverse(result), llvm::reverse(shorter))) {
    if (size == 1)
      size = other;
    else if (other != 1 && !conditions.merge(size, other))
      return op->emitOpError("cannot broadcast ")
             << spell(a) << " with " << spell(b);
  }
  return result;
}

FailureOr<Sizes> tbe::sizesWithAxis(Operation *op, Value value, int64_t axis) {
  Sizes sizes = sizesOf(value);
  if (axis < 0 || axis >= std::ssize(sizes))
    return op->emitOpError("has axis ")
           << axis << ", but its input has rank " << sizes.size();
  return sizes;
}

FailureOr<Sizes> tbe::statedSizes(Operation *op) {
  if (!isa<RankedTensorType>(op->getResult(0).getType()))
    return op->emitOpError("needs the new shape as its result type");
  return sizesOf(op->getResult(0));
}

LogicalResult tbe::checkImage(Operation *op, Value value, StringRef role) {
  if (dimsOf(value).size() != 4)
    return op->emitOpError("needs its ")
           << role << " to have rank 4, not the shape " << spell(value);
  LayoutAttr layout = layoutOf(value.getType());
  Format origin = layout ? layout.getValue().origin : Format::ND;
  if (origin != Format::ND && origin != Format::NCHW)
    return op->emitOpError("reads its ")
           << role << " as NCHW, but the layout says "
           << StringRef(stringifyFormat(origin))
           << "; insert a tbe.transpose, or pin it to NCHW/"
           << StringRef(stringifyFormat(layout.getValue().storage));
  return success();
}

FailureOr<Sizes>
tbe::slideWindow(Operation *op, ArrayRef<Size> image, ArrayRef<Size> window,
                 ArrayRef<int64_t> strides, ArrayRef<int64_t> pads,
                 ArrayRef<int64_t> dilations, Conditions &conditions) {
  // CANN's kernels hold these in 32 bits.
  if (llvm::any_of(llvm::concat<const int64_t>(strides, pads, dilations),
                   [](int64_t value) { return value > INT32_MAX; }) ||
      std::max(window[0].dim(), window[1].dim()) > INT32_MAX)
    return op->emitOpError("has a window, stride, pad or dilation above ")
           << INT32_MAX;
  Sizes result(image);
  for (size_t i : {0, 1}) {
    Size reach = (window[i] - 1) * dilations[i] + 1,
         padded = image[2 + i] + (pads[i] + pads[2 + i]);
    if (!conditions.atMost(1, window[i]) || !conditions.atMost(reach, padded))
      return op->emitOpError("has a window of ")
             << spell(window) << " that does not fit the input "
             << spell(image);
    result[2 + i] = floorDiv(padded - reach, strides[i]) + 1;
  }
  return result;
}

LogicalResult tbe::checkCubeTypes(Operation *op) {
  Type factor = getElementTypeOrSelf(op->getOperand(0));
  Type sum =
      factor.isInteger(8) ? IntegerType::get(op->getContext(), 32) : factor;
  if (Type result = getElementTypeOrSelf(op->getResult(0));
      factor.isF16() && result.isF32())
    sum = result;
  if (getElementTypeOrSelf(op->getOperand(1)) != factor ||
      getElementTypeOrSelf(op->getResult(0)) != sum ||
      (op->getNumOperands() > 2 &&
       getElementTypeOrSelf(op->getOperand(2)) != sum &&
       !(sum.isBF16() && getElementTypeOrSelf(op->getOperand(2)).isF32())))
    return op->emitOpError("needs both factors in ")
           << factor << ", and its bias and result in " << sum;
  return success();
}
