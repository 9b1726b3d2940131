// Says why each conversion of a plan is there.

#include "Analysis/Stages.h"
#include "FormatGraph.h"

#include <deque>

using namespace mlir;
using namespace tbe;
using Port = FormatGraph::Port;

static std::string nameOperator(Operation *op) {
  std::string name = sourceName(op->getLoc());
  return name.empty() ? op->getName().getStringRef().str() : "'" + name + "'";
}

std::string tbe::nameProducer(Value value) {
  auto input = dyn_cast<BlockArgument>(value);
  if (!input)
    return nameOperator(value.getDefiningOp());
  auto function = cast<func::FuncOp>(input.getOwner()->getParentOp());
  return "input '" + inputName(function, input.getArgNumber()) + "'";
}

std::string tbe::nameConsumer(OpOperand &operand) {
  auto exit = dyn_cast<func::ReturnOp>(operand.getOwner());
  if (!exit)
    return nameOperator(operand.getOwner());
  return "output '" +
         outputName(exit.getParentOp(), operand.getOperandNumber()) + "'";
}

namespace {
class Explainer {
public:
  Explainer(const FormatGraph &graph, ArrayRef<const Row *> chosen);
  std::string explain(size_t index, const TensorPlan &plan, size_t step) const;

private:
  /// One end of an edge.
  struct End {
    Port port;
    bool isResult;
  };

  const Form &formAt(const Row &row, End end) const {
    return end.isResult ? row.results[end.port.index]
                        : row.operands[end.port.index];
  }
  bool isFixed(End end) const;
  void spread(End from, End origin);
  std::string name(End end) const;
  std::string describeEnd(End end) const;

  const FormatGraph &graph;
  ArrayRef<const Row *> chosen;
  /// For a node that has a choice, the nearest end that has none and that it
  /// reaches without a conversion.
  std::vector<std::optional<End>> causes;
  std::deque<unsigned> queue;
};
} // namespace

/// Whether it is blocked in all rows, or row-major in all. A row that converts
/// inside its call is no way out.
bool Explainer::isFixed(End end) const {
  const Row &own = *chosen[end.port.node];
  return llvm::all_of(
      graph.nodes[end.port.node].legal->rows, [&](const Row &row) {
        return row.hiddenKernels > own.hiddenKernels ||
               !formAt(row, end).layout == !formAt(own, end).layout;
      });
}

void Explainer::spread(End from, End origin) {
  const FormatGraph::Node &node = graph.nodes[from.port.node];
  const FormatGraph::Tensor &tensor = graph.tensors[(
      from.isResult ? node.outputs : node.inputs)[from.port.index]];
  if (isConstant(tensor.value))
    return;
  auto reach = [&](End end) {
    if (causes[end.port.node] || isFixed(end) ||
        formAt(*chosen[end.port.node], end).layout !=
            formAt(*chosen[from.port.node], from).layout)
      return;
    causes[end.port.node] = origin;
    queue.push_back(end.port.node);
  };
  if (!from.isResult)
    return reach({tensor.producer, true});
  for (Port consumer : tensor.consumers)
    reach({consumer, false});
}

Explainer::Explainer(const FormatGraph &graph, ArrayRef<const Row *> chosen)
    : graph(graph), chosen(chosen), causes(graph.nodes.size()) {
  auto forEachEnd = [&](unsigned node, auto visit) {
    for (unsigned index = 0; index < graph.nodes[node].inputs.size(); ++index)
      visit(End{{node, index}, false});
    for (unsigned index = 0; index < graph.nodes[node].outputs.size(); ++index)
      visit(End{{node, index}, true});
  };
  for (unsigned node = 0; node < graph.nodes.size(); ++node)
    forEachEnd(node, [&](End end) {
      if (isFixed(end))
        spread(end, end);
    });
  for (; !queue.empty(); queue.pop_front())
    forEachEnd(queue.front(), [&](End end) {
      if (!isFixed(end))
        spread(end, *causes[queue.front()]);
    });
}

std::string Explainer::name(End end) const {
  const FormatGraph::Node &node = graph.nodes[end.port.node];
  std::string text =
      end.isResult
          ? nameProducer(graph.tensors[node.outputs[end.port.index]].value)
          : nameConsumer(*node.operands[end.port.index]);
  StringRef type = chosen[end.port.node]->type;
  return type.empty() ? text : (text + " (" + type + ")").str();
}

std::string Explainer::describeEnd(End end) const {
  Operation *op = graph.nodes[end.port.node].op;
  std::string form = describe(formAt(*chosen[end.port.node], end));
  StringRef verb = end.isResult ? "write" : "read";
  if (!op || isa<func::ReturnOp>(op))
    return llvm::formatv("{0} {1} as {2}", name(end), op ? "leaves" : "arrives",
                         form);
  if (isFixed(end))
    return llvm::formatv("{0} must {1} {2}", name(end), verb, form);
  const std::optional<End> &cause = causes[end.port.node];
  return llvm::formatv("{0} {1}s {2} {3}", name(end), verb, form,
                       cause ? "to match " + name(*cause) : "by choice");
}

std::string Explainer::explain(size_t index, const TensorPlan &plan,
                               size_t step) const {
  auto passesStep = [&](const TensorPlan::Use &use) {
    std::optional<size_t> at = use.step;
    while (at && at != step)
      at = plan.steps[*at].source;
    return at.has_value();
  };
  const FormatGraph::Tensor &tensor = graph.tensors[index];
  End reader{tensor.consumers[llvm::find_if(plan.uses, passesStep) -
                              plan.uses.begin()],
             false};
  const Form &wanted = formAt(*chosen[reader.port.node], reader);
  std::string text = describeEnd({tensor.producer, true});
  if (tensor.detour)
    text +=
        ", but is pinned to " + describe({plan.produced.dtype, *tensor.detour});
  else if (wanted.layout == plan.produced.layout &&
           wanted.padding < plan.produced.padding)
    text += ", with padding that its reader cannot take";
  return text + ", and " + describeEnd(reader);
}

void tbe::explainConversions(const FormatGraph &graph,
                             ArrayRef<const Row *> chosen, FormatPlan &plan) {
  Explainer explainer(graph, chosen);
  for (auto [index, tensor] : llvm::enumerate(plan.tensors))
    for (auto [position, step] : llvm::enumerate(tensor.steps))
      if (step.bytes != 0 &&
          step.form.layout !=
              (step.source ? tensor.steps[*step.source].form : tensor.produced)
                  .layout)
        step.reason = explainer.explain(index, tensor, position);
}
