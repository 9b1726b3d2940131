// tbe.launch "Type" (on <engine>)? (pattern <class>)? ins(...) outs(...)
//     dims(...)? attrs(...)? (members {...})? (slices {...})?

#include "LaunchOperands.h"

using namespace mlir;
using namespace tbe;

static ParseResult parseValue(OpAsmParser &parser,
                              OpAsmParser::UnresolvedOperand operand, Type type,
                              Value &value) {
  SmallVector<Value, 1> resolved;
  if (parser.resolveOperand(operand, type, resolved))
    return failure();
  value = resolved.front();
  return success();
}

static ParseResult parseOffset(OpAsmParser &parser, OpFoldResult &offset) {
  OpAsmParser::UnresolvedOperand operand;
  Value value;
  if (OptionalParseResult dynamic = parser.parseOptionalOperand(operand);
      dynamic.has_value()) {
    if (*dynamic ||
        parseValue(parser, operand, parser.getBuilder().getIndexType(), value))
      return failure();
    offset = value;
    return success();
  }
  int64_t number = 0;
  if (parser.parseInteger(number))
    return failure();
  offset = parser.getBuilder().getIndexAttr(number);
  return success();
}

/// (%buffer[offset] :)? descriptor
static ParseResult parseTensor(OpAsmParser &parser, LaunchTensor &tensor) {
  OpAsmParser::UnresolvedOperand buffer;
  SMLoc loc = parser.getCurrentLocation();
  OptionalParseResult hasBuffer = parser.parseOptionalOperand(buffer);
  if (hasBuffer.has_value() &&
      (*hasBuffer ||
       parseValue(parser, buffer, BufferType::get(parser.getContext()),
                  tensor.buffer) ||
       parser.parseLSquare() || parseOffset(parser, tensor.offset) ||
       parser.parseRSquare() || parser.parseColon()))
    return failure();
  if (parser.parseCustomAttributeWithFallback(tensor.desc))
    return failure();
  if (hasBuffer.has_value() == tensor.desc.hasValue())
    return parser.emitError(
        loc, "an operand has either a buffer or a constant value");
  return success();
}

static ParseResult parseParams(OpAsmParser &parser, StringRef keyword,
                               SmallVectorImpl<LaunchParam> &params) {
  auto parseParam = [&]() -> ParseResult {
    LaunchParam &param = params.emplace_back();
    auto parseOne = [&] {
      return parseTensor(parser, param.tensors.emplace_back());
    };
    if (succeeded(parser.parseOptionalKeyword("variadic"))) {
      param.kind = ParamKind::Variadic;
      return parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren,
                                            parseOne);
    }
    bool absent = succeeded(parser.parseOptionalKeyword("none"));
    if (absent || succeeded(parser.parseOptionalKeyword("optional")))
      param.kind = ParamKind::Optional;
    return absent ? ParseResult(success()) : parseOne();
  };
  return failure(
      parser.parseKeyword(keyword) ||
      parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren, parseParam));
}

ParseResult LaunchOp::parse(OpAsmParser &parser, OperationState &state) {
  std::string type;
  EngineAttr engine;
  FusionPatternAttr pattern;
  SmallVector<LaunchParam> inputs, outputs;
  SmallVector<OpAsmParser::UnresolvedOperand> dimNames;
  SmallVector<Value> dims;
  SmallVector<CallAttribute> attributes;
  auto has = [&](StringRef keyword) {
    return succeeded(parser.parseOptionalKeyword(keyword));
  };
  auto parseAttribute = [&]() -> ParseResult {
    std::string name;
    Attribute value;
    if (parser.parseKeywordOrString(&name) || parser.parseEqual() ||
        parser.parseAttribute(value))
      return failure();
    attributes.push_back({parser.getBuilder().getStringAttr(name), value});
    return success();
  };
  if (parser.parseString(&type) ||
      (has("on") && parser.parseCustomAttributeWithFallback(engine)) ||
      (has("pattern") && parser.parseCustomAttributeWithFallback(pattern)) ||
      parseParams(parser, "ins", inputs) ||
      parseParams(parser, "outs", outputs) ||
      (has("dims") &&
       parser.parseOperandList(dimNames, AsmParser::Delimiter::Paren)) ||
      parser.resolveOperands(dimNames, parser.getBuilder().getIndexType(),
                             dims) ||
      (has("attrs") && parser.parseCommaSeparatedList(
                           AsmParser::Delimiter::Paren, parseAttribute)))
    return failure();

  OpBuilder builder(parser.getContext());
  build(builder, state, type, inputs, outputs, attributes, dims);
  state.getOrAddProperties<Properties>().engine = engine;
  state.getOrAddProperties<Properties>().pattern = pattern;
  return failure((has("members") && parser.parseRegion(*state.regions[0])) ||
                 (has("slices") && parser.parseRegion(*state.regions[1])) ||
                 parser.parseOptionalAttrDict(state.attributes));
}

static void printOperand(OpAsmPrinter &printer, const LaunchOperand &operand) {
  if (operand.buffer) {
    printer << operand.buffer << "[";
    if (operand.dynamicOffset)
      printer << operand.dynamicOffset;
    else
      printer << operand.offset;
    printer << "] : ";
  }
  printer << operand.desc;
}

static void printParams(OpAsmPrinter &printer, StringRef keyword,
                        ArrayAttr params, const LaunchOperand *next) {
  printer << " " << keyword << "(";
  llvm::interleaveComma(
      params.getAsRange<ParamAttr>(), printer, [&](ParamAttr param) {
        bool isVariadic = param.getKind() == ParamKind::Variadic;
        if (param.getKind() == ParamKind::Optional)
          printer << (param.getTensors().empty() ? "none" : "optional ");
        printer << (isVariadic ? "variadic(" : "");
        llvm::interleaveComma(param.getTensors(), printer, [&](TensorDescAttr) {
          printOperand(printer, *next++);
        });
        printer << (isVariadic ? ")" : "");
      });
  printer << ")";
}

void LaunchOp::print(OpAsmPrinter &printer) {
  printer << " " << getOpTypeAttr();
  if (getEngine() != Engine::AiCore) {
    printer << " on ";
    printer.printStrippedAttrOrType(getEngineAttr());
  }
  if (getPattern()) {
    printer << " pattern ";
    printer.printStrippedAttrOrType(getPatternAttr());
  }
  LaunchOperands operands(*this);
  printParams(printer, "ins", getInputs(), operands.inputs.begin());
  printParams(printer, "outs", getOutputs(), operands.outputs.begin());
  if (!getDims().empty())
    printer << " dims(" << getDims() << ")";
  if (!getAttrValues().empty()) {
    printer << " attrs(";
    llvm::interleaveComma(
        getCallAttributes(), printer, [&](CallAttribute attribute) {
          printer.printKeywordOrString(attribute.name);
          printer << " = ";
          auto number = dyn_cast<IntegerAttr>(attribute.value);
          if (number && number.getType().isSignlessInteger(64))
            printer << number.getInt();
          else
            printer << attribute.value;
        });
    printer << ")";
  }
  if (isGroup()) {
    printer << " members ";
    printer.printRegion(getMembers());
  }
  if (!getSlices().empty()) {
    printer << " slices ";
    printer.printRegion(getSlices());
  }
  printer.printOptionalAttrDict(
      llvm::to_vector((*this)->getDiscardableAttrs()));
}
