#include "tbe/Analysis/Stages.h"

#include "tbe/Dialect/IR/TbeOps.h"

using namespace mlir;
using namespace tbe;

/// More than any chip's memory, and small enough that sums cannot overflow.
static constexpr int64_t kMaxTensorBytes = int64_t{1} << 37;

bool tbe::isGraph(func::FuncOp function) {
  return !function.isExternal() &&
         llvm::none_of(function.getArgumentTypes(), llvm::IsaPred<BufferType>);
}

static LogicalResult verifyValue(Value value,
                                 function_ref<std::string()> name) {
  auto emitError = [&] {
    return mlir::emitError(value.getLoc()) << name() << " ";
  };
  auto type = dyn_cast<TensorType>(value.getType());
  if (!type || !type.hasStaticShape())
    return emitError()
           << "is " << value.getType()
           << ", not a tensor of static shape; give the shapes of the "
              "inputs with --input-shape, and run --tbe-infer-shapes";
  if (failed(verifyTensorType(type, emitError)))
    return failure();
  if (byteWidth(dataTypeOf(value)) == 0)
    return emitError() << "has elements of " << type.getElementType()
                       << ", which no operator takes";
  if (storageBytes(value) > kMaxTensorBytes)
    return emitError() << "takes " << storageBytes(value)
                       << " bytes, but the limit for a tensor is "
                       << kMaxTensorBytes;
  return success();
}

LogicalResult tbe::verifyStaticGraph(func::FuncOp function) {
  if (!function.getBody().hasOneBlock())
    return emitError(function.getLoc(), "control flow is not supported");
  for (BlockArgument input : function.getArguments())
    if (failed(verifyValue(input, [&] {
          return "input '" + inputName(function, input.getArgNumber()) + "'";
        })))
      return failure();
  for (Operation &op : function.front()) {
    if (!isa<KernelOpInterface, ConstantOp, DeferredOp, FusedOp,
             func::ReturnOp>(op))
      return op.emitOpError("has no kernel")
             << (isa<BatchNormOp>(op) ? "; run --tbe-fold-batch-norm first"
                                      : "");
    for (Value result : op.getResults())
      if (failed(
              verifyValue(result, [] { return std::string("this result"); })))
        return failure();
    for (KernelOpInterface member : kernelsOf(&op))
      if (KernelAttr kernel = member.getKernelAttr();
          member != &op && (!kernel || kernel.getEngine() != Engine::AiCore ||
                            !hasStaticShapes(member)))
        return member->emitOpError("needs static shapes and an AI Core kernel "
                                   "to be compiled in a tbe.fused");
  }
  return success();
}

LogicalResult tbe::verifyPlannedGraph(func::FuncOp function) {
  if (failed(verifyStaticGraph(function)))
    return failure();
  for (KernelOpInterface op : function.getOps<KernelOpInterface>())
    if (!op.getKernelAttr())
      return op->emitOpError(
          "has no kernel yet; run --tbe-infer-formats first");
  return success();
}

std::string tbe::inputName(func::FuncOp function, unsigned index) {
  auto name =
      function.getArgAttrOfType<StringAttr>(index, TbeDialect::kNameAttr);
  return name ? name.str() : "arg" + std::to_string(index);
}

std::string tbe::outputName(func::FuncOp function, unsigned index) {
  auto name =
      function.getResultAttrOfType<StringAttr>(index, TbeDialect::kNameAttr);
  return name ? name.str() : "result" + std::to_string(index);
}
