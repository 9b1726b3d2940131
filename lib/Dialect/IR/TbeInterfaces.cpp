// What the interfaces verify and infer.

#include "Memo.h"
#include "ShapeRules.h"

#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace tbe;

#include "tbe/Dialect/IR/TbeInterfaces.cpp.inc"

/// The type of each result, made as precise as the shape rule allows.
static FailureOr<SmallVector<Type, 1>>
inferResultTypes(ShapeRuleOpInterface op, Conditions &conditions) {
  SmallVector<Type, 1> types(op->getResultTypes());
  if (!llvm::all_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>))
    return types;
  for (auto [index, type] : llvm::enumerate(types)) {
    FailureOr<Sizes> inferred = op.inferResultShape(index, conditions);
    if (failed(inferred))
      return failure();
    Sizes sizes = *inferred;
    if (isa<RankedTensorType>(type) &&
        !llvm::equal(sizes, sizesOf(type),
                     [&](Size &size, const Size &declared) {
                       return conditions.merge(size, declared);
                     }))
      return op->emitOpError("has a result of shape ")
             << spell(sizesOf(type)) << ", but its operands give "
             << spell(*inferred);
    if (!llvm::all_of(sizes, [&](const Size &size) {
          return conditions.atMost(0, size);
        }))
      return op->emitOpError("has a negative dim in ") << spell(sizes);
    type = getTensorType(sizes, getElementTypeOrSelf(type), layoutOf(type));
  }
  return types;
}

static LogicalResult verifyTypes(Operation *op, TypeRange types) {
  return success(llvm::all_of(types, [&](Type type) {
    return succeeded(verifyTensorType(cast<TensorType>(type),
                                      [&] { return op->emitOpError(); }));
  }));
}

/// All that a shape rule may depend on: types, attributes, and the constant
/// integers among its operands.
static SmallString<256> signatureOf(Operation *op) {
  SmallVector<const void *, 16> words = {op->getName().getAsOpaquePointer()};
  for (Value operand : op->getOperands())
    words.push_back(operand.getType().getAsOpaquePointer());
  words.push_back(nullptr);
  for (Value result : op->getResults())
    words.push_back(result.getType().getAsOpaquePointer());
  for (Value operand : op->getOperands())
    if (auto constant = operand.getDefiningOp<ConstantOp>();
        constant && isa<DenseIntElementsAttr>(constant.getValue()))
      words.push_back(constant.getValue().getAsOpaquePointer());
  // Properties hold only uniqued attributes and numbers, so equal bytes mean
  // equal values.
  return {StringRef(op->getPropertiesStorage().as<const char *>(),
                    op->getName().getOpPropertyByteSize()),
          StringRef(reinterpret_cast<const char *>(words.data()),
                    words.size_in_bytes())};
}

/// Null after an error.
static const Memo::Inferred *applyShapeRule(Operation *op) {
  llvm::StringMap<Memo::Inferred> &known = Memo::of(op->getContext()).inferred;
  SmallString<256> signature = signatureOf(op);
  if (auto found = known.find(signature); found != known.end())
    return &found->second;
  if (failed(verifyTypes(op, op->getOperandTypes())) ||
      failed(verifyTypes(op, op->getResultTypes())))
    return nullptr;
  Conditions conditions;
  FailureOr<SmallVector<Type, 1>> types =
      inferResultTypes(cast<ShapeRuleOpInterface>(op), conditions);
  if (failed(types))
    return nullptr;
  return &(known[signature] = {*std::move(types), std::move(conditions)});
}

LogicalResult tbe::detail::verifyShapeRule(Operation *op) {
  return success(applyShapeRule(op) != nullptr);
}

Conditions tbe::conditionsOf(ShapeRuleOpInterface op) {
  const Memo::Inferred *inferred = applyShapeRule(op);
  return inferred ? inferred->conditions : Conditions();
}

LogicalResult tbe::refineResultTypes(ShapeRuleOpInterface op) {
  const Memo::Inferred *inferred = applyShapeRule(op);
  if (!inferred || failed(verifyTypes(op, inferred->types)))
    return failure();
  for (auto [result, type] : llvm::zip_equal(op->getResults(), inferred->types))
    result.setType(type);
  return success();
}

bool tbe::hasStaticShapes(Operation *op) {
  auto isStatic = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && ShapedType::isStaticShape(tensor.getShape());
  };
  return llvm::all_of(op->getOperandTypes(), isStatic) &&
         llvm::all_of(op->getResultTypes(), isStatic);
}

bool tbe::hasKnownSizes(Operation *op) {
  auto isKnown = [](Type type) { return hasKnownSizes(type); };
  return llvm::all_of(op->getOperandTypes(), isKnown) &&
         llvm::all_of(op->getResultTypes(), isKnown);
}

LogicalResult tbe::detail::verifyKernel(Operation *op) {
  auto kernel = cast<KernelOpInterface>(op);
  if (!kernel.getKernelAttr())
    return success();
  if (!llvm::all_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>) ||
      !llvm::all_of(op->getResultTypes(), llvm::IsaPred<RankedTensorType>))
    return op->emitOpError("has a kernel, which needs known ranks");
  if (kernel.isView() &&
      !(hasKnownSizes(op) && (kernel.keepsBytes() || kernel.getViewStart())))
    return op->emitOpError("cannot be a view: its result is stored differently "
                           "from its operand");
  if (!kernel.isView() && kernel.isOnlyView())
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

std::optional<int64_t> tbe::viewOffset(Value value) {
  std::optional<int64_t> offset;
  for (auto op = value.getDefiningOp<KernelOpInterface>(); op && op.isView();
       op = op->getOperand(0).getDefiningOp<KernelOpInterface>())
    if (std::optional<int64_t> start = op.getViewStart())
      offset = offset.value_or(0) + *start * byteWidth(dataTypeOf(value));
  return offset;
}

OpOperand *tbe::tiedOperand(Operation *op) {
  auto tied = dyn_cast_or_null<DestinationStyleOpInterface>(op);
  return tied ? tied.getDpsInitOperand(0) : nullptr;
}

bool tbe::isUndecided(KernelOpInterface op) {
  return !op.getKernelAttr() && op->getDiscardableAttrs().empty() &&
         hasKnownSizes(op) && llvm::none_of(op->getOperandTypes(), layoutOf) &&
         llvm::none_of(op->getResultTypes(), layoutOf);
}
