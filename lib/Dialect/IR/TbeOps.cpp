// The generated operations, and shorthands that build them.

#include "tbe/Dialect/IR/TbeOps.h"

using namespace mlir;
using namespace tbe;

static ParseResult
parseSameOrFunctionType(OpAsmParser &parser,
                        ArrayRef<OpAsmParser::UnresolvedOperand> operands,
                        SmallVectorImpl<Type> &inputs, Type &result) {
  SMLoc loc = parser.getCurrentLocation();
  if (parser.parseType(result))
    return failure();
  auto function = dyn_cast<FunctionType>(result);
  if (!function) {
    inputs.assign(operands.size(), result);
    return success();
  }
  if (function.getNumResults() != 1)
    return parser.emitError(loc, "expected one result");
  llvm::append_range(inputs, function.getInputs());
  result = function.getResult(0);
  return success();
}

static void printSameOrFunctionType(OpAsmPrinter &printer, Operation *op,
                                    ValueRange, TypeRange inputs, Type result) {
  if (llvm::all_of(inputs, [&](Type type) { return type == result; }))
    printer << result;
  else
    printer.printFunctionalType(op);
}

/// In an `oilist`, ODS would parse `[1, 2]` as an ArrayAttr.
static ParseResult parseInts(OpAsmParser &parser, DenseI64ArrayAttr &values) {
  return parser.parseCustomAttributeWithFallback(values);
}

static void printInts(OpAsmPrinter &printer, Operation *,
                      DenseI64ArrayAttr values) {
  printer.printStrippedAttrOrType(values);
}

static ParseResult parseSizes(OpAsmParser &parser, SizesAttr &sizes) {
  return SizesAttr::parseBare(parser, sizes);
}

static void printSizes(OpAsmPrinter &printer, Operation *, SizesAttr sizes) {
  sizes.printBare(printer);
}

#define GET_OP_CLASSES
#include "tbe/Dialect/IR/TbeOps.cpp.inc"

Value tbe::createReshape(OpBuilder &builder, Location loc, Value value,
                         ArrayRef<Size> sizes) {
  RankedTensorType type = getTensorType(sizes, getElementTypeOrSelf(value));
  if (type == value.getType())
    return value;
  return ReshapeOp::create(builder, loc, type, value, KernelAttr());
}

Value tbe::createElementwise(OpBuilder &builder, Location loc,
                             ElementwiseKind kind, ValueRange operands,
                             ArrayRef<float> params) {
  auto op = ElementwiseOp::create(
      builder, loc,
      UnrankedTensorType::get(ElementwiseOp::resultElement(
          kind, getElementTypeOrSelf(operands.back()))),
      kind, operands,
      params.empty() ? nullptr : builder.getDenseF32ArrayAttr(params), nullptr);
  // The verifier rejects what this fails on.
  std::ignore = refineResultTypes(op);
  return op;
}

Value tbe::createCast(OpBuilder &builder, Location loc, Value value,
                      Type type) {
  if (getElementTypeOrSelf(value) == type)
    return value;
  return CastOp::create(builder, loc,
                        cast<TensorType>(value.getType()).clone(type), value,
                        KernelAttr());
}

Value tbe::createScalar(OpBuilder &builder, Location loc, Type type,
                        double value) {
  return ConstantOp::create(builder, loc,
                            getSplat(RankedTensorType::get({}, type), value));
}

std::optional<double> tbe::getSplatFloat(Value value) {
  auto constant = value.getDefiningOp<ConstantOp>();
  auto elements = dyn_cast_or_null<DenseFPElementsAttr>(
      constant ? constant.getValue() : nullptr);
  if (!elements || !elements.isSplat())
    return std::nullopt;
  return elements.getSplatValue<FloatAttr>().getValueAsDouble();
}

std::optional<Precision> tbe::precisionOf(Operation *op) {
  auto given = dyn_cast_or_null<PrecisionAttr>(
      op->getDiscardableAttr(TbeDialect::kPrecisionAttr));
  return given ? std::optional(given.getValue()) : std::nullopt;
}

void tbe::setPrecision(Operation *op, Precision precision) {
  op->setDiscardableAttr(TbeDialect::kPrecisionAttr,
                         PrecisionAttr::get(op->getContext(), precision));
}
