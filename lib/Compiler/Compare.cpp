#include "tbe/Compiler/Compare.h"

#include "Analysis/Stages.h"
#include "Dialect/Transforms/Constants.h"
#include "PipelineParts.h"
#include "tbe/Layout/Cast.h"
#include "tbe/Layout/Pack.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Pass/PassManager.h"
#include "tbe/Dialect/Transforms/InputShapes.h"

using namespace mlir;
using namespace tbe;

/// The elements of `value` in row-major order, as `dtype`.
static std::vector<std::byte>
toRowMajor(Value value, ArrayRef<std::byte> stored, DataType dtype) {
  Shape shape = toShape(dimsOf(value));
  DataType own = dataTypeOf(value);
  std::vector<std::byte> unpacked,
      result(numElements(shape) * byteWidth(dtype));
  if (LayoutAttr blocking = blockingOf(value)) {
    unpacked.resize(numElements(shape) * byteWidth(own));
    // A layout that cannot be unpacked has stopped the compiled model before
    // this.
    unpack(blocking.getValue(), shape, own, stored.data(), unpacked.data())
        .IgnoreError();
    stored = unpacked;
  }
  castElements(own, stored.data(), dtype, result.data(), numElements(shape));
  return result;
}

namespace {
/// Runs a function one operator at a time, and keeps only what is still needed.
class Interpreter {
public:
  /// If `widen`, it rewrites each value as float32 or wider, and row-major.
  Interpreter(func::FuncOp function, ArrayRef<Array> inputs, bool widen)
      : next(&function.front().front()), widen(widen) {
    for (auto [argument, input] :
         llvm::zip_equal(function.getArguments(), inputs))
      define(argument, {input.bytes});
  }

  /// Runs the operators up to and with `last`.
  LogicalResult runThrough(Operation *last);

  ArrayRef<std::byte> bytesOf(Value value) const {
    return values.at(value).bytes;
  }

private:
  void define(Value value, ConstantBytes bytes);
  LogicalResult run(Operation *op);

  Operation *next;
  bool widen;
  DenseMap<Value, ConstantBytes> values;
  DenseMap<Value, unsigned> unread;
};
} // namespace

static RankedTensorType widened(Value value) {
  Type element = getElementTypeOrSelf(value);
  return RankedTensorType::get(dimsOf(value),
                               element.isF16() || element.isBF16()
                                   ? Float32Type::get(value.getContext())
                                   : element);
}

void Interpreter::define(Value value, ConstantBytes bytes) {
  if (RankedTensorType type = widened(value);
      widen && type != value.getType()) {
    bytes = ConstantBytes::own(
        toRowMajor(value, bytes.bytes, *toDataType(type.getElementType())));
    value.setType(type);
  }
  values[value] = std::move(bytes);
  unread[value] = value.getNumUses();
}

LogicalResult Interpreter::run(Operation *op) {
  if (isa<func::ReturnOp>(op))
    return success();
  auto kernel = dyn_cast<KernelOpInterface>(op);
  if (kernel && widen) {
    kernel.setKernelAttr({});
    for (Value result : op->getResults())
      result.setType(widened(result));
  }
  if (!kernel || (widen && isa<TransDataOp>(op))) {
    FailureOr<ConstantBytes> bytes = kernel
                                         ? values.at(op->getOperand(0))
                                         : evaluateConstant(op->getResult(0));
    if (failed(bytes))
      return failure();
    define(op->getResult(0), *std::move(bytes));
  } else {
    FailureOr<SmallVector<ConstantBytes, 1>> results =
        evaluateOperator(kernel, values);
    if (failed(results))
      return failure();
    for (auto [result, bytes] : llvm::zip_equal(op->getResults(), *results))
      define(result, std::move(bytes));
  }
  for (Value operand : op->getOperands())
    if (--unread[operand] == 0)
      values.erase(operand);
  return success();
}

LogicalResult Interpreter::runThrough(Operation *last) {
  for (Operation *end = last->getNextNode(); next != end;
       next = next->getNextNode())
    if (failed(run(next)))
      return failure();
  return success();
}

static double errorOf(Value planned, ArrayRef<std::byte> plannedBytes,
                      Value reference, ArrayRef<std::byte> referenceBytes) {
  std::vector<std::byte> a = toRowMajor(planned, plannedBytes,
                                        DataType::Float64),
                         b = toRowMajor(reference, referenceBytes,
                                        DataType::Float64);
  auto doubles = [](const std::vector<std::byte> &bytes) {
    return ArrayRef(reinterpret_cast<const double *>(bytes.data()),
                    bytes.size() / sizeof(double));
  };
  double difference = 0, norm = 0;
  for (auto [actual, expected] : llvm::zip_equal(doubles(a), doubles(b))) {
    // A mask beyond float16's range still masks, whether it saturates or
    // overflows.
    constexpr double kMask = -1e30;
    if ((expected <= kMask && actual <= -kLargestFloat16 / 2) ||
        (!std::isfinite(actual) && !std::isfinite(expected)))
      continue;
    if (!std::isfinite(actual) || !std::isfinite(expected))
      return INFINITY;
    difference += (actual - expected) * (actual - expected);
    norm += expected * expected;
  }
  return difference == 0 ? 0 : std::sqrt(difference / std::max(norm, 1e-300));
}

FailureOr<Comparison> tbe::compareWithFloat32(ModuleOp module,
                                              const PipelineOptions &options,
                                              ArrayRef<Array> inputs,
                                              ArrayRef<Array> outputs) {
  auto function = cast<func::FuncOp>(module.getBody()->front());
  if (!isGraph(function) || !function.getOps<FusedOp>().empty())
    return emitError(
        module.getLoc(),
        "a comparison needs the model as a graph without fused groups");
  InputShapes exact;
  for (auto [argument, input] :
       llvm::zip_equal(function.getArguments(), inputs))
    if (!cast<TensorType>(argument.getType()).hasStaticShape())
      exact.byName[inputName(function, argument.getArgNumber())] =
          widestRange(input.shape);
  if (failed(exact.apply(function)))
    return failure();
  // Compiling has already made every remark.
  ScopedDiagnosticHandler quiet(
      module.getContext(), [](Diagnostic &diagnostic) {
        return success(diagnostic.getSeverity() != DiagnosticSeverity::Error);
      });
  PassManager simplify(module.getContext()), plan(module.getContext());
  addSimplifyingPasses(simplify, withDefaultChip(options, module));
  addFormatPass(plan, options, nullptr);
  if (failed(simplify.run(module)))
    return failure();
  IRMapping copies;
  OwningOpRef<func::FuncOp> original =
      cast<func::FuncOp>(function->clone(copies));
  auto operators = llvm::to_vector(function.getOps<KernelOpInterface>());
  if (failed(plan.run(module)))
    return failure();

  Comparison comparison;
  Interpreter planned(function, inputs, /*widen=*/false),
      reference(*original, inputs, /*widen=*/true);
  for (KernelOpInterface op : operators) {
    Value result = op->getResult(0), expected = copies.lookup(result);
    if (failed(planned.runThrough(op)) ||
        failed(reference.runThrough(expected.getDefiningOp())))
      return failure();
    comparison.operators.push_back(
        {sourceName(op.getLoc()), dataTypeOf(result),
         errorOf(result, planned.bytesOf(result), expected,
                 reference.bytesOf(expected))});
  }
  Operation *exit = &original->front().back();
  if (failed(reference.runThrough(exit)))
    return failure();
  for (auto [index, output, result, expected] : llvm::enumerate(
           outputs, function.front().back().getOperands(), exit->getOperands()))
    comparison.outputs.push_back(
        {outputName(function, index), output.dtype,
         errorOf(result, output.bytes, expected, reference.bytesOf(expected))});
  return comparison;
}
