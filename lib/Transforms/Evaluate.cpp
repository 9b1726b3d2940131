// Runs operators on constants, with the kernels of the host device.

#include "Backend/Ge/Operators.h"
#include "ConstantBudget.h"
#include "Constants.h"
#include "Layout/ScaledRows.h"
#include "tbe/Kernels/Kernel.h"

#include "mlir/IR/DialectResourceBlobManager.h"
#include "tbe/Layout/Cast.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tbe;

using Values = DenseMap<Value, ConstantBytes>;

ConstantBytes ConstantBytes::own(std::vector<std::byte> bytes) {
  auto owner = std::make_shared<const std::vector<std::byte>>(std::move(bytes));
  return {*owner, owner};
}

/// Leaves the bytes as they are, since filling them would cost as much as most
/// steps do.
static std::pair<ConstantBytes, MutableArrayRef<std::byte>>
allocate(size_t size) {
  std::shared_ptr<void> owner(::operator new(size),
                              [](void *bytes) { ::operator delete(bytes); });
  MutableArrayRef bytes(static_cast<std::byte *>(owner.get()), size);
  return {{bytes, std::move(owner)}, bytes};
}

static OperandInfo toOperand(TensorDescAttr desc) {
  OperandInfo info{desc.getDataType(), desc.getLayout().getValue(),
                   desc.getOriginShape().value_or(Shape()),
                   desc.getStorageShape().value_or(Shape())};
  if (desc.hasValue())
    info.constant = toBytes(desc.getConstant().getValue());
  return info;
}

static KernelAttribute toKernelAttribute(Attribute value) {
  return llvm::TypeSwitch<Attribute, KernelAttribute>(value)
      .Case([](BoolAttr flag) { return flag.getValue(); })
      .Case([](IntegerAttr number) { return number.getInt(); })
      .Case([](FloatAttr number) {
        return static_cast<float>(number.getValueAsDouble());
      })
      .Case([](StringAttr text) { return text.str(); })
      .Case([](ArrayAttr list) {
        std::vector<int64_t> numbers;
        for (IntegerAttr number : list.getAsRange<IntegerAttr>())
          numbers.push_back(number.getInt());
        return numbers;
      });
}

/// Replaces the infinities in `result` that `source` does not have.
static void saturate(CastOp op, ArrayRef<std::byte> source,
                     MutableArrayRef<std::byte> result) {
  constexpr uint16_t kInfinity = 0x7c00, kMagnitude = 0x7fff;
  DataType from = dataTypeOf(op.getInput());
  int64_t count = 0;
  double largest = 0;
  MutableArrayRef halves(reinterpret_cast<uint16_t *>(result.data()),
                         result.size() / 2);
  // This search vectorises, and seldom finds anything.
  int16_t greatest = 0;
  for (uint16_t bits : halves)
    greatest = std::max(greatest, static_cast<int16_t>(bits & kMagnitude));
  if (greatest < kInfinity)
    return;
  for (auto [index, bits] : llvm::enumerate(halves)) {
    if ((bits & kMagnitude) != kInfinity)
      continue;
    double value = 0;
    castElements(from, &source[index * byteWidth(from)], DataType::Float64,
                 &value, 1);
    if (std::isinf(value))
      continue;
    --bits;
    ++count;
    largest = std::abs(value) > std::abs(largest) ? value : largest;
  }
  if (count != 0)
    emitRemark(op.getLoc())
        << llvm::formatv("{0} element(s) of this constant, as large as {1:e2}, "
                         "saturate to float16's largest magnitude, 65504",
                         count, largest)
               .str();
}

FailureOr<SmallVector<ConstantBytes, 1>>
tbe::evaluateOperator(KernelOpInterface op, const Values &values) {
  if (!op.hasHostKernel())
    return op->emitOpError("cannot be computed on the host");
  if (op.keepsBytes())
    return SmallVector<ConstantBytes, 1>{values.at(op->getOperand(0))};
  StringRef type = ge::chosenOperatorOf(op);
  OperatorCall call = ge::callOf(op, type);
  KernelCall kernelCall{type.str()};
  KernelBuffers buffers;
  for (const CallParam &param : call.inputs) {
    if (param.tensors.empty()) {
      kernelCall.inputs.emplace_back();
      buffers.inputs.push_back(nullptr);
    }
    for (const CallTensor &tensor : param.tensors) {
      kernelCall.inputs.emplace_back(toOperand(tensor.desc));
      buffers.inputs.push_back(
          tensor.value ? values.at(tensor.value).bytes.data() : nullptr);
    }
  }
  for (const CallParam &param : call.outputs)
    kernelCall.outputs.push_back(toOperand(param.tensors.front().desc));
  for (auto [name, value] : call.attributes)
    kernelCall.attributes[name.str()] = toKernelAttribute(value);

  // A call need not have the results in the op's order.
  SmallVector<ConstantBytes, 1> results(op->getNumResults());
  for (const CallParam &param : call.outputs) {
    auto result = cast<OpResult>(param.tensors.front().value);
    auto [constant, bytes] = allocate(storageBytes(result));
    results[result.getResultNumber()] = std::move(constant);
    buffers.outputs.push_back(bytes.data());
  }
  absl::StatusOr<Kernel> kernel = buildKernel(std::move(kernelCall));
  if (absl::Status status = kernel.ok() ? (*kernel)(buffers) : kernel.status();
      !status.ok())
    return emitError(op.getLoc(), "cannot compute this value: ")
           << messageOf(status);
  if (auto cast = dyn_cast<CastOp>(*op); cast && cast.getSaturate())
    saturate(cast, values.at(cast.getInput()).bytes,
             {buffers.outputs[0], results[0].bytes.size()});
  return results;
}

/// The kernels of these read through `castElements`, which takes any address.
static bool needsNoAlignment(OpOperand &use) {
  auto elementwise = dyn_cast<ElementwiseOp>(use.getOwner());
  return isa<CastOp>(use.getOwner()) ||
         (elementwise && elementwise.getKind() == ElementwiseKind::Mul &&
          use.get().getType() == elementwise.getType());
}

static FailureOr<ConstantBytes> read(ConstantOp op) {
  if (auto dense = dyn_cast<DenseElementsAttr>(op.getValue()))
    return ConstantBytes::own(toBytes(dense));
  auto resource = cast<DenseResourceElementsAttr>(op.getValue());
  ArrayRef<char> data = resource.getData();
  if (std::ssize(data) != storageBytes(op))
    return emitError(op.getLoc(), "the weight '")
           << resource.getRawHandle().getKey() << "' has " << data.size()
           << " bytes, but needs " << storageBytes(op)
           << "; without its values, use --plan-only";
  ArrayRef bytes(reinterpret_cast<const std::byte *>(data.data()), data.size());
  if (llvm::isAddrAligned(
          llvm::Align(std::max<int64_t>(byteWidth(dataTypeOf(op)), 1)),
          bytes.data()) ||
      (isa<DeferredOp>(op->getParentOp()) &&
       llvm::all_of(op->getUses(), needsNoAlignment)))
    return ConstantBytes{bytes};
  // A weight that is mapped from a file starts anywhere.
  auto [aligned, room] = allocate(bytes.size());
  llvm::copy(bytes, room.begin());
  return aligned;
}

static FailureOr<ConstantBytes> evaluateStep(Operation *op,
                                             const Values &values) {
  if (auto constant = dyn_cast<ConstantOp>(op))
    return read(constant);
  auto results = evaluateOperator(cast<KernelOpInterface>(op), values);
  if (failed(results))
    return failure();
  return results->front();
}

bool tbe::scalesRows(Operation *op) {
  auto product = dyn_cast_or_null<ElementwiseOp>(op);
  if (!product || product.getKind() != ElementwiseKind::Mul ||
      dataTypeOf(product) != DataType::Float32 || blockingOf(product) ||
      product.getOperand(0).getType() != product.getType() ||
      blockingOf(product.getOperand(1)))
    return false;
  ArrayRef<int64_t> dims = dimsOf(product),
                    factors = dimsOf(product.getOperand(1));
  return !dims.empty() && dims[0] > 0 && factors.size() == dims.size() &&
         factors[0] == dims[0] &&
         ShapedType::getNumElements(factors) == dims[0];
}

/// The result of the second of `steps`, if they begin by scaling a filter and
/// narrowing it, and nothing saturates. Memory is then crossed once, not twice.
static std::optional<ConstantBytes> scaleAndNarrow(ArrayRef<Operation *> steps,
                                                   const Values &values) {
  Operation *product = steps[0];
  auto narrowing = steps.size() > 1 ? dyn_cast<CastOp>(steps[1]) : nullptr;
  if (!narrowing || narrowing.getInput().getDefiningOp() != product ||
      !product->hasOneUse() || dataTypeOf(narrowing) != DataType::Float16 ||
      !scalesRows(product))
    return std::nullopt;
  ArrayRef<int64_t> dims = dimsOf(narrowing);
  auto [result, room] = allocate(storageBytes(narrowing));
  if (!narrowScaledRows(values.at(product->getOperand(0)).bytes.data(),
                        values.at(product->getOperand(1)).bytes.data(), dims[0],
                        ShapedType::getNumElements(dims.drop_front()),
                        room.data()))
    return std::nullopt;
  return result;
}

FailureOr<ConstantBytes> tbe::evaluateSteps(ArrayRef<Operation *> steps,
                                            Values values) {
  if (failed(ConstantBudget().charge(steps)))
    return failure();
  for (ArrayRef<Operation *> left = steps; !left.empty();
       left.consume_front()) {
    Operation *step = left.front();
    std::optional<ConstantBytes> result = scaleAndNarrow(left, values);
    if (result)
      left.consume_front();
    else
      result = evaluateStep(step, values);
    if (!result)
      return failure();
    values[left.front()->getResult(0)] = std::move(*result);
    for (Value operand : step->getOperands())
      if (operand.hasOneUse())
        values.erase(operand);
  }
  return values.at(steps.back()->getResult(0));
}

FailureOr<ConstantBytes> tbe::evaluateConstant(Value constant) {
  auto deferred = constant.getDefiningOp<DeferredOp>();
  if (!deferred)
    return evaluateSteps(constant.getDefiningOp(), Values());
  Operation *last = deferred.getBody()->back().getOperand(0).getDefiningOp();
  return evaluateSteps(
      llvm::to_vector(llvm::make_pointer_range(llvm::make_range(
          deferred.getBody()->begin(), std::next(last->getIterator())))),
      Values());
}

FailureOr<DenseElementsAttr> tbe::evaluateIfSmall(Operation *op) {
  auto isSmall = [](Value value) {
    auto type = cast<RankedTensorType>(value.getType());
    return !type.getEncoding() &&
           type.getNumElements() <= kSmallConstantElements;
  };
  auto kernel = dyn_cast<KernelOpInterface>(op);
  if (!kernel || !kernel.hasHostKernel() || !hasStaticShapes(op) ||
      op->getNumResults() != 1 || !isSmall(op->getResult(0)))
    return DenseElementsAttr();
  Values values;
  for (Value operand : op->getOperands()) {
    auto constant = operand.getDefiningOp<ConstantOp>();
    auto dense = dyn_cast_or_null<DenseElementsAttr>(
        constant ? constant.getValue() : nullptr);
    if (!dense || !isSmall(operand))
      return DenseElementsAttr();
    values[operand] = ConstantBytes::own(toBytes(dense));
  }
  FailureOr<ConstantBytes> result = evaluateStep(op, values);
  if (failed(result))
    return failure();
  return toElements(cast<RankedTensorType>(op->getResult(0).getType()),
                    result->bytes);
}
