#include "Checks.h"
#include "Container.h"
#include "Node.h"
#include "Roles.h"
#include "SpelledOps.h"

#include "mlir/IR/Verifier.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::ge;

/// Moves `ops` into the region of an op that `create` makes from the types
/// of the values that are read outside, or nowhere.
static void enclose(ArrayRef<Operation *> ops,
                    function_ref<Operation *(OpBuilder &, TypeRange)> create) {
  llvm::SmallPtrSet<Operation *, 8> inside(ops.begin(), ops.end());
  auto isOutside = [&](OpOperand &use) {
    return !inside.contains(use.getOwner());
  };
  SmallVector<Value> yielded;
  for (Operation *op : ops)
    for (Value result : op->getResults())
      if (result.use_empty() || llvm::any_of(result.getUses(), isOutside))
        yielded.push_back(result);
  OpBuilder builder(ops.back());
  Operation *holder = create(builder, ValueRange(yielded).getTypes());
  for (auto [value, result] : llvm::zip(yielded, holder->getResults()))
    value.replaceUsesWithIf(result, isOutside);
  Block *body = builder.createBlock(&holder->getRegion(0));
  for (Operation *op : ops)
    op->moveBefore(body, body->end());
  YieldOp::create(builder, holder->getLoc(), yielded);
}

namespace {
class GraphImporter {
public:
  GraphImporter(const Container &container, const GraphDef &graph,
                const Topology &topology, bool planned, ModuleOp module)
      : container(container), graph(graph), topology(topology),
        file(module.getLoc()), builder(module.getBodyRegion()), views(builder),
        isOurs(lookup(container.model.attr(), kOwnModelKey).b()),
        nodes(graph.op_size()) {
    views.planned = planned;
  }

  /// Puts the function first in the module, where its callees must be.
  FailureOr<func::FuncOp> run();

private:
  struct Imported {
    SmallVector<Value, 1> outputs;
    /// The first descriptor that a consumer has for each output.
    llvm::SmallDenseMap<int, const TensorDescriptor *, 1> described;
    /// The kernels that a control edge from it waits for.
    llvm::SetVector<std::pair<Operation *, int>> signallers;
  };

  Location locationOf(const OpDef &def);
  FailureOr<TensorType> outputType(int index, int output);
  LogicalResult addArguments();
  LogicalResult importNode(int index);
  LogicalResult readInputs(int index, Node &node);
  Value tryOperator(Node &node);
  ValueRange buildGeneric(Node &node);
  void annotate(Node &node);
  void addControlEdges(int index, Operation *op);
  void addResult(Value value, StringRef name);
  LogicalResult restoreSpelledOps();
  void finishBody();

  const Container &container;
  const GraphDef &graph;
  const Topology &topology;
  Location file;
  OpBuilder builder;
  ViewBuilder views;
  bool isOurs;
  func::FuncOp function;
  std::vector<Imported> nodes;
  SmallVector<Value> results;
  SmallVector<DictionaryAttr> resultNames;
  /// The node of each op that was in a region when we exported it.
  DenseMap<Operation *, const OpDef *> enclosed;
  /// The ops that are steps of one that we spelled out.
  DenseSet<Operation *> steps;
};
} // namespace

Location GraphImporter::locationOf(const OpDef &def) {
  const auto &sources = lookup(def.attr(), kSourcesKey).list().s();
  if (!isOurs || sources.empty())
    return locate(def, file);
  return builder.getFusedLoc(
      llvm::map_to_vector(sources, [&](StringRef name) -> Location {
        return NameLoc::get(builder.getStringAttr(name), file);
      }));
}

FailureOr<TensorType> GraphImporter::outputType(int index, int output) {
  const OpDef &def = graph.op(index);
  const TensorDescriptor *desc = nodes[index].described.lookup(output);
  if (!desc || !isUnset(def.output_desc(output)))
    desc = &def.output_desc(output);
  return readDescriptor(*desc, locate(def, file), "output " + Twine(output));
}

LogicalResult GraphImporter::addArguments() {
  auto inputs = llvm::filter_to_vector(llvm::seq(graph.op_size()), [&](int i) {
    return roleOf(graph.op(i)) == Role::Input;
  });
  std::ranges::sort(inputs, {}, [&](int i) {
    const AttrDef &parent = lookup(graph.op(i).attr(), "_parent_node_index");
    const AttrDef &index =
        parent.has_i() ? parent : lookup(graph.op(i).attr(), "index");
    return std::pair(index.has_i() ? index.i() : INT64_MAX, i);
  });
  for (int index : inputs) {
    const OpDef &def = graph.op(index);
    for (int output : llvm::seq(def.output_desc_size())) {
      FailureOr<TensorType> type = outputType(index, output);
      if (failed(type))
        return failure();
      nodes[index].outputs.push_back(function.front().addArgument(
          withoutDefaultNames(*type), locate(def, file)));
    }
  }
  function.setType(
      builder.getFunctionType(function.front().getArgumentTypes(), {}));
  SmallVector<DictionaryAttr> names;
  for (BlockArgument argument : function.getArguments())
    names.push_back(builder.getDictionaryAttr(
        {{TbeDialect::kNameAttr, cast<NameLoc>(argument.getLoc()).getName()}}));
  function.setAllArgAttrs(names);
  return success();
}

LogicalResult GraphImporter::readInputs(int index, Node &node) {
  for (auto [position, port] : llvm::enumerate(topology.edges[index].data)) {
    auto k = static_cast<int>(position);
    FailureOr<Value> value =
        port ? nodes[port->node].outputs[port->output] : Value();
    if (port && !*value)
      return emitError(node.loc)
             << "input " << k << " comes from a port that nothing writes";
    FailureOr<TensorType> type =
        port ? cast<TensorType>(value->getType()) : TensorType();
    if (port && k < node.def.input_desc_size() &&
        !isUnset(node.def.input_desc(k))) {
      std::string name = "input " + std::to_string(k);
      type = readDescriptor(node.def.input_desc(k), node.loc, name);
      if (failed(type))
        return failure();
      value = views.adapt(*value, *type, node.loc, name);
      if (failed(value))
        return failure();
    }
    node.inputs.push_back(*value);
    node.inputTypes.push_back(*type);
  }
  return success();
}

/// Leaves nothing behind if the dialect's op does not verify.
Value GraphImporter::tryOperator(Node &node) {
  Block &body = function.front();
  Operation *last = body.empty() ? nullptr : &body.back();
  std::string objection;
  Value value;
  {
    ScopedDiagnosticHandler capture(
        builder.getContext(),
        [&](Diagnostic &error) { objection = error.str(); });
    value = buildOperator(node);
    for (Operation &op : llvm::make_range(
             last ? std::next(last->getIterator()) : body.begin(), body.end()))
      if (value && failed(verify(&op)))
        value = {};
  }
  if (value)
    return value;
  while (!body.empty() && &body.back() != last) {
    views.forget(&body.back());
    body.back().erase();
  }
  if (!objection.empty())
    emitWarning(node.loc) << "kept as a tbe.generic, since " << objection;
  return {};
}

ValueRange GraphImporter::buildGeneric(Node &node) {
  SmallVector<Value> operands;
  SmallVector<int64_t> absent;
  for (auto [index, value, type] :
       llvm::enumerate(node.inputs, node.inputTypes))
    if (!value)
      absent.push_back(static_cast<int64_t>(index));
    else if (type.hasStaticShape() && isa<RankedTensorType>(value.getType()) &&
             withoutDefaultNames(cast<TensorType>(value.getType())) !=
                 withoutDefaultNames(type))
      operands.push_back(
          views.reshape(value, withoutDefaultNames(type), node.loc));
    else
      operands.push_back(value);
  auto types =
      llvm::map_to_vector(node.outputTypes, [](TensorType type) -> Type {
        return withoutDefaultNames(type);
      });

  SmallVector<Attribute> subgraphs;
  for (const std::string &name : node.def.subgraph_name())
    if (!name.empty())
      subgraphs.push_back(SymbolRefAttr::get(builder.getContext(), name));
  if (node.def.type() == "PartitionedCall" && subgraphs.size() == 1) {
    auto callee = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
        function->getParentOp(), cast<SymbolRefAttr>(subgraphs[0]));
    if (llvm::equal(callee.getArgumentTypes(),
                    ValueRange(operands).getTypes()) &&
        llvm::equal(callee.getResultTypes(), types))
      return func::CallOp::create(builder, node.loc, callee, operands)
          .getResults();
  }

  NamedAttrList attributes;
  for (const auto &[key, attribute] : node.def.attr())
    if (Attribute value = readAttribute(attribute, builder);
        value && !isBookkeeping(node.def, key))
      attributes.append(key, value);
  if (!absent.empty())
    attributes.set(kAbsentAttr, builder.getI64ArrayAttr(absent));
  if (!subgraphs.empty())
    attributes.set(kSubgraphsAttr, builder.getArrayAttr(subgraphs));
  auto op = GenericOp::create(
      builder, node.loc, types,
      builder.getStringAttr((isMerged(node.def) ? kMergedPrefix : "") +
                            node.def.type()),
      operands,
      attributes.empty() ? nullptr
                         : attributes.getDictionary(builder.getContext()),
      nullptr, nullptr);
  for (const std::string &key : {node.def.name() + kPatternKey, {kPatternKey}})
    if (auto pattern = symbolizeFusionPattern(node.attr(key).s());
        pattern && pattern != FusionPattern::Opaque && !isMerged(node.def))
      op.setPattern(pattern);
  node.op = op;
  return op.getResults();
}

void GraphImporter::annotate(Node &node) {
  auto kernel = cast<KernelOpInterface>(node.op);
  std::optional<Engine> engine = engineOf(node.def);
  auto generic = dyn_cast<GenericOp>(node.op);
  if (engine == Engine::View || roleOf(node.def) == Role::View) {
    if ((engine || views.planned) && hasStaticShapes(kernel) &&
        kernel.keepsBytes())
      kernel.setKernelAttr(
          builder.getAttr<KernelAttr>(Engine::View, StringAttr()));
  } else if (engine &&
             llvm::all_of(llvm::concat<Value>(node.op->getOperands(),
                                              node.op->getResults()),
                          [](Value value) {
                            return isa<RankedTensorType>(value.getType());
                          })) {
    kernel.setKernelAttr(builder.getAttr<KernelAttr>(
        *engine, generic ? generic.getOpTypeAttr()
                         : builder.getStringAttr(node.def.type())));
  }
  if (std::optional<int64_t> scope = scopeOf(node.def);
      scope && !node.attr(kRegionKey).has_i())
    kernel->setAttr(TbeDialect::kScopeAttr, builder.getI64IntegerAttr(*scope));
  if (StringRef label = node.attr(kStreamKey).s(); !label.empty())
    kernel->setAttr(TbeDialect::kStreamAttr, builder.getStringAttr(label));
}

/// A node that is no kernel passes its control edges on to its successors.
void GraphImporter::addControlEdges(int index, Operation *op) {
  auto &signallers = nodes[index].signallers;
  for (int before : topology.edges[index].control)
    signallers.insert_range(nodes[before].signallers);
  if (!op)
    return;
  SmallVector<Attribute> waits;
  for (auto [signaller, source] : signallers) {
    if (llvm::any_of(topology.edges[index].data, [&](const auto &port) {
          return port && port->node == source;
        }))
      continue;
    waits.push_back(builder.getStringAttr(graph.op(source).name()));
    signaller->setAttr(TbeDialect::kSignalsAttr,
                       builder.getArrayAttr(waits.back()));
  }
  if (!waits.empty())
    op->setAttr(TbeDialect::kWaitsAttr, builder.getArrayAttr(waits));
  signallers.clear();
  signallers.insert({op, index});
}

void GraphImporter::addResult(Value value, StringRef name) {
  results.push_back(value);
  resultNames.push_back(builder.getDictionaryAttr(
      {{TbeDialect::kNameAttr, builder.getStringAttr(name)}}));
}

LogicalResult GraphImporter::importNode(int index) {
  const OpDef &def = graph.op(index);
  Role role = roleOf(def);
  Node node{def, locationOf(def), builder, views};
  Block &body = function.front();
  Operation *last = body.empty() ? nullptr : &body.back();
  if (failed(readInputs(index, node)))
    return failure();
  for (int output :
       llvm::seq(role == Role::Input ? 0 : def.output_desc_size())) {
    FailureOr<TensorType> type = outputType(index, output);
    if (failed(type))
      return failure();
    node.outputTypes.push_back(*type);
  }

  SmallVector<Value, 1> &outputs = nodes[index].outputs;
  if (role == Role::Output) {
    for (auto [k, port] : llvm::enumerate(topology.edges[index].data)) {
      auto position = static_cast<int>(k);
      bool isNamed = isOurs && position < def.input_desc_size();
      if (port)
        addResult(node.inputs[k], isNamed ? def.input_desc(position).name()
                                          : def.input(position));
    }
    outputs.assign(node.inputs);
    outputs.resize(def.output_desc_size());
  } else if (role == Role::Constant) {
    FailureOr<Value> value = buildConstant(node, container.weights);
    if (failed(value))
      return failure();
    outputs = {*value};
  } else if (role == Role::View || role == Role::Operator) {
    if (Value value = isMerged(def) ? Value() : tryOperator(node)) {
      outputs = {value};
      if (node.outputTypes.size() > 1)
        llvm::append_range(outputs, node.op->getResults().drop_front());
    } else {
      node.op = nullptr;
      llvm::append_range(outputs, buildGeneric(node));
    }
  }
  if (node.op)
    annotate(node);
  addControlEdges(index, node.op);
  for (Operation &op : llvm::make_range(
           last ? std::next(last->getIterator()) : body.begin(), body.end())) {
    if (node.attr(kRegionKey).has_i())
      enclosed[&op] = &def;
    if (node.attr(kStepKey).b())
      steps.insert(&op);
  }
  return success();
}

LogicalResult GraphImporter::restoreSpelledOps() {
  if (steps.empty())
    return success();
  llvm::StringMap<Value> values;
  for (auto [def, node] : llvm::zip_equal(graph.op(), nodes))
    for (auto [port, value] : llvm::enumerate(node.outputs))
      values[def.name() + ":" + std::to_string(port)] = value;
  std::vector<std::pair<Value, Value>> replacements;
  for (const OpDef &def : graph.op())
    if (failed(restoreOp(
            def, locationOf(def),
            [&](StringRef edge) { return values.lookup(edge); },
            [&](Value old, Value result) {
              replacements.emplace_back(old, result);
            })))
      return failure();
  for (auto [old, result] : replacements)
    old.replaceUsesWithIf(result, [&](OpOperand &use) {
      return use.getOwner() != result.getDefiningOp() &&
             !(steps.contains(use.getOwner()) &&
               use.getOwner()->isBeforeInBlock(result.getDefiningOp()));
    });
  return success();
}

/// Drops what no operator came to read, and restores the regions of a graph
/// that we exported.
void GraphImporter::finishBody() {
  Block &body = function.front();
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body)))
    if (op.use_empty() && (views.made(&op) || steps.contains(&op) ||
                           isa<ConstantOp, DeferredOp>(op)))
      op.erase();
  llvm::MapVector<int64_t, SmallVector<Operation *>> regions;
  for (Operation &op : body)
    if (const OpDef *def = enclosed.lookup(&op))
      regions[lookup(def->attr(), kRegionKey).i()].push_back(&op);
  for (const auto &[region, ops] : regions) {
    const Attributes &attributes = enclosed.at(ops.back())->attr();
    enclose(ops, [&](OpBuilder &at, TypeRange types) -> Operation * {
      if (!attributes.contains(kScopeKey))
        return DeferredOp::create(at, ops.back()->getLoc(),
                                  ops.back()->getResult(0).getType());
      auto group =
          FusedOp::create(at,
                          at.getFusedLoc(llvm::map_to_vector(
                              ops, [](Operation *op) { return op->getLoc(); })),
                          types, nullptr, nullptr, nullptr);
      if (const AttrDef &rule = lookup(attributes, kRuleKey); rule.has_s())
        group.setRule(rule.s());
      if (const AttrDef &rows = lookup(attributes, kRowsKey); rows.has_i())
        group.setRows(rows.i());
      group.setL1(symbolizeL1Fusion(lookup(attributes, kL1Key).s()));
      return group;
    });
    // Only now is a cast where it may saturate.
    for (Operation *op : ops)
      if (auto cast = dyn_cast<CastOp>(op))
        cast.setSaturate(lookup(enclosed.at(op)->attr(), kSaturateKey).b());
  }
}

FailureOr<func::FuncOp> GraphImporter::run() {
  function = func::FuncOp::create(builder, file,
                                  graph.name().empty() ? "main" : graph.name(),
                                  builder.getFunctionType({}, {}));
  builder.setInsertionPointToEnd(function.addEntryBlock());
  for (auto [def, edges] : llvm::zip_equal(graph.op(), topology.edges))
    for (auto [desc, port] : llvm::zip(def.input_desc(), edges.data))
      if (port && !isUnset(desc))
        nodes[port->node].described.try_emplace(port->output, &desc);
  if (failed(addArguments()))
    return failure();
  for (int index : topology.order)
    if (failed(importNode(index)))
      return failure();

  if (results.empty())
    for (auto [node, output] : topology.outputs)
      if (Value value = nodes[node].outputs[output])
        addResult(value, graph.op(node).name() + ":" + std::to_string(output));
  func::ReturnOp::create(builder, file, results);
  function.setType(builder.getFunctionType(function.getArgumentTypes(),
                                           ValueRange(results).getTypes()));
  function.setAllResultAttrs(resultNames);
  importChecks(graph, function);
  if (failed(restoreSpelledOps()))
    return failure();
  finishBody();
  return function;
}

/// Each subgraph has one owner, in an earlier graph, so calls make a tree.
static LogicalResult checkSubgraphs(const ModelDef &model, Location file) {
  llvm::StringSet<> unowned;
  for (const GraphDef &graph : llvm::reverse(model.graph())) {
    for (const OpDef &node : graph.op())
      for (const std::string &name : node.subgraph_name())
        if (!name.empty() && !unowned.erase(name))
          return emitError(locate(node, file))
                 << "no later graph named '" << name
                 << "' is left to be this node's subgraph";
    unowned.insert(graph.name());
  }
  return success();
}

OwningOpRef<ModuleOp> tbe::importGe(llvm::MemoryBufferRef buffer,
                                    MLIRContext &context) {
  context.loadDialect<TbeDialect, func::FuncDialect>();
  FailureOr<Container> container = readContainer(buffer, context);
  Location file =
      FileLineColLoc::get(&context, buffer.getBufferIdentifier(), 0, 0);
  if (failed(container) || failed(checkSubgraphs(container->model, file)))
    return nullptr;
  const ModelDef &model = container->model;
  bool planned =
      !lookup(model.attr(), kOwnModelKey).b() &&
      llvm::any_of(model.graph(), [](const GraphDef &graph) {
        return llvm::any_of(graph.op(), [](const OpDef &node) {
          return engineOf(node) || scopeOf(node) || node.type() == "TransData";
        });
      });

  OwningOpRef<ModuleOp> module = ModuleOp::create(file);
  GePlan plan{.memoryBytes = lookup(model.attr(), "memory_size").i()};
  for (const GraphDef &graph : llvm::reverse(model.graph())) {
    FailureOr<Topology> topology = Topology::read(graph, file);
    if (failed(topology))
      return nullptr;
    FailureOr<func::FuncOp> function =
        GraphImporter(*container, graph, *topology, planned, *module).run();
    if (failed(function))
      return nullptr;
    if (&graph != &model.graph(0))
      function->setPrivate();
    countKernels(graph, *topology, plan);
  }
  if (planned)
    plan.attachTo(*module);
  if (absl::StatusOr<Chip> chip =
          Chip::find(lookup(model.attr(), "soc_version").s());
      chip.ok())
    (*module)->setAttr(TbeDialect::kTargetAttr,
                       TargetAttr::get(&context, chip->name));
  if (failed(verify(*module)))
    return nullptr;
  return module;
}
