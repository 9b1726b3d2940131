// Reads a plan off the rows that the solver chose.

#include "Analysis/Stages.h"
#include "Conversions.h"
#include "MemoKey.h"

using namespace mlir;
using namespace tbe;

using Tensor = FormatGraph::Tensor;

namespace {
/// A plan, which is impossible if some tensor cannot be converted.
class Candidate {
public:
  Candidate(const FormatGraph &graph, const RowChoices &choices);

  FormatPlan plan;
  bool exact;
  std::optional<std::pair<Value, std::string>> obstacle;
  std::vector<const Row *> rows;

private:
  /// From one form to several. It has no steps if one cannot be reached.
  struct Route {
    std::optional<Form> unreachable;
    Cost cost = 0;
    SmallVector<ConversionStep, 0> steps;
    SmallVector<std::optional<size_t>> stepOfForm;
    SmallVector<Role, 2> makerOfForm;
  };

  const Route &routeOf(const Tensor &tensor, const Source &source,
                       ArrayRef<Form> wanted);
  void planTensor(const FormatGraph &graph, const RowChoices &choices,
                  const Tensor &tensor);

  const Joins *joins;
  llvm::StringMap<Route> routes;
};
} // namespace

const Candidate::Route &Candidate::routeOf(const Tensor &tensor,
                                           const Source &source,
                                           ArrayRef<Form> wanted) {
  bool constant = isConstant(tensor.value);
  auto [entry, isNew] = routes.try_emplace(
      MemoKey() << tensor.value.getType() << constant << tensor.detour
                << source.form << static_cast<uint64_t>(source.maker)
                << wanted);
  Route &route = entry->second;
  if (!isNew)
    return route;
  ConversionRoutes all(*joins, tensor, source, wanted);
  for (const Form &form : wanted) {
    if (all.cost(source, form) == kImpossible)
      return route = {form};
    route.makerOfForm.push_back(all.makerOf(source, form));
  }
  TensorPlan found{tensor.value, source.form};
  route.cost = constant ? 0 : all.cost(source, wanted);
  route.stepOfForm = all.addSteps(source, wanted, found);
  route.steps = std::move(found.steps);
  return route;
}

void Candidate::planTensor(const FormatGraph &graph, const RowChoices &choices,
                           const Tensor &tensor) {
  auto choiceOf = [&](unsigned node) {
    return choices[node]->indexOf(*rows[node]);
  };
  auto formAt = [&](FormatGraph::Port port) {
    return rows[port.node]->operands[port.index];
  };
  auto operandAt = [&](FormatGraph::Port port) {
    return graph.nodes[port.node].operands[port.index];
  };
  Form produced = rows[tensor.producer.node]->results[tensor.producer.index];
  Forms wanted;
  for (FormatGraph::Port port : tensor.consumers)
    addOnce(wanted, formAt(port));
  unsigned producer = tensor.producer.node;
  const Route &route = routeOf(
      tensor, {produced, choices[producer]->roles[choiceOf(producer)]}, wanted);
  if (const std::optional<Form> &form = route.unreachable) {
    plan.cost = kImpossible;
    obstacle = {tensor.value,
                llvm::formatv("the edge from {0} to {1}, from {2} to {3}{4}",
                              nameProducer(tensor.value),
                              nameConsumer(*operandAt(*std::ranges::find(
                                  tensor.consumers, *form, formAt))),
                              describe(produced), describe(*form),
                              tensor.detour
                                  ? " by way of its pinned " +
                                        describe({form->dtype, *tensor.detour})
                                  : "")};
    return;
  }
  plan.cost = addCosts(plan.cost, route.cost);
  plan.tensors.push_back({tensor.value, produced, route.steps});
  for (FormatGraph::Port port : tensor.consumers) {
    size_t form = llvm::find(wanted, formAt(port)) - wanted.begin();
    plan.tensors.back().uses.push_back(
        {operandAt(port), route.stepOfForm[form]});
    if (!Joins::joins(route.makerOfForm[form], *rows[port.node],
                      joins->isEpilogue(graph.nodes[producer].op,
                                        graph.nodes[port.node].op)))
      plan.cost = addCosts(
          plan.cost,
          choices[port.node]->costsApart[choiceOf(port.node)][port.index]);
  }
}

Candidate::Candidate(const FormatGraph &graph, const RowChoices &choices)
    : joins(&graph.joins) {
  CostNetwork::Solution solution = solveRows(graph, choices);
  plan.lowerBound = solution.lowerBound;
  exact = solution.exact;
  for (auto [set, choice] : llvm::zip(choices, solution.choices)) {
    rows.push_back(&set->rows[choice]);
    plan.cost = addCosts(plan.cost, set->costs[choice]);
  }
  plan.tensors.reserve(graph.tensors.size());
  for (const Tensor &tensor : graph.tensors)
    planTensor(graph, choices, tensor);
}

FailureOr<FormatPlan> tbe::planFormats(Block &block, const Target &target,
                                       const FormatOptions &options) {
  return planFormats(block, target, options, {});
}

FailureOr<FormatPlan> tbe::planFormats(Block &block, const Target &target,
                                       const FormatOptions &options,
                                       const Boundary &boundary) {
  if (failed(verifySizedGraph(functionOf(block))))
    return failure();
  FailureOr<FormatGraph> graph =
      FormatGraph::build(block, target, options, boundary);
  if (failed(graph))
    return failure();

  Candidate best(*graph, usefulRows(*graph));
  int64_t lowerBound = best.plan.lowerBound;
  bool optimal = options.strategy == FormatStrategy::Optimal;
  // Where the search was cut short, GE's plan is a floor.
  if (!optimal || !best.exact) {
    Candidate baseline(*graph, options.strategy == FormatStrategy::Origin
                                   ? originRows(*graph)
                                   : geRows(*graph, target));
    if (!optimal || baseline.plan.cost < best.plan.cost)
      best = std::move(baseline);
  }
  if (best.obstacle)
    return emitError(best.obstacle->first.getLoc())
           << target.chip().name << " has no conversion for "
           << best.obstacle->second;
  best.plan.rows.reserve(best.rows.size());
  for (auto [node, row] : llvm::zip_equal(graph->nodes, best.rows))
    if (auto op = dyn_cast_or_null<KernelOpInterface>(node.op);
        op && !op.getKernelAttr())
      best.plan.rows.emplace_back(op, *row);
  explainConversions(*graph, best.rows, best.plan);
  best.plan.lowerBound = lowerBound;
  best.plan.replaced = std::move(graph->replaced);
  return std::move(best.plan);
}
