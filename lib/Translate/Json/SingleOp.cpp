// The JSON of `atc --singleop`.

#include "Attributes.h"
#include "LaunchAssembler.h"
#include "tbe/Translate/OpJson.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::op_json;

/// Its attribute types, and the op compiler's names for them.
static constexpr std::pair<StringRef, StringRef> kAttributeTypes[] = {
    {"bool", "bool"},
    {"list_bool", "list_bool"},
    {"int", "int64"},
    {"list_int", "list_int64"},
    {"float", "float32"},
    {"list_float", "list_float32"},
    {"string", "str"},
    {"list_string", "list_str"},
    {"list_list_int", "list_list_int64"}};

static constexpr RuleKeys kRuleKeys[] = {
    {"L1 L2 L3 L14", R"("format" and "origin_format")"},
    {"L6 L12", R"("origin_shape" and "attr")"},
    {"L7 L9 L11 L13 L16 D2", R"("origin_shape" and the formats)"},
    {"L15 D4", R"("shape_range")"},
    {"D1", R"("type")"},
    {"D3", R"("shape")"},
    {"D7", R"("const_value")"},
    {"D15", R"("is_const")"}};

static Attribute readAttribute(Fields &fields) {
  fields.require({"name", "type", "value"});
  std::string type = fields.string("type").value_or("").trim().lower();
  if (fields.failed)
    return {};
  MLIRContext *context = fields.loc.getContext();
  const json::Value &value = *fields.find("value");
  if (type == "data_type") {
    std::optional<int64_t> number = value.getAsInteger();
    std::optional<DataType> dtype =
        number ? dataTypeFromNumber(*number) : fields.dataType("value");
    if (dtype)
      return TypeAttr::get(toElementType(context, *dtype));
    fields.expect("value", "the name or number of a data type");
    return {};
  }
  for (auto [name, typeName] : kAttributeTypes) {
    if (name != type)
      continue;
    Attribute decoded = decode(context, typeName, value);
    if (!decoded)
      fields.expect("value", "a " + name);
    return decoded;
  }
  fields.expect("type",
                "data_type, " +
                    llvm::join(llvm::make_first_range(kAttributeTypes), ", "));
  return {};
}

static FailureOr<TensorDescAttr> readTensor(Fields &fields, bool isOutput,
                                            const OperatorFacts &facts) {
  fields.require({"format", "shape", "type"});
  DataType dtype = fields.dataType("type").value_or(DataType::Undefined);
  Format format = fields.format("format").value_or(Format::ND);
  Shape storage = fields.shape("shape").value_or(Shape());
  Layout layout{fields.format("origin_format").value_or(format), format};
  Shape origin = fields.shape("origin_shape").value_or(storage);
  TensorDescBuilder builder(fields.loc.getContext());
  builder.dataType(dtype).name(fields.string("name").value_or(""));
  setLayout(builder, layout, origin, storage, facts);

  std::optional<ShapeRange> given = fields.range("shape_range");
  if (int64_t unknown = llvm::count(storage, kUnknownDim);
      given && std::ssize(*given) != unknown)
    fields.expect("shape_range",
                  Twine(unknown) + " pair(s), one for each -1 in \"shape\"");
  if (std::optional<ShapeRange> range = completeRange(given, storage))
    (keepsOrder(layout) ? builder.originRange(*range)
                        : builder.storageRange(*range));
  if (fields.flag("is_const").value_or(false))
    builder.constant(
        ConstAttr::get(fields.loc.getContext(),
                       decodeElements(fields, "const_value", dtype), nullptr));
  if (fields.failed)
    return failure();
  return buildChecked(builder, fields, "shape", isOutput);
}

static LogicalResult readParams(Fields &op, bool isOutput,
                                const OperatorFacts &facts,
                                LaunchAssembler &assembler,
                                SmallVector<LaunchParam> &params) {
  bool valid = true;
  StringRef variadic;
  for (auto [index, value] :
       llvm::enumerate(op.list(isOutput ? "output_desc" : "input_desc"))) {
    Fields fields =
        op.nested(value, (isOutput ? "output " : "input ") + Twine(index));
    StringRef previous =
        std::exchange(variadic, fields.string("dynamic_input").value_or(""));
    if (!isOutput && fields.format("format") == Format::RESERVED &&
        fields.dataType("type") == DataType::Undefined) {
      if (!std::exchange(variadic, "").empty())
        fields.expect("dynamic_input",
                      "none, since only an optional input may be absent (D16)");
      valid &= !fields.failed;
      params.push_back({ParamKind::Optional});
      continue;
    }
    FailureOr<TensorDescAttr> desc = readTensor(fields, isOutput, facts);
    if (variadic.empty() || variadic != previous)
      params.push_back(
          {variadic.empty() ? ParamKind::Required : ParamKind::Variadic});
    if (succeeded(desc))
      params.back().tensors.push_back(assembler.newTensor(*desc));
    valid &= succeeded(desc);
  }
  return success(valid);
}

static LogicalResult readOperator(Fields &op, ModuleOp module) {
  // Such an entry only sets an option of ATC.
  if (op.integer("compile_flag") == 1)
    return success();
  op.require({"op", "input_desc", "output_desc"});
  StringRef type = op.string("op").value_or("").trim();
  bool valid = true;
  SmallVector<CallAttribute> attributes;
  for (auto [index, value] : llvm::enumerate(op.list("attr"))) {
    Fields fields = op.nested(value, "attribute " + Twine(index));
    StringRef name = fields.string("name").value_or("");
    if (Attribute decoded = readAttribute(fields))
      attributes.push_back(
          {StringAttr::get(module.getContext(), name), decoded});
    valid &= !fields.failed;
  }
  StringRef name = op.string("name").value_or("");
  LaunchAssembler assembler(module, !name.empty()   ? name
                                    : !type.empty() ? type
                                                    : "op");
  OperatorFacts facts{type, findRnnSizes(attributes), findChip(module)};
  SmallVector<LaunchParam> inputs, outputs;
  valid &=
      succeeded(readParams(op, /*isOutput=*/false, facts, assembler, inputs));
  valid &=
      succeeded(readParams(op, /*isOutput=*/true, facts, assembler, outputs));
  if (!valid || op.failed)
    return failure();
  if (!name.empty())
    assembler.builder.setLoc(
        NameLoc::get(assembler.builder.getStringAttr(name), op.loc));
  assembler.createLaunch(type, inputs, outputs, attributes);
  return success();
}

OwningOpRef<ModuleOp> tbe::importSingleOpJson(llvm::MemoryBufferRef file,
                                              MLIRContext &context,
                                              const std::optional<Chip> &chip) {
  return importEntries(file, context, chip, kRuleKeys, readOperator);
}

static FailureOr<json::Object> writeTensor(TensorDescAttr desc, Location loc) {
  if (desc.getLayout().getValue().groups != 1)
    return emitError(loc, "single-operator JSON has no key for the groups of ")
           << desc;
  SpelledShapes shapes(desc);
  if (shapes.origin.empty())
    shapes.storage = desc.getStorageShape().value_or(Shape());
  json::Object fields{
      {"type", StringRef(stringifyDataType(desc.getDataType()))},
      {"format", StringRef(stringifyFormat(desc.getStorageFormat()))},
      {"shape", toJson(shapes.storage)},
      {"origin_format", StringRef(stringifyFormat(desc.getOriginFormat()))},
      {"origin_shape", toJson(shapes.origin)}};
  if (desc.getName())
    fields["name"] = text(desc.getName());
  ShapeRange unknown;
  bool bounded = shapes.storageRange && !shapes.storageRange->empty();
  for (auto [i, dim] : llvm::enumerate(shapes.storage))
    if (dim == kUnknownDim)
      unknown.push_back(bounded ? (*shapes.storageRange)[i] : Interval{});
  if (!unknown.empty())
    fields["shape_range"] = toJson(unknown);
  if (desc.hasValue()) {
    Encoded encoded = encodeElements(desc.getConstant().getValue());
    if (encoded.nulls)
      return emitError(
                 loc,
                 "single-operator JSON cannot hold the NaN or infinity in ")
             << desc;
    fields["is_const"] = true;
    fields["const_value"] = std::move(encoded.value);
  }
  return fields;
}

static FailureOr<json::Array> writeParams(ArrayRef<LaunchParam> params,
                                          bool isOutput, Location loc) {
  json::Array descs;
  for (auto [position, param] : llvm::enumerate(params)) {
    if (param.tensors.empty() && isOutput)
      return emitError(loc, "single-operator JSON cannot leave out an output");
    if (param.tensors.empty())
      descs.push_back(json::Object{{"format", "RESERVED"},
                                   {"type", "UNDEFINED"},
                                   {"shape", json::Array()}});
    for (const LaunchTensor &tensor : param.tensors) {
      FailureOr<json::Object> fields = writeTensor(tensor.desc, loc);
      if (failed(fields))
        return failure();
      // The members of a variadic input x are called x0, x1 and so on.
      if (StringAttr first = param.tensors.front().desc.getName();
          param.kind == ParamKind::Variadic && !isOutput)
        (*fields)["dynamic_input"] =
            text(first ? first.getValue().rtrim("0123456789").str()
                       : "x" + std::string(position, '_'));
      descs.push_back(std::move(*fields));
    }
  }
  return descs;
}

static FailureOr<json::Value> writeAttribute(CallAttribute attribute,
                                             Location loc) {
  StringRef type = isa<TypeAttr>(attribute.value) ? "data_type" : "";
  // This format has one integer and one float type.
  std::string own = attributeTypeName(attribute.value);
  StringRef element = own;
  while (element.consume_front("list_"))
    ;
  std::string widened = own.substr(0, own.size() - element.size()) +
                        (element.contains("int") ? "int64"
                         : element == "double"   ? "float32"
                                                 : element.str());
  for (auto [name, typeName] : kAttributeTypes)
    if (type.empty() && typeName == widened)
      type = name;
  Encoded encoded = encode(attribute.value);
  if (type.empty() || encoded.nulls || attribute.name.empty() ||
      isa<UnitAttr>(attribute.value))
    return emitError(loc, "single-operator JSON cannot hold the attribute ")
           << attribute.name << " = " << attribute.value;
  return json::Value(json::Object{{"name", text(attribute.name)},
                                  {"type", type},
                                  {"value", std::move(encoded.value)}});
}

FailureOr<std::string> tbe::exportSingleOpJson(LaunchOp launch) {
  if (launch.getBackendName() != kGeBackend)
    return launch.emitOpError("is no GE operator; plan with backend=ge");
  Location loc = launch.getLoc();
  if (launch.isGroup())
    return emitError(
        loc,
        "single-operator JSON cannot hold a fused group; export its members");
  FailureOr<json::Array> inputs =
      writeParams(launch.getInputParams(), /*isOutput=*/false, loc);
  FailureOr<json::Array> outputs =
      writeParams(launch.getOutputParams(), /*isOutput=*/true, loc);
  if (failed(inputs) || failed(outputs))
    return failure();
  json::Array attributes;
  for (CallAttribute attribute : launch.getCallAttributes()) {
    FailureOr<json::Value> entry = writeAttribute(attribute, loc);
    if (failed(entry))
      return failure();
    attributes.push_back(std::move(*entry));
  }
  return toText(json::Object{{"op", text(launch.getOpType())},
                             {"input_desc", std::move(*inputs)},
                             {"output_desc", std::move(*outputs)},
                             {"attr", std::move(attributes)}},
                /*indent=*/2);
}
