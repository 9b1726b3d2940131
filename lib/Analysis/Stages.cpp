#include "Stages.h"

#include "Dialect/IR/KernelSource.h"
#include "Dialect/IR/Limits.h"
#include "States.h"
#include "tbe/Dialect/IR/TbeOps.h"

using namespace mlir;
using namespace tbe;

bool tbe::isGraph(func::FuncOp function) {
  return !function.isExternal() &&
         llvm::none_of(function.getArgumentTypes(), llvm::IsaPred<BufferType>);
}

bool tbe::isProgram(func::FuncOp function) {
  return function.getBody().hasOneBlock() && !function.front().empty() &&
         isa_and_present<GiveOp>(function.front().back().getPrevNode());
}

static LogicalResult verifyValue(Value value,
                                 function_ref<std::string()> name) {
  auto emitError = [&] {
    return mlir::emitError(value.getLoc()) << name() << " ";
  };
  auto type = dyn_cast<TensorType>(value.getType());
  if (!hasKnownSizes(value.getType()))
    return emitError() << "is " << value.getType()
                       << ", not a tensor of static shape or with formulas for "
                          "its dims; give the shapes of the inputs with "
                          "--input-shape, and run --tbe-infer-shapes";
  if (failed(verifyTensorType(type, emitError)))
    return failure();
  if (byteWidth(dataTypeOf(value)) == 0)
    return emitError() << "has elements of " << type.getElementType()
                       << ", which no operator takes";
  if (!storageBytes(sizesOf(value), dataTypeOf(value), blockingOf(value)))
    return emitError() << "has the shape " << spell(sizesOf(value))
                       << ", whose size overflows; narrow the ranges";
  if (storageBytes(value) > kMaxTensorBytes && isBounded(value))
    return emitError() << "takes " << storageBytes(value)
                       << " bytes, but the limit for a tensor is "
                       << kMaxTensorBytes;
  return success();
}

/// Checks that the host can read every symbol off an input.
static LogicalResult verifySymbols(func::FuncOp function) {
  llvm::StringMap<Interval> given;
  for (Value input : function.getArguments())
    for (const Size &size : sizesOf(input))
      if (const Size::Atom *symbol = size.asSymbol())
        given.try_emplace(symbol->spelling, symbol->range);
  std::string stray;
  AttrTypeWalker walker;
  walker.addWalk([&](SizesAttr sizes) {
    for (const Size &size : sizes.getValues())
      size.forEachSymbol([&](const Size::Atom &symbol) {
        if (auto known = given.find(symbol.spelling);
            known == given.end() || known->second != symbol.range)
          stray = symbol.spelling;
      });
  });
  return failure(
      function
          .walk([&](Operation *op) {
            if (isa<ConstantOp>(op))
              return WalkResult::advance();
            for (StringAttr name : op->getName().getAttributeNames())
              if (Attribute value = op->getAttr(name))
                walker.walk(value);
            if (op == function)
              walker.walk(op->getRawDictionaryAttrs());
            for (Type type : op->getResultTypes())
              walker.walk(type);
            if (stray.empty())
              return WalkResult::advance();
            op->emitOpError("uses the symbol '")
                << stray
                << "', but no argument has it, with that range, as a dim";
            return WalkResult::interrupt();
          })
          .wasInterrupted());
}

LogicalResult tbe::verifySizedGraph(func::FuncOp function) {
  if (!function.getBody().hasOneBlock())
    return emitError(function.getLoc(), "control flow is not supported");
  if (size_t count = function.front().getOperations().size(); count > kMaxNodes)
    return emitError(function.getLoc(), "the graph has ")
           << count << " operators, but the limit is " << kMaxNodes;
  for (BlockArgument input : function.getArguments())
    if (failed(verifyValue(input, [&] {
          return "input '" + inputName(function, input.getArgNumber()) + "'";
        })))
      return failure();
  DenseSet<Type> seen;
  auto verifyResults = [&](Operation *op) {
    for (Value result : op->getResults())
      if (seen.insert(result.getType()).second &&
          failed(
              verifyValue(result, [] { return std::string("this result"); })))
        return WalkResult::interrupt();
    return WalkResult::advance();
  };
  for (Operation &op : function.front()) {
    if (!isa<KernelOpInterface, ConstantOp, DeferredOp, FusedOp,
             func::ReturnOp>(op))
      return op.emitOpError("has no kernel")
             << (isa<BatchNormOp>(op) ? "; run --tbe-fold-batch-norm first"
                 : isa<QuantizeOp, DequantizeOp>(op)
                     ? "; run --tbe-lower-quantization first"
                     : "");
    if (op.walk(verifyResults).wasInterrupted())
      return failure();
    if (!isa<FusedOp>(op))
      continue;
    for (KernelOpInterface member : kernelsOf(&op))
      if (KernelAttr kernel = member.getKernelAttr();
          !kernel ||
          (kernel.getEngine() != Engine::AiCore && !isGenerated(&op)) ||
          !hasKnownSizes(member))
        return member->emitOpError("needs known sizes and an AI Core kernel to "
                                   "be compiled in a tbe.fused");
  }
  return failure(failed(verifyStates(function)) ||
                 failed(verifySymbols(function)));
}

LogicalResult tbe::verifyPlannedGraph(func::FuncOp function) {
  if (failed(verifySizedGraph(function)))
    return failure();
  for (KernelOpInterface op : function.getOps<KernelOpInterface>())
    if (!op.getKernelAttr())
      return op->emitOpError(
          "has no kernel yet; run --tbe-infer-formats first");
  return success();
}

void tbe::retypeFunction(func::FuncOp function) {
  Block &block = function.front();
  function.setType(FunctionType::get(function.getContext(),
                                     block.getArgumentTypes(),
                                     block.back().getOperandTypes()));
}

std::string tbe::inputName(func::FuncOp function, unsigned index) {
  auto name =
      function.getArgAttrOfType<StringAttr>(index, TbeDialect::kNameAttr);
  if (!name)
    name = stateOf(function.getArgument(index));
  return name ? name.str() : "arg" + std::to_string(index);
}

std::string tbe::outputName(func::FuncOp function, unsigned index) {
  auto name =
      function.getResultAttrOfType<StringAttr>(index, TbeDialect::kNameAttr);
  if (!name)
    name =
        function.getResultAttrOfType<StringAttr>(index, TbeDialect::kStateAttr);
  return name ? name.str() : "result" + std::to_string(index);
}
