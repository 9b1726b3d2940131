// The two format strategies that ours is compared with.

#include "Backend/Backends.h"
#include "FormatGraph.h"

using namespace mlir;
using namespace tbe;

using Port = FormatGraph::Port;

static int64_t countBlocked(const Row &row) {
  auto isBlocked = [](const Form &form) { return !!form.layout; };
  return llvm::count_if(row.operands, isBlocked) +
         llvm::count_if(row.results, isBlocked);
}

/// The rows that differ from `choice` only in padding or dtype.
static const RowSet *withLayoutsOf(const RowSet &set, const Row &choice) {
  auto same = [](ArrayRef<Form> a, ArrayRef<Form> b) {
    return std::ranges::equal(a, b, {}, &Form::layout, &Form::layout);
  };
  return set.subset([&](const Row &row) {
    return same(row.results, choice.results) &&
           same(row.operands, choice.operands);
  });
}

RowChoices tbe::originRows(const FormatGraph &graph) {
  RowChoices choices;
  for (const FormatGraph::Node &node : graph.nodes)
    choices.push_back(withLayoutsOf(
        *node.legal,
        *std::ranges::min_element(node.legal->rows, {}, countBlocked)));
  return choices;
}

namespace {

/// GE judges each operator alone, and then floods the formats of heavy
/// operators outwards, depth first, without ever comparing sizes.
class GeSelector {
public:
  GeSelector(const FormatGraph &graph, const Target &target)
      : graph(graph), target(target), expanded(graph.nodes.size()) {}

  RowChoices run() &&;

private:
  /// A format that has reached a port.
  struct Arrival {
    Port port;
    bool isResult;
    LayoutAttr layout;
  };

  bool isDeadEnd(const Form &form) const;
  const RowSet *settleType(unsigned node) const;
  const Row &judge(unsigned node) const;
  void pushConsumers(unsigned tensor, LayoutAttr layout);
  void expand(unsigned node);
  void arrive(const Arrival &arrival);
  bool mergeTranspose(const Arrival &arrival);

  const FormatGraph &graph;
  const Target &target;
  RowChoices choices;
  std::vector<const Row *> chosen;
  std::vector<bool> heavy, expanded;
  std::vector<Arrival> stack;
  DenseSet<std::pair<unsigned, LayoutAttr>> flooded;
};

} // namespace

/// A flood that ended on such a mask or integer would leave no plan at all.
bool GeSelector::isDeadEnd(const Form &form) const {
  auto converts = [&](bool packs) {
    Form plain{form.dtype};
    return conversionOf(form.layout.getContext(), target, packs ? plain : form,
                        packs ? form : plain)
        .has_value();
  };
  return form.layout && !isFloat(form.dtype) &&
         (!converts(true) || !converts(false));
}

/// Where the precision mode leaves a choice, an operator takes the type of its
/// producer.
const RowSet *GeSelector::settleType(unsigned node) const {
  const RowSet *set = graph.nodes[node].legal;
  if (graph.nodes[node].inputs.empty() ||
      set->rows.front().engine == Engine::View)
    return set;
  auto [producer, index] = graph.tensors[graph.nodes[node].inputs[0]].producer;
  auto agrees = [given = chosen[producer]->results[index].dtype](
                    const Row &row) { return row.operands[0].dtype == given; };
  return llvm::any_of(set->rows, agrees) ? set->subset(agrees) : set;
}

const Row &GeSelector::judge(unsigned node) const {
  const Rows &rows = choices[node]->rows;
  if (heavy[node])
    return *std::ranges::max_element(rows, {}, countBlocked);
  // An input that is already blocked keeps its format, and a view its type.
  auto inputs =
      llvm::map_to_vector(graph.nodes[node].inputs, [&](unsigned tensor) {
        auto [producer, index] = graph.tensors[tensor].producer;
        return std::pair(chosen[producer]->results[index], producer == 0);
      });
  auto cost = [&](const Row &row) {
    int64_t kept = 0, cast = 0;
    for (auto [input, form] : llvm::zip_equal(inputs, row.operands)) {
      auto [given, isArgument] = input;
      kept += isArgument && form.layout && form.layout == given.layout &&
              row.engine != Engine::View;
      cast += form.dtype != given.dtype;
    }
    return std::tuple(-kept, countBlocked(row), cast);
  };
  return *std::ranges::min_element(rows, {}, cost);
}

void GeSelector::pushConsumers(unsigned tensor, LayoutAttr layout) {
  for (Port consumer : graph.tensors[tensor].consumers)
    stack.push_back({consumer, /*isResult=*/false, layout});
}

void GeSelector::expand(unsigned node) {
  expanded[node] = true;
  const Row &row = *chosen[node];
  for (auto [tensor, form] :
       llvm::zip_equal(graph.nodes[node].outputs, row.results))
    if (form.layout)
      pushConsumers(tensor, form.layout);
  for (auto [tensor, form] :
       llvm::zip_equal(graph.nodes[node].inputs, row.operands)) {
    if (!form.layout)
      continue;
    const FormatGraph::Tensor &input = graph.tensors[tensor];
    // The flood passes through inputs and constants to their other consumers.
    if (!isa<BlockArgument>(input.value) && !isConstant(input.value))
      stack.push_back({input.producer, /*isResult=*/true, form.layout});
    else if (flooded.insert({tensor, form.layout}).second)
      pushConsumers(tensor, form.layout);
  }
}

/// GE's clean-up lets the TransData after a Transpose do the work of both.
bool GeSelector::mergeTranspose(const Arrival &arrival) {
  const FormatGraph::Node &node = graph.nodes[arrival.port.node];
  if (!arrival.isResult || !isa_and_present<TransposeOp>(node.op) ||
      graph.tensors[node.outputs[0]].consumers.size() != 1)
    return false;
  for (const Row &row : choices[arrival.port.node]->rows)
    if (row.engine == Engine::View && row.results[0].layout == arrival.layout &&
        arrival.layout.getValue().storage == Format::NC1HWC0 &&
        !isDeadEnd(row.operands[0])) {
      chosen[arrival.port.node] = &row;
      return true;
    }
  return false;
}

void GeSelector::arrive(const Arrival &arrival) {
  auto [node, index] = arrival.port;
  if (expanded[node] || heavy[node] || mergeTranspose(arrival))
    return;
  int64_t best = 0;
  for (const Row &row : choices[node]->rows) {
    if (row.engine == Engine::View ||
        (arrival.isResult ? row.results[index] : row.operands[index]).layout !=
            arrival.layout)
      continue;
    int64_t score = 0;
    bool hasDeadEnd = false;
    for (ArrayRef<Form> forms : {ArrayRef(row.operands), ArrayRef(row.results)})
      for (const Form &form : forms) {
        score += form.layout == arrival.layout ? 2000 : form.layout ? 200 : 100;
        hasDeadEnd |= isDeadEnd(form);
      }
    if (score > best && !hasDeadEnd) {
      best = score;
      chosen[node] = &row;
    }
  }
  if (best > 0)
    expand(node);
}

RowChoices GeSelector::run() && {
  for (unsigned node = 0; node < graph.nodes.size(); ++node) {
    heavy.push_back(
        target.op(graph.nodes[node].legal->rows.front().type).heavy);
    choices.push_back(settleType(node));
    chosen.push_back(&judge(node));
  }
  for (unsigned node = 0; node < graph.nodes.size(); ++node) {
    if (heavy[node])
      expand(node);
    while (!stack.empty()) {
      Arrival arrival = stack.back();
      stack.pop_back();
      arrive(arrival);
    }
  }
  for (auto [set, choice] : llvm::zip_equal(choices, chosen))
    set = withLayoutsOf(*set, *choice);
  return std::move(choices);
}

RowChoices tbe::geRows(const FormatGraph &graph, const Target &target) {
  return GeSelector(graph, target).run();
}
