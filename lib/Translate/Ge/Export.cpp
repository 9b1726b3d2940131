#include "Analysis/Stages.h"
#include "Backend/Ge/Operators.h"
#include "Checks.h"
#include "Node.h"
#include "Roles.h"
#include "SpelledOps.h"

#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/text_format.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/Support/JSON.h"

#include <deque>

using namespace mlir;
using namespace tbe;
using namespace tbe::ge;

static LogicalResult describe(Value value, Format plain,
                              TensorDescriptor &desc) {
  auto type = dyn_cast<TensorType>(value.getType());
  if (!type)
    return emitError(value.getLoc(), "a GE graph holds only tensors, not ")
           << value.getType();
  return writeDescriptor(type, plain, desc, value.getLoc());
}

/// The operand of a call as its value's type has it, unless the call lists the
/// dims in another order.
static LogicalResult describe(const CallTensor &tensor, TensorDescriptor &desc,
                              Location loc) {
  Format origin = tensor.desc.getOriginFormat();
  auto type = cast<RankedTensorType>(tensor.desc.getTensor());
  desc.set_name(tensor.desc.getName().str());
  Value value = tensor.value;
  if (value &&
      (!blockingOf(value) || type.getRank() != std::ssize(dimsOf(value)) ||
       origin == statedLayout(value.getType()).origin))
    return describe(value, origin, desc);
  return writeDescriptor(RankedTensorType::get(type.getShape(),
                                               type.getElementType(),
                                               tensor.desc.getLayout()),
                         origin, desc, loc);
}

namespace {
class GraphExporter {
public:
  explicit GraphExporter(GraphDef &graph) : graph(graph) {}

  LogicalResult exportFunction(func::FuncOp function);
  LogicalResult exportGroup(FusedOp group);

private:
  OpDef &addNode(StringRef type, StringRef name);
  OpDef &addNode(StringRef type, Operation *op);
  LogicalResult addInput(Value value, StringRef name);
  LogicalResult addOutputs(ValueRange values,
                           ArrayRef<std::string> outputNames);
  FailureOr<std::string> addConstant(ElementsAttr value, const Twine &name,
                                     Location loc);
  LogicalResult connect(OpDef &node, Value value);
  LogicalResult addOp(Operation *op);
  LogicalResult addRegion(Operation *holder);
  LogicalResult addSteps(Operation *op);
  FailureOr<OpDef *> addView(KernelOpInterface op);
  FailureOr<OpDef *> addGeneric(Operation *op);
  FailureOr<OpDef *> addCall(KernelOpInterface op);
  void addControlEdges();

  GraphDef &graph;
  llvm::StringMap<unsigned> names;
  /// As `node:output`.
  DenseMap<Value, std::string> edges;
  std::vector<std::pair<Operation *, OpDef *>> kernels;
  /// The steps of the ops that are spelled out.
  std::deque<Block> steps;
  /// Above every `tbe.scope`.
  int64_t nextScope = 1;
};
} // namespace

OpDef &GraphExporter::addNode(StringRef type, StringRef name) {
  std::string base = llvm::json::fixUTF8(name.empty() ? type : name),
              unique = base;
  while (!names.try_emplace(unique).second)
    unique = base + "_" + std::to_string(++names[base]);
  OpDef &node = *graph.add_op();
  node.set_name(unique);
  node.set_type(type.str());
  node.set_has_out_attr(true);
  return node;
}

OpDef &GraphExporter::addNode(StringRef type, Operation *op) {
  SmallVector<std::string> sources = sourceNames(op->getLoc());
  OpDef &node = addNode(type, sources.empty() ? "" : sources.front());
  for (const std::string &source : sources)
    (*node.mutable_attr())[kSourcesKey].mutable_list()->add_s(source);
  for (OpResult result : op->getResults())
    edges[result] =
        node.name() + ":" + std::to_string(result.getResultNumber());
  return node;
}

LogicalResult GraphExporter::addInput(Value value, StringRef name) {
  OpDef &node = addNode("Data", name);
  (*node.mutable_attr())["index"].set_i(graph.input_size());
  graph.add_input(edges[value] = node.name() + ":0");
  if (failed(describe(value, Format::ND, *node.add_output_desc())))
    return failure();
  *node.add_input_desc() = node.output_desc(0);
  return success();
}

LogicalResult GraphExporter::connect(OpDef &node, Value value) {
  node.add_input(edges.lookup(value));
  return describe(value, Format::ND, *node.add_input_desc());
}

LogicalResult GraphExporter::addOutputs(ValueRange values,
                                        ArrayRef<std::string> outputNames) {
  OpDef &node = addNode("NetOutput", "Node_Output");
  for (auto [value, name] : llvm::zip_equal(values, outputNames)) {
    if (failed(connect(node, value)))
      return failure();
    node.mutable_input_desc()->rbegin()->set_name(llvm::json::fixUTF8(name));
  }
  addControlEdges();
  return success();
}

FailureOr<std::string> GraphExporter::addConstant(ElementsAttr value,
                                                  const Twine &name,
                                                  Location loc) {
  OpDef &node = addNode("Const", name.str());
  if (failed(writeDescriptor(cast<TensorType>(value.getType()), Format::ND,
                             *node.add_output_desc(), loc)))
    return failure();
  TensorDef &tensor = *(*node.mutable_attr())["value"].mutable_t();
  *tensor.mutable_desc() = node.output_desc(0);
  AttrDef &key = (*node.mutable_attr())[kResourceKey];
  key.set_s("");
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(value)) {
    key.set_s(resource.getRawHandle().getKey().str());
    tensor.mutable_data()->assign(resource.getData().begin(),
                                  resource.getData().end());
  } else if (value.getNumElements() > INT32_MAX / 8) {
    return emitError(loc, "this constant is too large for a GE graph");
  } else {
    std::vector<std::byte> bytes = toBytes(cast<DenseElementsAttr>(value));
    tensor.set_data(bytes.data(), bytes.size());
  }
  return node.name() + ":0";
}

/// To GE, whatever keeps the bytes is a Reshape to the new storage shape.
FailureOr<OpDef *> GraphExporter::addView(KernelOpInterface op) {
  TensorDescriptor result;
  if (failed(describe(op->getResult(0), Format::ND, result)))
    return failure();
  Builder builder(op);
  Dims stored(result.shape().dim().begin(), result.shape().dim().end());
  FailureOr<std::string> shape =
      addConstant(builder.getI64TensorAttr(stored),
                  sourceName(op.getLoc()) + "_shape", op.getLoc());
  if (failed(shape))
    return failure();
  TensorDescriptor shapeDesc = graph.op().rbegin()->output_desc(0);
  OpDef &node = addNode("Reshape", op);
  if (failed(connect(node, op->getOperand(0))))
    return failure();
  node.add_input(*shape);
  *node.add_input_desc() = shapeDesc;
  *node.add_output_desc() = result;
  if (auto transpose = dyn_cast<TransposeOp>(*op))
    (*node.mutable_attr())[kPermutationKey].mutable_list()->mutable_i()->Add(
        transpose.getPermutation().begin(), transpose.getPermutation().end());
  return &node;
}

/// A tbe.generic or a func.call.
FailureOr<OpDef *> GraphExporter::addGeneric(Operation *op) {
  auto generic = dyn_cast<GenericOp>(op);
  StringRef type = generic ? generic.getOpType() : "PartitionedCall";
  bool merged = type.consume_front(kMergedPrefix);
  OpDef &node = addNode(type, op);
  Attributes &attributes = *node.mutable_attr();
  if (merged) {
    attributes[kMergedKey].set_b(true);
    attributes[kScopeKey].set_i(nextScope++);
  }
  if (!generic)
    node.add_subgraph_name(cast<func::CallOp>(op).getCallee().str());
  else if (generic.getPattern())
    attributes[kPatternKey].set_s(
        stringifyFusionPattern(generic.getFusionPattern()).str());
  for (NamedAttribute attribute :
       NamedAttrList(generic ? generic.getCallAttrsAttr() : nullptr)) {
    auto list = dyn_cast<ArrayAttr>(attribute.getValue());
    if (attribute.getName() == kSubgraphsAttr && list &&
        llvm::all_of(list, llvm::IsaPred<FlatSymbolRefAttr>))
      for (auto name : list.getAsRange<FlatSymbolRefAttr>())
        node.add_subgraph_name(name.getValue().str());
    else if (failed(writeAttribute(attribute.getValue(),
                                   attributes[attribute.getName().str()])))
      return op->emitOpError("has the attribute ")
             << attribute.getName() << ", of a kind that GE lacks";
  }
  for (Value operand : op->getOperands()) {
    while (llvm::is_contained(lookup(attributes, kAbsentAttr).list().i(),
                              node.input_size())) {
      node.add_input();
      node.add_input_desc();
    }
    if (failed(connect(node, operand)))
      return failure();
  }
  attributes.erase(kAbsentAttr);
  for (Value result : op->getResults())
    if (failed(describe(result, Format::ND, *node.add_output_desc())))
      return failure();
  return &node;
}

static void namePorts(Attributes &attributes, StringRef side,
                      const auto &descs) {
  for (auto [index, desc] : llvm::enumerate(descs)) {
    if (desc.name().empty())
      continue;
    attributes[("_" + side + "_name_key").str()].mutable_list()->add_s(
        desc.name());
    attributes[("_" + side + "_name_value").str()].mutable_list()->add_i(index);
  }
}

FailureOr<OpDef *> GraphExporter::addCall(KernelOpInterface op) {
  if (!llvm::all_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>) ||
      !llvm::all_of(op->getResultTypes(), llvm::IsaPred<RankedTensorType>))
    return op->emitOpError("needs known ranks; run --tbe-infer-shapes");
  StringRef type = chosenOperatorOf(op);
  if (isAlias(type))
    type = operatorOf(op);
  OperatorCall call = ge::callOf(op, type);
  // Its constant inputs become nodes, which go before it.
  OpDef ports;
  for (const CallParam &param : call.inputs) {
    if (param.tensors.empty()) {
      ports.add_input();
      ports.add_input_desc();
    }
    for (const CallTensor &tensor : param.tensors) {
      FailureOr<std::string> edge =
          tensor.value ? edges.lookup(tensor.value)
                       : addConstant(tensor.desc.getConstant().getValue(),
                                     sourceName(op.getLoc()) + "_" +
                                         tensor.desc.getName().str(),
                                     op.getLoc());
      if (failed(edge) ||
          failed(describe(tensor, *ports.add_input_desc(), op.getLoc())))
        return failure();
      ports.add_input(*edge);
    }
  }
  for (const CallParam &param : call.outputs)
    for (const CallTensor &tensor : param.tensors)
      if (failed(describe(tensor, *ports.add_output_desc(), op.getLoc())))
        return failure();

  OpDef &node = addNode(type, op);
  node.MergeFrom(ports);
  Attributes &attributes = *node.mutable_attr();
  namePorts(attributes, "input", node.input_desc());
  namePorts(attributes, "output", node.output_desc());
  for (auto [name, value] : call.attributes)
    if (failed(writeAttribute(value, attributes[name.str()])))
      return op->emitOpError("has the attribute ")
             << name << ", of a kind that GE lacks";
  if (auto cast = dyn_cast<CastOp>(*op); cast && cast.getSaturate())
    attributes[kSaturateKey].set_b(true);
  if (auto split = op.getAtomicSplit())
    attributes[kPartsKey].set_i(split->second);
  return &node;
}

/// The steps of a deferred constant stay nodes, which GE folds.
LogicalResult GraphExporter::addRegion(Operation *holder) {
  Block &body = holder->getRegion(0).front();
  int first = graph.op_size();
  for (Operation &op : body.without_terminator())
    if (failed(addOp(&op)))
      return failure();
  for (auto [result, value] :
       llvm::zip_equal(holder->getResults(), body.back().getOperands())) {
    std::string edge = edges.lookup(value);
    edges[result] = edge;
  }
  auto group = dyn_cast<FusedOp>(holder);
  int64_t scope = nextScope++;
  for (OpDef &node : llvm::drop_begin(*graph.mutable_op(), first)) {
    if (group && roleOf(node) == Role::Constant)
      continue;
    Attributes &attributes = *node.mutable_attr();
    attributes[kRegionKey].set_i(scope);
    if (!group)
      continue;
    attributes[kScopeKey].set_i(scope);
    if (std::optional<StringRef> rule = group.getRule())
      attributes[kRuleKey].set_s(rule->str());
    if (std::optional<L1Fusion> l1 = group.getL1())
      attributes[kL1Key].set_s(stringifyL1Fusion(*l1).str());
    if (IntegerAttr rows = group.getRowsAttr())
      attributes[kRowsKey].set_i(rows.getInt());
  }
  return success();
}

LogicalResult GraphExporter::addSteps(Operation *op) {
  Block &block = steps.emplace_back();
  Decomposition results = spellOut(op, block);
  if (failed(results))
    return failure();
  int first = graph.op_size();
  for (Operation &step : block)
    if (failed(addOp(&step)))
      return failure();
  SpelledEdges own;
  for (Value operand : op->getOperands())
    own.inputs.push_back(edges.lookup(operand));
  for (auto [result, value] : llvm::zip_equal(op->getResults(), *results))
    edges[result] = own.outputs.emplace_back(edges.lookup(value));
  // A step of another op needs no note of its own.
  if (!op->getParentOp())
    return success();
  for (OpDef &node : llvm::drop_begin(*graph.mutable_op(), first))
    (*node.mutable_attr())[kStepKey].set_b(true);
  writeNote(op, own, *graph.mutable_op()->rbegin());
  return success();
}

LogicalResult GraphExporter::addOp(Operation *op) {
  if (isSpelledOut(op))
    return addSteps(op);
  if (isa<FusedOp, DeferredOp>(op))
    return addRegion(op);
  if (auto constant = dyn_cast<ConstantOp>(op)) {
    FailureOr<std::string> edge = addConstant(
        constant.getValue(), sourceName(op->getLoc()), op->getLoc());
    edges[constant] = edge.value_or("");
    return edge;
  }
  if (isa<func::CallOp>(op))
    return addGeneric(op);
  auto kernel = dyn_cast<KernelOpInterface>(op);
  if (!kernel)
    return op->emitOpError("is no GE operator");
  FailureOr<OpDef *> node =
      isa<GenericOp>(op) ? addGeneric(op)
      : (kernel.isView() && !kernel.getViewStart()) || kernel.isOnlyView()
          ? addView(kernel)
          : addCall(kernel);
  if (failed(node))
    return failure();
  kernels.emplace_back(op, *node);
  Attributes &attributes = *(*node)->mutable_attr();
  if (KernelAttr chosen = kernel.getKernelAttr();
      chosen && !viewOffset(op->getResult(0)))
    attributes[kEngineKey].set_s(chosen.getEngine() == Engine::AiCore ? kAiCore
                                 : chosen.getEngine() == Engine::AiCpu
                                     ? kAiCpu
                                     : kNoKernel);
  if (auto scope = op->getAttrOfType<IntegerAttr>(TbeDialect::kScopeAttr))
    attributes[kScopeKey].set_i(scope.getValue().getSExtValue());
  if (auto label = op->getAttrOfType<StringAttr>(TbeDialect::kStreamAttr))
    attributes[kStreamKey].set_s(label.str());
  return success();
}

void GraphExporter::addControlEdges() {
  auto tokens = [](Operation *op, StringRef name) {
    auto list = op->getAttrOfType<ArrayAttr>(name);
    return list ? list.getValue() : ArrayRef<Attribute>();
  };
  DenseMap<Attribute, SmallVector<const OpDef *>> signallers;
  for (auto [op, node] : kernels)
    for (Attribute token : tokens(op, TbeDialect::kSignalsAttr))
      signallers[token].push_back(node);
  for (auto [op, node] : kernels)
    for (Attribute token : tokens(op, TbeDialect::kWaitsAttr))
      for (const OpDef *signaller : signallers[token])
        node->add_input(signaller->name() + ":-1");
}

LogicalResult GraphExporter::exportFunction(func::FuncOp function) {
  if (!isGraph(function) || !function.getBody().hasOneBlock())
    return emitError(function.getLoc(),
                     "only a graph of one block, not yet lowered to launches, "
                     "can become a GE graph");
  graph.set_name(llvm::json::fixUTF8(function.getName()));
  exportChecks(function, graph);
  function.walk([&](Operation *op) {
    if (auto scope = op->getAttrOfType<IntegerAttr>(TbeDialect::kScopeAttr))
      nextScope = std::max<int64_t>(
          nextScope,
          static_cast<int64_t>(scope.getValue().getLimitedValue(INT32_MAX)) +
              1);
  });
  for (BlockArgument argument : function.getArguments())
    if (failed(
            addInput(argument, inputName(function, argument.getArgNumber()))))
      return failure();
  for (Operation &op : function.front().without_terminator())
    if (failed(addOp(&op)))
      return failure();
  return addOutputs(
      function.front().back().getOperands(),
      llvm::map_to_vector(llvm::seq(function.getNumResults()),
                          [&](unsigned i) { return outputName(function, i); }));
}

LogicalResult GraphExporter::exportGroup(FusedOp group) {
  graph.set_name("group");
  for (OpOperand *operand : outsideOperands(group))
    if (!edges.contains(operand->get()) &&
        failed(
            addInput(operand->get(), "x" + std::to_string(graph.input_size()))))
      return failure();
  if (failed(addRegion(group)))
    return failure();
  return addOutputs(
      group.getResults(),
      llvm::map_to_vector(llvm::seq(group.getNumResults()),
                          [](unsigned i) { return "y" + std::to_string(i); }));
}

static LogicalResult addGraphs(ModuleOp module, std::optional<unsigned> group,
                               ModelDef &model) {
  if (group) {
    SmallVector<FusedOp> groups;
    module.walk([&](FusedOp op) { groups.push_back(op); });
    if (*group >= groups.size())
      return emitError(module.getLoc())
             << "there is no group " << *group << ": the module has "
             << groups.size() << ", counted from 0";
    return GraphExporter(*model.add_graph()).exportGroup(groups[*group]);
  }
  for (func::FuncOp function : module.getOps<func::FuncOp>()) {
    if (isProgram(function))
      return emitError(function.getLoc(),
                       "control flow at run time, and dims from data, cannot "
                       "be exported to GE");
    if (failed(GraphExporter(*model.add_graph()).exportFunction(function)))
      return failure();
  }
  if (model.graph().empty())
    return emitError(module.getLoc(), "the module has no function");
  return success();
}

FailureOr<std::string> tbe::exportGe(ModuleOp module,
                                     const GeExportOptions &options) {
  ModelDef model;
  if (failed(addGraphs(module, options.group, model)))
    return failure();
  model.set_name(model.graph(0).name());
  (*model.mutable_attr())[kOwnModelKey].set_b(true);
  if (auto target = module->getAttrOfType<TargetAttr>(TbeDialect::kTargetAttr))
    (*model.mutable_attr())["soc_version"].set_s(target.getSocVersion().str());
  if (model.ByteSizeLong() > INT32_MAX)
    return emitError(module.getLoc(), "protobuf cannot write more than 2 GiB");

  std::string contents;
  if (!options.binary) {
    google::protobuf::TextFormat::PrintToString(model, &contents);
    return contents;
  }
  google::protobuf::io::StringOutputStream stream(&contents);
  google::protobuf::io::CodedOutputStream coded(&stream);
  coded.SetSerializationDeterministic(true);
  model.SerializeToCodedStream(&coded);
  coded.Trim();
  return contents;
}
