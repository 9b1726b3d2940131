#include "tbe/Compiler/GraphBuilder.h"

#include "Dialect/IR/Expr.h"
#include "Transforms/Constants.h"
#include "tbe/Layout/Cast.h"

#include "mlir/IR/AsmState.h"

using namespace mlir;
using namespace tbe;

GraphBuilder::GraphBuilder(StringRef name) : context(Graph::createContext()) {
  OpBuilder builder(context.get());
  module = ModuleOp::create(builder.getUnknownLoc());
  builder.setInsertionPointToEnd(module->getBody());
  function = func::FuncOp::create(builder, builder.getUnknownLoc(), name,
                                  builder.getFunctionType({}, {}));
  function.addEntryBlock();
}

Value GraphBuilder::attempt(StringRef node,
                            function_ref<FailureOr<Value>(Location)> step) {
  if (!mistake.empty())
    return {};
  Location loc = UnknownLoc::get(context.get());
  if (!node.empty())
    loc = NameLoc::get(StringAttr::get(context.get(), node));
  Result<Value> result =
      collectMessages<Value>(*context, [&] { return step(loc); });
  if (!result)
    mistake = std::move(result.messages);
  return result.value_or(Value());
}

Type GraphBuilder::unranked(DataType dtype) const {
  return UnrankedTensorType::get(toElementType(context.get(), dtype));
}

static DictionaryAttr nameAttribute(Builder builder, StringRef name) {
  return builder.getDictionaryAttr(
      builder.getNamedAttr(TbeDialect::kNameAttr, builder.getStringAttr(name)));
}

static FailureOr<RankedTensorType> tensorOf(DataType dtype, ArrayRef<Size> dims,
                                            Location loc) {
  if (llvm::any_of(dims, [](const Size &dim) {
        return !dim.isKnown() || dim.bounds().min < 0;
      }))
    return emitError(loc) << "the shape " << spell(dims)
                          << " has a negative or unknown dim; give a "
                             "Size::symbol for one that varies";
  RankedTensorType type =
      getTensorType(dims, toElementType(loc.getContext(), dtype));
  if (failed(verifyTensorType(type, [&] { return emitError(loc); })))
    return failure();
  return type;
}

Value GraphBuilder::input(StringRef name, DataType dtype, ArrayRef<Size> dims) {
  return attempt(name, [&](Location loc) -> FailureOr<Value> {
    FailureOr<RankedTensorType> type = tensorOf(dtype, dims, loc);
    if (failed(type))
      return failure();
    inputNames.push_back(nameAttribute(attributes(), name));
    return function.front().addArgument(*type, loc);
  });
}

static bool belongsTo(Value value, func::FuncOp function) {
  return value && value.getParentBlock() == &function.front();
}

void GraphBuilder::output(StringRef name, Value value) {
  attempt(name, [&](Location loc) -> FailureOr<Value> {
    if (!belongsTo(value, function))
      return emitError(loc, "the output is no value of this graph");
    outputs.push_back(value);
    outputNames.push_back(nameAttribute(attributes(), name));
    return value;
  });
}

Value GraphBuilder::constant(DataType dtype, ShapeRef shape,
                             ArrayRef<std::byte> bytes) {
  return add("", [&](OpBuilder &builder, Location loc) -> Operation * {
    FailureOr<RankedTensorType> type =
        tensorOf(dtype, Sizes(shape.begin(), shape.end()), loc);
    if (failed(type))
      return nullptr;
    if (!isCastable(dtype) ||
        byteSize(shape, dtype).value_or(-1) != std::ssize(bytes)) {
      emitError(loc) << bytes.size() << " bytes cannot be a constant of type "
                     << *type;
      return nullptr;
    }
    if (numElements(shape) <= kSmallConstantElements)
      return ConstantOp::create(builder, loc, toElements(*type, bytes));
    return ConstantOp::create(
        builder, loc,
        DenseResourceElementsAttr::get(
            *type, "weights",
            HeapAsmResourceBlob::allocateAndCopyWithAlign(
                {reinterpret_cast<const char *>(bytes.data()), bytes.size()},
                alignof(std::max_align_t))));
  });
}

Value GraphBuilder::constant(ShapeRef shape, ArrayRef<float> values) {
  return constant(DataType::Float32, shape,
                  {reinterpret_cast<const std::byte *>(values.data()),
                   values.size() * sizeof(float)});
}

static LogicalResult checkOperands(ValueRange operands, func::FuncOp function,
                                   Location loc) {
  for (auto [index, operand] : llvm::enumerate(operands))
    if (!belongsTo(operand, function))
      return emitError(loc)
             << "operand " << index << " is no value of this graph";
  return success();
}

Value GraphBuilder::conv(StringRef node, Value input, Value filter, Value bias,
                         const ConvOptions &options) {
  return add(node, [&](OpBuilder &builder, Location loc) -> Operation * {
    // MLIR cannot even make an op with a null operand.
    if (failed(checkOperands({input, filter}, function, loc)))
      return nullptr;
    Type element = getElementTypeOrSelf(input);
    return ConvOp::create(
        builder, loc,
        UnrankedTensorType::get(element.isInteger() ? builder.getI32Type()
                                                    : element),
        input, filter, bias, options.strides, options.pads, options.dilations,
        options.groups, /*pad_value=*/0, KernelAttr());
  });
}

Value GraphBuilder::elementwise(StringRef node, ElementwiseKind kind,
                                ArrayRef<Value> inputs,
                                ArrayRef<float> params) {
  return add(node, [&](OpBuilder &builder, Location loc) -> Operation * {
    if (failed(checkOperands(inputs, function, loc)))
      return nullptr;
    Type last = inputs.empty() ? builder.getF32Type()
                               : getElementTypeOrSelf(inputs.back());
    return ElementwiseOp::create(
        builder, loc,
        UnrankedTensorType::get(ElementwiseOp::resultElement(kind, last)), kind,
        inputs, params.empty() ? nullptr : builder.getDenseF32ArrayAttr(params),
        KernelAttr());
  });
}

Value GraphBuilder::generic(StringRef node, StringRef type,
                            ArrayRef<Value> inputs, DataType dtype,
                            ArrayRef<Size> dims,
                            ArrayRef<NamedAttribute> attributes) {
  return add(node, [&](OpBuilder &builder, Location loc) -> Operation * {
    FailureOr<RankedTensorType> result = tensorOf(dtype, dims, loc);
    if (failed(result) || failed(checkOperands(inputs, function, loc)))
      return nullptr;
    return GenericOp::create(
        builder, loc, TypeRange{*result}, type, inputs,
        attributes.empty() ? nullptr : builder.getDictionaryAttr(attributes),
        FusionPatternAttr(), KernelAttr());
  });
}

Value GraphBuilder::add(
    StringRef node, function_ref<Operation *(OpBuilder &, Location)> create) {
  return attempt(node, [&](Location loc) -> FailureOr<Value> {
    auto builder = OpBuilder::atBlockEnd(&function.front());
    Operation *op = create(builder, loc);
    if (!op)
      return failure();
    if (failed(checkOperands(op->getOperands(), function, loc))) {
      // It must not stay a user of another graph's value.
      op->erase();
      return failure();
    }
    if (failed(completeOp(op)))
      return failure();
    return op->getNumResults() == 0 ? Value() : op->getResult(0);
  });
}

Result<Graph> GraphBuilder::finish() && {
  if (!mistake.empty())
    return {std::nullopt, std::move(mistake)};
  auto builder = OpBuilder::atBlockEnd(&function.front());
  func::ReturnOp::create(builder, function.getLoc(), outputs);
  function.setType(builder.getFunctionType(function.front().getArgumentTypes(),
                                           ValueRange(outputs).getTypes()));
  function.setAllArgAttrs(inputNames);
  function.setAllResultAttrs(outputNames);
  return Graph::create(std::move(context), *builder.getContext(),
                       [&] { return std::move(module); });
}
