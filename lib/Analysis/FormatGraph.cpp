#include "FormatGraph.h"

#include "RowSource.h"

#include "llvm/ADT/IntEqClasses.h"

using namespace mlir;
using namespace tbe;

int64_t tbe::rowCost(const FormatGraph::Node &node, const Row &row) {
  if (row.engine == Engine::View)
    return 0;
  int64_t bytes = 0;
  auto touch = [&](Value value, const Form &form) {
    bytes += storageBytes(sizesOf(value), form.dtype, form.layout).value_or(0);
  };
  for (auto [operand, form] : llvm::zip_equal(node.operands, row.operands))
    touch(operand->get(), form);
  for (auto [result, form] :
       llvm::zip_equal(node.op->getResults(), row.results))
    touch(result, form);
  return bytes * row.slowdown + kLaunchCost;
}

/// Whether `better` can stand in for `row` at no extra cost.
static bool covers(const Row &better, const Row &row) {
  return better.engine == row.engine && better.type == row.type &&
         better.slowdown <= row.slowdown &&
         std::ranges::equal(row.operands, better.operands, &Form::satisfies) &&
         std::ranges::equal(better.results, row.results, &Form::satisfies);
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
                     [&](const Row &other) { return covers(other, row); }))
      continue;
    llvm::erase_if(kept, [&](const Row &other) { return covers(row, other); });
    kept.push_back(std::move(row));
  }
  rows = std::move(kept);
}

/// A layout that is written on a result pins it. Gives the pins that no row
/// writes.
static SmallVector<std::optional<LayoutAttr>, 1> applyPins(Operation *op,
                                                           Rows &rows) {
  SmallVector<std::optional<LayoutAttr>, 1> detours(op->getNumResults());
  for (auto [index, result] : llvm::enumerate(op->getResults())) {
    if (!layoutOf(result.getType()))
      continue;
    auto differs = [&](const Row &row) {
      return row.results[index].layout != blockingOf(result);
    };
    if (llvm::all_of(rows, differs))
      detours[index] = blockingOf(result);
    else
      llvm::erase_if(rows, differs);
  }
  return detours;
}

static Rows rowsOf(Operation *op, RowSource &source) {
  auto kernel = dyn_cast<KernelOpInterface>(op);
  if (!kernel)
    return {
        currentRow(op, isa<FusedOp>(op) ? Engine::AiCore : Engine::View, "")};
  if (KernelAttr chosen = kernel.getKernelAttr())
    return {currentRow(op, chosen.getEngine(), "")};
  Rows rows = source.legalRows(kernel);
  prune(op, rows);
  return rows;
}

static bool sameTypes(const Row &a, const Row &b) {
  return std::ranges::equal(a.operands, b.operands, {}, &Form::dtype,
                            &Form::dtype) &&
         std::ranges::equal(a.results, b.results, {}, &Form::dtype,
                            &Form::dtype);
}

void FormatGraph::dropPointlessRows() {
  // A class is a set of (tensor, layout) that rows tie together.
  llvm::IntEqClasses classes;
  DenseMap<std::pair<unsigned, LayoutAttr>, unsigned> ids;
  auto idOf = [&](unsigned tensor, LayoutAttr layout) {
    unsigned id = ids.try_emplace({tensor, layout}, ids.size()).first->second;
    classes.grow(ids.size());
    return id;
  };
  auto classOf = [&](const Node &node, const Row &row) {
    std::optional<unsigned> joined;
    for (auto [tensor, form] : llvm::zip_equal(
             llvm::concat<const unsigned>(node.inputs, node.outputs),
             llvm::concat<const Form>(row.operands, row.results)))
      if (form.layout && !isConstant(tensors[tensor].value)) {
        unsigned id = idOf(tensor, form.layout);
        joined = classes.join(id, joined.value_or(id));
      }
    return joined;
  };

  // A layout is worth having only if some row in its class beats the row-major
  // one.
  SmallVector<unsigned> gains;
  for (const Node &node : nodes) {
    auto blocked = llvm::map_to_vector(
        node.rows, [&](const Row &row) { return classOf(node, row); });
    for (auto [row, id] : llvm::zip_equal(node.rows, blocked)) {
      auto isNoWorse = [&](auto entry) {
        auto [plain, plainId] = entry;
        return !plainId && sameTypes(plain, row) &&
               rowCost(node, plain) <= rowCost(node, row);
      };
      if (id && llvm::none_of(llvm::zip_equal(node.rows, blocked), isNoWorse))
        gains.push_back(*id);
    }
  }
  for (auto [index, tensor] : llvm::enumerate(tensors))
    if (tensor.detour && *tensor.detour)
      gains.push_back(idOf(index, *tensor.detour));

  DenseSet<unsigned> useful;
  for (unsigned id : gains)
    useful.insert(classes.findLeader(id));
  for (Node &node : nodes)
    llvm::erase_if(node.rows, [&](const Row &row) {
      std::optional<unsigned> id = classOf(node, row);
      return id && !useful.contains(*id);
    });
}

FailureOr<FormatGraph> FormatGraph::build(func::FuncOp function,
                                          const Target &target,
                                          const FormatOptions &options) {
  RowSource source(target, options);
  FormatGraph graph;
  DenseMap<Value, unsigned> tensorOf;
  auto addNode = [&](Node node, ValueRange results) {
    auto self = static_cast<unsigned>(graph.nodes.size());
    for (auto [index, operand] : llvm::enumerate(node.operands)) {
      node.inputs.push_back(tensorOf.at(operand->get()));
      graph.tensors[node.inputs.back()].consumers.push_back(
          {self, static_cast<unsigned>(index)});
    }
    for (auto [index, result] : llvm::enumerate(results)) {
      node.outputs.push_back(tensorOf[result] = graph.tensors.size());
      graph.tensors.push_back({result, {self, static_cast<unsigned>(index)}});
    }
    graph.nodes.push_back(std::move(node));
  };

  Row entry{Engine::View};
  for (Value input : function.getArguments())
    entry.results.push_back({dataTypeOf(input), blockingOf(input)});
  addNode({nullptr, {entry}}, function.getArguments());
  for (Operation &op : function.front()) {
    Rows rows = rowsOf(&op, source);
    SmallVector<std::optional<LayoutAttr>, 1> detours = applyPins(&op, rows);
    addNode({&op, std::move(rows), outsideOperands(&op)}, op.getResults());
    for (auto [tensor, detour] :
         llvm::zip_equal(graph.nodes.back().outputs, detours))
      graph.tensors[tensor].detour = detour;
  }
  if (failed(source.checkAllNamesFound(function.getLoc())))
    return failure();
  return graph;
}
