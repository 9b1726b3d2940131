// What the interfaces verify, and the parts that shape rules share.

#include "ShapeRules.h"

#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace tbe;

#include "tbe/Dialect/IR/TbeInterfaces.cpp.inc"

/// The type of each result, made as precise as the shape rule allows.
static FailureOr<SmallVector<Type, 1>>
inferResultTypes(ShapeRuleOpInterface op) {
  SmallVector<Type, 1> types(op->getResultTypes());
  if (!llvm::all_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>))
    return types;
  for (auto [index, type] : llvm::enumerate(types)) {
    FailureOr<Dims> dims = op.inferResultShape(index);
    if (failed(dims))
      return failure();
    auto declared = dyn_cast<RankedTensorType>(type);
    if (declared && !llvm::equal(*dims, declared.getShape(), mayEqual))
      return op->emitOpError("has a result of shape ")
             << spell(declared.getShape()) << ", but its operands give "
             << spell(*dims);
    for (auto [i, dim] : llvm::enumerate(*dims))
      if (declared && isUnknown(dim))
        dim = declared.getDimSize(i);
    type =
        RankedTensorType::get(*dims, getElementTypeOrSelf(type),
                              declared ? declared.getEncoding() : Attribute());
  }
  return types;
}

static LogicalResult verifyTypes(Operation *op, TypeRange types) {
  return success(llvm::all_of(types, [&](Type type) {
    return succeeded(verifyTensorType(cast<TensorType>(type),
                                      [&] { return op->emitOpError(); }));
  }));
}

LogicalResult tbe::detail::verifyShapeRule(Operation *op) {
  if (failed(verifyTypes(op, op->getOperandTypes())) ||
      failed(verifyTypes(op, op->getResultTypes())))
    return failure();
  return inferResultTypes(cast<ShapeRuleOpInterface>(op));
}

LogicalResult tbe::refineResultTypes(ShapeRuleOpInterface op) {
  FailureOr<SmallVector<Type, 1>> types = inferResultTypes(op);
  if (failed(types) || failed(verifyTypes(op, *types)))
    return failure();
  for (auto [result, type] : llvm::zip_equal(op->getResults(), *types))
    result.setType(type);
  return success();
}

bool tbe::hasStaticShapes(Operation *op) {
  auto isStatic = [](Type type) {
    auto tensor = dyn_cast<TensorType>(type);
    return tensor && tensor.hasStaticShape();
  };
  return llvm::all_of(op->getOperandTypes(), isStatic) &&
         llvm::all_of(op->getResultTypes(), isStatic);
}

LogicalResult tbe::detail::verifyKernel(Operation *op) {
  auto kernel = cast<KernelOpInterface>(op);
  if (!kernel.getKernelAttr())
    return success();
  if (!llvm::all_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>) ||
      !llvm::all_of(op->getResultTypes(), llvm::IsaPred<RankedTensorType>))
    return op->emitOpError("has a kernel, which needs known ranks");
  if (kernel.isView() && !(hasStaticShapes(op) && kernel.keepsBytes()))
    return op->emitOpError("cannot be a view: its result is stored differently "
                           "from its operand");
  if (!kernel.isView() && kernel.getDefaultOperator().empty())
    return op->emitOpError("can only be a view");
  return success();
}

Value tbe::viewSource(Value value) {
  while (true) {
    auto op = value.getDefiningOp<KernelOpInterface>();
    if (!op || !op.isView())
      return value;
    value = op->getOperand(0);
  }
}

bool tbe::isUndecided(KernelOpInterface op) {
  auto hasNoEncoding = [](Type type) {
    return !cast<RankedTensorType>(type).getEncoding();
  };
  return !op.getKernelAttr() && op->getDiscardableAttrs().empty() &&
         hasStaticShapes(op) &&
         llvm::all_of(op->getOperandTypes(), hasNoEncoding) &&
         llvm::all_of(op->getResultTypes(), hasNoEncoding);
}

FailureOr<Dims> tbe::broadcastDims(Operation *op, ArrayRef<int64_t> a,
                                   ArrayRef<int64_t> b) {
  Dims result(a.size() < b.size() ? b : a);
  ArrayRef<int64_t> shorter = a.size() < b.size() ? a : b;
  for (auto [dim, other] :
       llvm::zip(llvm::reverse(result), llvm::reverse(shorter))) {
    if (other == 1)
      continue;
    if (dim != 1 && !mayEqual(dim, other))
      return op->emitOpError("cannot broadcast ")
             << spell(a) << " with " << spell(b);
    if (dim == 1 || isUnknown(dim))
      dim = other;
  }
  return result;
}

LogicalResult tbe::checkAxis(Operation *op, int64_t axis, size_t rank) {
  if (axis < 0 || std::cmp_greater_equal(axis, rank))
    return op->emitOpError("has axis ")
           << axis << ", but its input has rank " << rank;
  return success();
}

LogicalResult tbe::checkImage(Operation *op, Value value, StringRef role) {
  if (dimsOf(value).size() != 4)
    return op->emitOpError("needs its ")
           << role << " to have rank 4, not the shape " << spell(dimsOf(value));
  auto layout = cast_or_null<LayoutAttr>(
      cast<RankedTensorType>(value.getType()).getEncoding());
  Format origin = layout ? layout.getValue().origin : Format::ND;
  if (origin != Format::ND && origin != Format::NCHW)
    return op->emitOpError("reads its ")
           << role << " as NCHW, but the layout says "
           << StringRef(stringifyFormat(origin)) << "; insert a tbe.transpose";
  return success();
}

FailureOr<Dims> tbe::slideWindow(Operation *op, ArrayRef<int64_t> image,
                                 ArrayRef<int64_t> window,
                                 ArrayRef<int64_t> strides,
                                 ArrayRef<int64_t> pads,
                                 ArrayRef<int64_t> dilations) {
  // CANN's kernels hold these in 32 bits, which also keeps the sums below
  // exact.
  for (ArrayRef<int64_t> values : {window, strides, pads, dilations})
    if (llvm::any_of(values, [](int64_t value) { return value > INT32_MAX; }))
      return op->emitOpError("has a window, stride, pad or dilation above ")
             << INT32_MAX;
  Dims result(image);
  for (size_t i : {0, 1}) {
    int64_t &dim = result[2 + i];
    if (isUnknown(dim) || isUnknown(window[i])) {
      dim = ShapedType::kDynamic;
      continue;
    }
    int64_t reach = (window[i] - 1) * dilations[i] + 1;
    int64_t padded = llvm::checkedAdd(dim, pads[i] + pads[2 + i]).value_or(0);
    if (window[i] == 0 || reach > padded)
      return op->emitOpError("has a window of ")
             << spell(window) << " that does not fit the input "
             << spell(image);
    dim = (padded - reach) / strides[i] + 1;
  }
  return result;
}
