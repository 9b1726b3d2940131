// Reads an ONNX file, and walks its graph.

#include "Node.h"
#include "tbe/Translate/Onnx.h"

#include "onnx/onnx_pb.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::onnx_import;

/// Before this, operators broadcast by attribute.
static constexpr int64_t kOldestOpset = 7;

static const Converter *findConverter(StringRef type) {
  static const Converters converters = [] {
    Converters all;
    for (auto *add : {addImageConverters, addMathConverters,
                      addResizeConverters, addShapeConverters})
      add(all);
    return all;
  }();
  auto found = converters.find(type);
  return found == converters.end() ? nullptr : &found->second;
}

static StringRef domainName(StringRef domain) {
  return domain.empty() ? "ai.onnx" : domain;
}

namespace {
class Importer {
public:
  Importer(onnx::ModelProto &model, Location fileLoc)
      : graph(*model.mutable_graph()), fileLoc(fileLoc),
        builder(fileLoc, fileLoc.getContext()) {
    for (const onnx::OperatorSetIdProto &opset : model.opset_import())
      opsets[domainName(opset.domain())] = opset.version();
    for (onnx::TensorProto &initializer : *graph.mutable_initializer())
      initializers[initializer.name()] = &initializer;
  }

  OwningOpRef<ModuleOp> run(const InputShapes &inputShapes);

private:
  Location locate(StringRef name) {
    return NameLoc::get(builder.getStringAttr(name), fileLoc);
  }
  InFlightDiagnostic fail(Location loc) {
    failed = true;
    return emitError(loc);
  }

  Type convertInputType(const onnx::ValueInfoProto &input);
  void addInputs(func::FuncOp function, const InputShapes &inputShapes);
  Value lookup(StringRef name, Location user);
  const Converter *converterFor(const onnx::NodeProto &proto);
  SmallVector<Value> convert(onnx::NodeProto &proto);
  void addNode(onnx::NodeProto &proto);
  void addOutputs(func::FuncOp function);

  onnx::GraphProto &graph;
  Location fileLoc;
  ImplicitLocOpBuilder builder;
  llvm::StringMap<int64_t> opsets;
  llvm::StringMap<onnx::TensorProto *> initializers;
  /// Null for what an error has left undefined.
  llvm::StringMap<Value> values;
  /// The optional outputs that a converter does not give, and its operator.
  llvm::StringMap<std::string> omitted;
  bool failed = false;
};
} // namespace

Type Importer::convertInputType(const onnx::ValueInfoProto &input) {
  const onnx::TypeProto_Tensor &tensor = input.type().tensor_type();
  Type element = convertElementType(builder.getContext(), tensor.elem_type());
  if (!element) {
    fail(fileLoc) << "input '" << input.name() << "' "
                  << (input.type().has_tensor_type()
                          ? "has the unsupported element type " +
                                elementTypeName(tensor.elem_type())
                          : "is not a tensor");
    return builder.getNoneType();
  }
  if (!tensor.has_shape())
    return UnrankedTensorType::get(element);
  Dims dims;
  for (const onnx::TensorShapeProto_Dimension &dim : tensor.shape().dim())
    dims.push_back(dim.has_dim_value() && dim.dim_value() >= 0
                       ? dim.dim_value()
                       : ShapedType::kDynamic);
  return RankedTensorType::get(dims, element);
}

void Importer::addInputs(func::FuncOp function,
                         const InputShapes &inputShapes) {
  SmallVector<std::string> names;
  SmallVector<Type> types;
  for (const onnx::ValueInfoProto &input : graph.input()) {
    if (initializers.contains(input.name()))
      continue;
    names.push_back(input.name());
    types.push_back(convertInputType(input));
    values[input.name()] = {};
  }
  failed = failed || llvm::failed(inputShapes.apply(names, types, fileLoc));
  if (failed)
    return;
  function.setType(builder.getFunctionType(types, {}));
  for (auto [index, name, type] : llvm::enumerate(names, types)) {
    Value argument = function.front().addArgument(type, locate(name));
    function.setArgAttr(index, TbeDialect::kNameAttr,
                        builder.getStringAttr(name));
    auto tensor = cast<TensorType>(type);
    auto refuse = [&] { return fail(fileLoc) << "input '" << name << "' "; };
    if (!tensor.hasStaticShape())
      refuse() << "has the shape "
               << (tensor.hasRank() ? stringifyShape(toShape(tensor.getShape()))
                                    : "*")
               << "; give all its dims with --input-shape=\"" << name
               << ":...\"";
    else if (succeeded(verifyTensorType(tensor, refuse)))
      values[name] = argument;
  }
}

Value Importer::lookup(StringRef name, Location user) {
  auto [entry, isNew] = values.try_emplace(name);
  if (!isNew)
    return entry->second;
  if (onnx::TensorProto *initializer = initializers.lookup(name)) {
    if (ElementsAttr value = convertTensor(*initializer, user))
      entry->second = ConstantOp::create(builder, locate(name), value);
    failed |= !entry->second;
  } else if (omitted.contains(name)) {
    fail(user) << "'" << name << "' is an optional output of " << omitted[name]
               << ", which is not supported";
  } else {
    fail(user)
        << "'" << name
        << "' is not an input, an initializer or the output of an earlier node";
  }
  return entry->second;
}

const Converter *Importer::converterFor(const onnx::NodeProto &proto) {
  StringRef domain = domainName(proto.domain());
  int64_t opset = opsets.lookup(domain);
  const Converter *converter =
      domain == "ai.onnx" ? findConverter(proto.op_type()) : nullptr;
  if (converter && opset >= kOldestOpset)
    return converter;
  fail(builder.getLoc()) << "unsupported operator " << proto.op_type()
                         << " (domain " << domain << ", opset " << opset << ")"
                         << (converter
                                 ? "; convert the model to opset 7 or later"
                                 : "");
  return nullptr;
}

/// Empty if this node, or one that it depends on, cannot be imported.
SmallVector<Value> Importer::convert(onnx::NodeProto &proto) {
  const Converter *converter = converterFor(proto);
  if (!converter)
    return {};
  SmallVector<Value> inputs;
  for (const std::string &name : proto.input()) {
    inputs.push_back(name.empty() ? Value() : lookup(name, builder.getLoc()));
    if (!name.empty() && !inputs.back())
      return {};
  }
  Node node(proto, opsets.lookup("ai.onnx"), inputs, builder);
  for (size_t index = 0; index < converter->requiredInputs; ++index)
    if (!node.input(index))
      node.refuse("input " + Twine(index) + " is missing");
  SmallVector<Value> results;
  if (!node.failed)
    results.push_back(converter->convert(node));
  node.checkAllAttributesRead();
  failed |= node.failed;
  results.append(node.moreResults);
  return node.failed ? SmallVector<Value>() : results;
}

void Importer::addNode(onnx::NodeProto &proto) {
  builder.setLoc(locate(!proto.name().empty() || proto.output().empty()
                            ? proto.name()
                            : proto.output(0)));
  SmallVector<Value> results = convert(proto);
  for (auto [index, name] : llvm::enumerate(proto.output())) {
    if (!results.empty() && index >= results.size())
      omitted[name] = proto.op_type();
    else if (!name.empty())
      values[name] = results.empty() ? Value() : results[index];
  }
}

void Importer::addOutputs(func::FuncOp function) {
  SmallVector<Value> results;
  for (const onnx::ValueInfoProto &output : graph.output())
    results.push_back(lookup(output.name(), fileLoc));
  if (results.empty())
    fail(fileLoc) << "the model has no outputs";
  if (failed)
    return;
  func::ReturnOp::create(builder, fileLoc, results);
  function.setType(builder.getFunctionType(function.getArgumentTypes(),
                                           ValueRange(results).getTypes()));
  for (auto [index, output] : llvm::enumerate(graph.output()))
    function.setResultAttr(index, TbeDialect::kNameAttr,
                           builder.getStringAttr(output.name()));
}

OwningOpRef<ModuleOp> Importer::run(const InputShapes &inputShapes) {
  OwningOpRef<ModuleOp> module = ModuleOp::create(fileLoc);
  builder.setInsertionPointToEnd(module->getBody());
  auto function =
      func::FuncOp::create(builder, "main", builder.getFunctionType({}, {}));
  builder.setInsertionPointToEnd(function.addEntryBlock());
  addInputs(function, inputShapes);
  for (onnx::NodeProto &proto : *graph.mutable_node())
    addNode(proto);
  addOutputs(function);
  if (failed)
    return nullptr;
  // Shapes and axes have become attributes.
  for (ConstantOp constant :
       llvm::make_early_inc_range(function.getOps<ConstantOp>()))
    if (constant.use_empty())
      constant.erase();
  return module;
}

OwningOpRef<ModuleOp> tbe::importOnnx(llvm::MemoryBufferRef file,
                                      MLIRContext &context,
                                      const InputShapes &inputShapes) {
  context.loadDialect<TbeDialect, func::FuncDialect>();
  Location loc =
      FileLineColLoc::get(&context, file.getBufferIdentifier(), 0, 0);
  StringRef bytes = file.getBuffer();
  onnx::ModelProto model;
  if (bytes.size() <= INT_MAX &&
      model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) &&
      model.has_graph() && !model.opset_import().empty())
    return Importer(model, loc).run(inputShapes);

  // Every writer puts the IR version, field 1, first.
  emitError(loc) << (bytes.empty()
                         ? "the file is empty, so it is not an ONNX model"
                     : bytes.size() > INT_MAX
                         ? "the file is larger than 2 GiB, protobuf's limit"
                     : bytes.front() == 0x08
                         ? "the ONNX model is truncated or damaged"
                         : "the file is not an ONNX model");
  return nullptr;
}
