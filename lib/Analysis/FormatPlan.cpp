// States format inference as a cost network, and reads a plan off its solution.

#include "Conversions.h"
#include "FormatGraph.h"
#include "tbe/Analysis/Stages.h"

using namespace mlir;
using namespace tbe;

using Node = FormatGraph::Node;
using Tensor = FormatGraph::Tensor;
using Forms = SmallVector<Form, 2>;

/// The most sets of forms that a tensor's own variable may range over.
static constexpr size_t kMostKeptSets = 512;

/// A conversion that the chip lacks costs this, so that a plan which cannot do
/// without one has as few as it can, and the error names the right edge.
static constexpr Cost kUnreachable = Cost{1} << 52;

static void addOnce(Forms &forms, const Form &form) {
  if (!llvm::is_contained(forms, form))
    forms.push_back(form);
}

/// All sets of up to `most` of `forms`, with each dtype and layout at most
/// once. Empty if there are too many.
static std::vector<Forms> keptSets(ArrayRef<Form> forms, size_t most) {
  std::vector<Forms> sets(1);
  for (const Form &form : forms) {
    auto repeats = [&](const Form &other) {
      return other.satisfies(form) || form.satisfies(other);
    };
    for (size_t i = 0, end = sets.size(); i < end; ++i) {
      if (sets[i].size() == most || llvm::any_of(sets[i], repeats))
        continue;
      sets.push_back(sets[i]);
      sets.back().push_back(form);
    }
    if (sets.size() > kMostKeptSets)
      return {};
  }
  sets.erase(sets.begin());
  return sets;
}

namespace {

/// The forms in which one node reads a tensor, for each of its rows.
struct Reader {
  unsigned node;
  std::vector<Forms> byRow;
};

/// A variable for each node, numbered like it, whose values are its rows.
class FormatProblem {
public:
  FormatProblem(const FormatGraph &graph, const Target &target);

  CostNetwork::Solution solve() &&;

private:
  SmallVector<Reader> readersOf(const Tensor &tensor) const;
  void addTensor(const Tensor &tensor);

  const FormatGraph &graph;
  const Target &target;
  CostNetwork network;
  bool exact = true;
};

} // namespace

FormatProblem::FormatProblem(const FormatGraph &graph, const Target &target)
    : graph(graph), target(target) {
  for (const Node &node : graph.nodes) {
    std::vector<Cost> costs;
    for (const Row &row : node.rows)
      costs.push_back(rowCost(node, row));
    CostNetwork::Variable variable = network.addVariable(costs.size());
    network.addCost(variable, std::move(costs));
  }
  for (const Tensor &tensor : graph.tensors)
    if (!isConstant(tensor.value) && !tensor.consumers.empty())
      addTensor(tensor);
}

SmallVector<Reader> FormatProblem::readersOf(const Tensor &tensor) const {
  SmallVector<Reader> readers;
  for (auto [node, index] : tensor.consumers) {
    const Rows &rows = graph.nodes[node].rows;
    if (readers.empty() || readers.back().node != node)
      readers.push_back({node, std::vector<Forms>(rows.size())});
    for (auto [row, forms] : llvm::zip_equal(rows, readers.back().byRow))
      addOnce(forms, row.operands[index]);
  }
  return readers;
}

void FormatProblem::addTensor(const Tensor &tensor) {
  SmallVector<Reader> readers = readersOf(tensor);
  Forms wanted;
  for (const Reader &reader : readers)
    for (const Forms &forms : reader.byRow)
      for (const Form &form : forms)
        addOnce(wanted, form);
  auto sources = llvm::map_to_vector(
      graph.nodes[tensor.producer.node].rows,
      [&](const Row &row) { return row.results[tensor.producer.index]; });
  ConversionRoutes routes(target, tensor, sources, wanted);
  auto addConversions = [&](CostNetwork::Variable variable,
                            ArrayRef<Forms> sets, int64_t share) {
    std::vector<Cost> table;
    for (const Form &source : sources)
      for (const Forms &forms : sets) {
        Cost cost = routes.cost(source, forms);
        table.push_back(cost == kImpossible ? kUnreachable : cost / share);
      }
    network.addCost({tensor.producer.node, variable}, std::move(table));
  };

  std::vector<Forms> sets;
  if (readers.size() > 1)
    sets = keptSets(wanted, tensor.consumers.size());
  if (sets.empty()) {
    // With several readers each pays a share, which keeps the bound true.
    exact &= readers.size() == 1;
    for (const Reader &reader : readers)
      addConversions(reader.node, reader.byRow, std::ssize(readers));
    return;
  }

  // One conversion serves all readers. A variable for the forms in which the
  // tensor is kept says so without tying the readers to each other.
  CostNetwork::Variable kept = network.addVariable(sets.size());
  addConversions(kept, sets, 1);
  for (const Reader &reader : readers) {
    std::vector<Cost> table;
    for (const Forms &set : sets) {
      auto isKept = [&](const Form &form) {
        return llvm::any_of(
            set, [&](const Form &have) { return have.satisfies(form); });
      };
      for (const Forms &forms : reader.byRow)
        table.push_back(llvm::all_of(forms, isKept) ? 0 : kImpossible);
    }
    network.addCost({kept, reader.node}, std::move(table));
  }
}

CostNetwork::Solution FormatProblem::solve() && {
  // The total is bounded, but real networks never come near a variable's share.
  constexpr int64_t kTotalEffort = 1 << 28, kLeast = 1 << 10, kMost = 1 << 20;
  int64_t effort =
      std::clamp(kTotalEffort / static_cast<int64_t>(network.numVariables()),
                 kLeast, kMost);
  CostNetwork::Solution solution = std::move(network).solve(effort);
  solution.exact &= exact;
  return solution;
}

namespace {
/// A plan, which is impossible if some tensor cannot be converted.
struct Candidate {
  FormatPlan plan;
  bool exact;
  std::optional<std::pair<Value, std::string>> obstacle;
  std::vector<Row> rows;
};
} // namespace

static void planTensor(const FormatGraph &graph, const Target &target,
                       const Tensor &tensor, Candidate &candidate) {
  auto rowOf = [&](unsigned node) -> const Row & {
    return candidate.rows[node];
  };
  TensorPlan plan{tensor.value,
                  rowOf(tensor.producer.node).results[tensor.producer.index]};
  Forms wanted;
  for (auto [node, index] : tensor.consumers)
    addOnce(wanted, rowOf(node).operands[index]);
  bool constant = isConstant(tensor.value);
  ConversionRoutes routes(target, tensor, plan.produced, wanted);
  for (auto [node, index] : tensor.consumers) {
    const Form &form = rowOf(node).operands[index];
    if (routes.cost(plan.produced, form) != kImpossible)
      continue;
    candidate.plan.cost = kImpossible;
    candidate.obstacle = {
        tensor.value,
        llvm::formatv("the edge from {0} to {1}, from {2} to {3}{4}",
                      nameProducer(tensor.value),
                      nameConsumer(*graph.nodes[node].operands[index]),
                      describe(plan.produced), describe(form),
                      tensor.detour ? " by way of its pinned " +
                                          describe({form.dtype, *tensor.detour})
                                    : "")};
    return;
  }
  Cost cost = constant ? 0 : routes.cost(plan.produced, wanted);
  SmallVector<std::optional<size_t>> steps = routes.addSteps(wanted, plan);
  for (auto [node, index] : tensor.consumers)
    plan.uses.push_back({graph.nodes[node].operands[index],
                         steps[llvm::find(wanted, rowOf(node).operands[index]) -
                               wanted.begin()]});
  candidate.plan.cost = addCosts(candidate.plan.cost, cost);
  candidate.plan.tensors.push_back(std::move(plan));
}

static Candidate solve(const FormatGraph &graph, const Target &target) {
  CostNetwork::Solution solution = FormatProblem(graph, target).solve();
  Candidate candidate{{.lowerBound = solution.lowerBound}, solution.exact};
  for (auto [node, choice] : llvm::zip(graph.nodes, solution.choices)) {
    candidate.rows.push_back(node.rows[choice]);
    candidate.plan.cost =
        addCosts(candidate.plan.cost, rowCost(node, node.rows[choice]));
    if (auto op = dyn_cast_or_null<KernelOpInterface>(node.op);
        op && !op.getKernelAttr())
      candidate.plan.rows.emplace_back(op, node.rows[choice]);
  }
  for (const Tensor &tensor : graph.tensors)
    planTensor(graph, target, tensor, candidate);
  return candidate;
}

FailureOr<FormatPlan> tbe::planFormats(func::FuncOp function,
                                       const Target &target,
                                       const FormatOptions &options) {
  if (failed(verifySizedGraph(function)))
    return failure();
  FailureOr<FormatGraph> graph = FormatGraph::build(function, target, options);
  if (failed(graph))
    return failure();

  FormatGraph narrowed = *graph;
  narrowed.dropPointlessRows();
  Candidate best = solve(narrowed, target);
  int64_t lowerBound = best.plan.lowerBound;
  bool optimal = options.strategy == FormatStrategy::Optimal;
  // Where the search was cut short, GE's plan is a floor.
  if (!optimal || !best.exact) {
    narrowed = *graph;
    if (options.strategy == FormatStrategy::Origin)
      keepOriginRows(narrowed);
    else
      keepGeRows(narrowed, target);
    if (Candidate baseline = solve(narrowed, target);
        !optimal || baseline.plan.cost < best.plan.cost)
      best = std::move(baseline);
  }
  if (best.obstacle)
    return emitError(best.obstacle->first.getLoc())
           << target.chip().name << " has no conversion for "
           << best.obstacle->second;
  explainConversions(*graph, best.rows, best.plan);
  best.plan.lowerBound = lowerBound;
  return std::move(best.plan);
}
