// The two format strategies that ours is compared with.

#include "FormatGraph.h"

using namespace mlir;
using namespace tbe;

using Port = FormatGraph::Port;

static auto portsOf(const Row &row) {
  return llvm::concat<const Form>(row.operands, row.results);
}

static int64_t countBlocked(const Row &row) {
  return llvm::count_if(portsOf(row),
                        [](const Form &form) { return !!form.layout; });
}

/// Keeps the rows that differ from `choice` only in padding or dtype.
static void keepLayoutsOf(Rows &rows, const Row &choice) {
  llvm::erase_if(rows, [&](const Row &row) {
    return !llvm::equal(
        portsOf(row), portsOf(choice),
        [](const Form &a, const Form &b) { return a.layout == b.layout; });
  });
}

void tbe::keepOriginRows(FormatGraph &graph) {
  for (FormatGraph::Node &node : graph.nodes)
    keepLayoutsOf(node.rows,
                  Row(*std::ranges::min_element(node.rows, {}, countBlocked)));
}

namespace {

/// GE judges each operator alone, and then floods the formats of heavy
/// operators outwards, depth first, without ever comparing sizes.
class GeSelector {
public:
  GeSelector(FormatGraph &graph, const Target &target)
      : graph(graph), target(target), expanded(graph.nodes.size()) {}

  void run();

private:
  /// A format that has reached a port.
  struct Arrival {
    Port port;
    bool isResult;
    LayoutAttr layout;
  };

  bool isHeavy(unsigned node) const;
  bool isSeed(unsigned node) const;
  void settleType(unsigned node);
  const Row &judge(unsigned node) const;
  void pushConsumers(unsigned tensor, LayoutAttr layout);
  void expand(unsigned node);
  void arrive(const Arrival &arrival);

  FormatGraph &graph;
  const Target &target;
  std::vector<Row> chosen;
  std::vector<bool> expanded;
  std::vector<Arrival> stack;
};

} // namespace

bool GeSelector::isHeavy(unsigned node) const {
  return target.op(graph.nodes[node].rows.front().type).heavy;
}

/// A float32 cube operator spreads nothing, since only it has C0 = 8.
bool GeSelector::isSeed(unsigned node) const {
  return isHeavy(node) && chosen[node].results[0].dtype != DataType::Float32;
}

/// GE never swaps a heavy operator for another, and where the precision mode
/// leaves a choice, an operator takes the type of its producer.
void GeSelector::settleType(unsigned node) {
  Rows &rows = graph.nodes[node].rows;
  if (isHeavy(node))
    llvm::erase_if(rows, [type = rows.front().type](const Row &row) {
      return row.type != type;
    });
  if (graph.nodes[node].inputs.empty() || rows.front().engine == Engine::View)
    return;
  auto [producer, index] = graph.tensors[graph.nodes[node].inputs[0]].producer;
  auto differs = [given = chosen[producer].results[index].dtype](
                     const Row &row) { return row.operands[0].dtype != given; };
  if (!llvm::all_of(rows, differs))
    llvm::erase_if(rows, differs);
}

const Row &GeSelector::judge(unsigned node) const {
  const Rows &rows = graph.nodes[node].rows;
  if (isHeavy(node))
    return *std::ranges::max_element(rows, {}, countBlocked);
  // An input that is already blocked keeps its format, and a view its type.
  auto cost = [&](const Row &row) {
    int64_t kept = 0, cast = 0;
    for (auto [tensor, form] :
         llvm::zip_equal(graph.nodes[node].inputs, row.operands)) {
      auto [producer, index] = graph.tensors[tensor].producer;
      const Form &given = chosen[producer].results[index];
      kept += producer == 0 && form.layout && form.layout == given.layout &&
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
  const Row &row = chosen[node];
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
    if (isa<BlockArgument>(input.value) || isConstant(input.value))
      pushConsumers(tensor, form.layout);
    else
      stack.push_back({input.producer, /*isResult=*/true, form.layout});
  }
}

void GeSelector::arrive(const Arrival &arrival) {
  auto [node, index] = arrival.port;
  if (expanded[node] || isHeavy(node))
    return;
  int64_t best = 0;
  for (const Row &row : graph.nodes[node].rows) {
    if (row.engine == Engine::View ||
        (arrival.isResult ? row.results[index] : row.operands[index]).layout !=
            arrival.layout)
      continue;
    int64_t score = 0;
    for (const Form &form : portsOf(row))
      score += form.layout == arrival.layout ? 2000 : form.layout ? 200 : 100;
    if (score > best) {
      best = score;
      chosen[node] = row;
    }
  }
  if (best > 0)
    expand(node);
}

void GeSelector::run() {
  for (unsigned node = 0; node < graph.nodes.size(); ++node) {
    settleType(node);
    chosen.push_back(judge(node));
  }
  for (unsigned node = 0; node < graph.nodes.size(); ++node) {
    if (isSeed(node))
      expand(node);
    while (!stack.empty()) {
      Arrival arrival = stack.back();
      stack.pop_back();
      arrive(arrival);
    }
  }
  for (auto [node, choice] : llvm::zip_equal(graph.nodes, chosen))
    keepLayoutsOf(node.rows, choice);
}

void tbe::keepGeRows(FormatGraph &graph, const Target &target) {
  GeSelector(graph, target).run();
}
