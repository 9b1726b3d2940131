#include "FormatGraph.h"

#include "Analysis/Stages.h"
#include "Analysis/States.h"
#include "Backend/Backends.h"
#include "MemoKey.h"
#include "RowSource.h"

#include "llvm/ADT/IntEqClasses.h"

using namespace mlir;
using namespace tbe;

static bool replaces(const Row &better, const Row &row) {
  return better.type == row.type && covers(better, row);
}

/// Forgets padding where there is none, and drops the rows that this or
/// anything else makes pointless.
static void prune(Operation *op, Rows &rows) {
  auto forgetPadding = [](MutableArrayRef<Form> forms, ValueRange values) {
    for (auto [form, value] : llvm::zip_equal(forms, values))
      if (form.padding != Padding::Zero &&
          !hasPadding(sizesOf(value), form.layout))
        form.padding = Padding::Zero;
  };
  Rows kept;
  for (Row &row : rows) {
    forgetPadding(row.operands, op->getOperands());
    forgetPadding(row.results, op->getResults());
    if (llvm::any_of(kept,
                     [&](const Row &other) { return replaces(other, row); }))
      continue;
    llvm::erase_if(kept,
                   [&](const Row &other) { return replaces(row, other); });
    kept.push_back(std::move(row));
  }
  rows = std::move(kept);
}

/// A layout that is written on a result pins it, unless no row writes that.
static void applyPin(FormatGraph::Node &node, FormatGraph::Tensor &result) {
  if (!layoutOf(result.value.getType()))
    return;
  LayoutAttr pin = blockingOf(result.value);
  auto writes = [&](const Row &row) {
    return row.results[result.producer.index].layout == pin;
  };
  if (llvm::none_of(node.legal->rows, writes))
    result.detour = pin;
  else
    node.legal = node.legal->subset(writes);
}

static MemoKey keyOf(ArrayRef<Row> rows, ArrayRef<Value> ports) {
  MemoKey key;
  key << ports.size();
  for (Value port : ports)
    key << port.getType() << isConstant(port);
  for (const Row &row : rows)
    key << static_cast<uint64_t>(row.engine) << row.type << row.backend
        << ArrayRef(row.operands) << ArrayRef(row.results);
  return key;
}

static const RowSet *rowSetOf(const FormatGraph::Node &node, ValueRange results,
                              const Boundary &boundary, RowSource &source,
                              FormatGraph &graph) {
  auto kernel = dyn_cast_or_null<KernelOpInterface>(node.op);
  bool isOpen = kernel && !kernel.getKernelAttr();
  Rows rows;
  if (isOpen) {
    rows = source.legalRows(kernel);
    if (rows.empty())
      return nullptr;
  } else if (node.op) {
    rows = {chosenRow(node.op, graph.joins.target)};
    for (auto [form, operand] : llvm::zip(rows[0].operands, node.operands))
      if (stateOf(*operand))
        form.dtype = source.typeOfState(form.dtype);
    if (!node.op->getNextNode())
      llvm::copy(boundary.results, rows[0].operands.begin());
  } else {
    rows = {Row{Engine::View}};
    for (Value input : results)
      rows[0].results.push_back({stateOf(input)
                                     ? source.typeOfState(dataTypeOf(input))
                                     : dataTypeOf(input),
                                 blockingOf(input)});
    llvm::copy(boundary.arguments, rows[0].results.begin());
  }
  auto ports = llvm::map_to_vector(
      node.operands, [](OpOperand *operand) { return operand->get(); });
  llvm::append_range(ports, results);
  std::unique_ptr<RowSet> &shared =
      graph.rowSets[keyOf(rows, ports)
                    << isOpen
                    << (kernel ? node.op->getName().getAsOpaquePointer()
                               : nullptr)];
  if (!shared) {
    if (isOpen)
      prune(node.op, rows);
    shared =
        std::make_unique<RowSet>(std::move(rows), node.op, ports, graph.joins);
  }
  return shared.get();
}

RowChoices tbe::usefulRows(const FormatGraph &graph) {
  // A class is a set of (tensor, layout) that rows tie together.
  llvm::IntEqClasses classes(1);
  constexpr unsigned kRowMajor = 0;
  unsigned count = 1;
  std::vector<SmallVector<std::pair<LayoutAttr, unsigned>, 3>> ids(
      graph.tensors.size());
  auto idOf = [&](unsigned tensor, LayoutAttr layout) {
    for (auto [known, id] : ids[tensor])
      if (known == layout)
        return id;
    classes.grow(count + 1);
    return ids[tensor].emplace_back(layout, count++).second;
  };

  // A layout is worth having only if some row in its class beats the row-major
  // one.
  std::vector<unsigned> gains = {kRowMajor}, classOfBlocking;
  for (const FormatGraph::Node &node : graph.nodes)
    for (const RowSet::Blocking &blocking : node.legal->blockings) {
      unsigned joined = kRowMajor;
      for (auto [port, layout] : llvm::enumerate(blocking.layouts)) {
        if (!layout)
          continue;
        unsigned id = idOf(port < node.inputs.size()
                               ? node.inputs[port]
                               : node.outputs[port - node.inputs.size()],
                           layout);
        joined = joined == kRowMajor ? id : classes.join(id, joined);
      }
      classOfBlocking.push_back(joined);
      if (blocking.gains)
        gains.push_back(joined);
    }
  for (auto [index, tensor] : llvm::enumerate(graph.tensors))
    if (tensor.detour && *tensor.detour)
      gains.push_back(idOf(index, *tensor.detour));

  classes.compress();
  std::vector<bool> useful(classes.getNumClasses());
  for (unsigned id : gains)
    useful[classes[id]] = true;
  RowChoices choices;
  ArrayRef<unsigned> next = classOfBlocking;
  for (const FormatGraph::Node &node : graph.nodes) {
    const RowSet &legal = *node.legal;
    choices.push_back(legal.subset([&](const Row &row) -> bool {
      return useful[classes[next[legal.blockingOfRow[legal.indexOf(row)]]]];
    }));
    next = next.drop_front(legal.blockings.size());
  }
  return choices;
}

/// Whether the solver can convert in place of `op`, which has no kernel yet. A
/// layout on its result is a pin, unless all readers need it anyway.
static bool isReplaceable(TransDataOp op, const Target &target) {
  auto hasItsForms = [](Operation *reader) {
    auto kernel = dyn_cast<KernelOpInterface>(reader);
    return !kernel || kernel.getKernelAttr();
  };
  Row row = currentRow(op, Engine::AiCore, "");
  return !op.getKernelAttr() && op->getDiscardableAttrs().empty() &&
         !isConstant(op.getInput()) &&
         (!layoutOf(op.getType()) ||
          llvm::all_of(op->getUsers(), hasItsForms)) &&
         (op.keepsBytes() || conversionOf(op.getContext(), target,
                                          row.operands[0], row.results[0]));
}

FailureOr<FormatGraph> FormatGraph::build(Block &block, const Target &target,
                                          const FormatOptions &options,
                                          const Boundary &boundary) {
  if (failed(KeptNodes(options.keepDtype).checkNames(functionOf(block))))
    return failure();
  RowSource source(target, options);
  FormatGraph graph{Joins(block, target)};
  DenseMap<Value, unsigned> tensorOf;
  llvm::StringMap<const RowSet *> elementwise;
  auto legalRows = [&](const Node &node, ValueRange results) {
    auto kernel = dyn_cast_or_null<KernelOpInterface>(node.op);
    if (!kernel || !kernel.isElementwise() || !options.keepDtype.empty())
      return rowSetOf(node, results, boundary, source, graph);
    const RowSet *&known = elementwise[keyOfElementwise(node.op)
                                       << source.comparesRounded(kernel)];
    if (!known)
      known = rowSetOf(node, results, boundary, source, graph);
    return known;
  };
  auto addNode = [&](Node node, ValueRange results) {
    auto self = static_cast<unsigned>(graph.nodes.size());
    node.legal = legalRows(node, results);
    if (!node.legal)
      return failure();
    for (auto [index, operand] : llvm::enumerate(node.operands)) {
      node.inputs.push_back(tensorOf.at(operand->get()));
      graph.tensors[node.inputs.back()].consumers.push_back(
          {self, static_cast<unsigned>(index)});
    }
    for (auto [index, result] : llvm::enumerate(results)) {
      node.outputs.push_back(tensorOf[result] = graph.tensors.size());
      graph.tensors.push_back({result, {self, static_cast<unsigned>(index)}});
      applyPin(node, graph.tensors.back());
    }
    graph.nodes.push_back(std::move(node));
    return success();
  };

  size_t count = block.getOperations().size() + 1;
  graph.nodes.reserve(count);
  graph.tensors.reserve(count + block.getNumArguments());
  tensorOf.reserve(count);
  std::ignore = addNode({}, block.getArguments());
  for (Operation &op : block) {
    if (auto given = dyn_cast<TransDataOp>(op);
        given && isReplaceable(given, target)) {
      tensorOf.try_emplace(given, unsigned{tensorOf.at(given.getInput())});
      graph.replaced.push_back(given);
    } else if (failed(addNode({&op, nullptr, outsideOperands(&op)},
                              op.getResults()))) {
      return emitError(op.getLoc(),
                       whyNoKernel(cast<KernelOpInterface>(op), target));
    }
  }
  return graph;
}
