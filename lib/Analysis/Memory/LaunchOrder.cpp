#include "tbe/Analysis/LaunchOrder.h"

#include "Analysis/KernelGraph.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace tbe;
using Node = KernelGraph::Node;

static Operation *launchOf(const KernelGraph &graph, Node node) {
  Operation *member = graph.membersOf(node).front();
  return isa<FusedOp>(member->getParentOp()) ? member->getParentOp() : member;
}

static LaunchOrder launchesOf(const KernelGraph &graph, ArrayRef<Node> nodes) {
  LaunchOrder order;
  for (Node node : nodes)
    order.push_back(launchOf(graph, node));
  return order;
}

static FailureOr<KernelGraph> buildAcyclic(Block &block) {
  FailureOr<KernelGraph> graph = KernelGraph::build(block);
  if (failed(graph))
    return failure();
  if (FusedOp group = graph->cyclicGroup())
    return group.emitOpError("makes a cycle with the tokens of its members");
  return graph;
}

/// Finishes each operand before it starts on the next.
static std::vector<Node> depthFirst(const KernelGraph &graph,
                                    ArrayRef<Node> nodes) {
  std::vector<Node> order;
  std::vector<bool> seen(graph.size());
  std::vector<std::pair<Node, SmallVector<Node>>> stack;
  auto visit = [&](Node node) {
    if (seen[node])
      return;
    seen[node] = true;
    stack.emplace_back(
        node, llvm::to_vector(llvm::reverse(graph.predecessors(node))));
  };
  for (Node root : nodes) {
    if (graph.successors(root).empty())
      visit(root);
    while (!stack.empty()) {
      if (SmallVector<Node> &pending = stack.back().second; !pending.empty()) {
        visit(pending.pop_back_val());
        continue;
      }
      order.push_back(stack.back().first);
      stack.pop_back();
    }
  }
  return order;
}

/// Always takes the ready launch that adds the fewest live bytes.
static std::vector<Node> leastGrowth(const KernelGraph &graph,
                                     ArrayRef<Node> nodes) {
  std::vector<SmallVector<Value>> reads(graph.size());
  std::vector<size_t> waiting(graph.size());
  std::vector<int64_t> written(graph.size());
  DenseMap<Value, std::pair<size_t, int64_t>> readersAndBytes;
  std::vector<Node> ready, order;
  for (Node node : llvm::reverse(nodes)) {
    llvm::SmallSetVector<Value, 4> sources;
    for (OpOperand *operand : outsideOperands(launchOf(graph, node)))
      if (producerOf(operand->get()))
        sources.insert(viewSource(operand->get()));
    for (Value source : reads[node] = llvm::to_vector(sources))
      readersAndBytes[source] = {readersAndBytes[source].first + 1,
                                 storageBytes(source)};
    for (Value result : launchOf(graph, node)->getResults())
      written[node] += storageBytes(result);
    waiting[node] = graph.predecessors(node).size();
    if (waiting[node] == 0)
      ready.push_back(node);
  }
  auto growth = [&](Node node) {
    int64_t bytes = written[node];
    for (Value source : reads[node])
      if (auto [readers, size] = readersAndBytes[source]; readers == 1)
        bytes -= size;
    return bytes;
  };
  // Only the latest to become ready compete, which keeps a wide graph linear.
  constexpr ptrdiff_t kContenders = 16;
  while (!ready.empty()) {
    auto best = std::ranges::min_element(
        ready.rbegin(),
        ready.rbegin() + std::min(kContenders, std::ssize(ready)), {}, growth);
    order.push_back(*best);
    ready.erase(std::prev(best.base()));
    for (Value source : reads[order.back()])
      --readersAndBytes[source].first;
    for (SmallVector<Node> successors = graph.successors(order.back());
         Node next : llvm::reverse(successors))
      if (--waiting[next] == 0)
        ready.push_back(next);
  }
  return order;
}

FailureOr<LaunchOrder> tbe::dependenceOrder(Block &block) {
  FailureOr<KernelGraph> graph = buildAcyclic(block);
  if (failed(graph))
    return failure();
  return launchesOf(*graph, graph->order());
}

FailureOr<std::vector<LaunchOrder>> tbe::candidateOrders(Block &block) {
  FailureOr<KernelGraph> graph = buildAcyclic(block);
  if (failed(graph))
    return failure();
  std::vector<Node> given = graph->order();
  std::vector<LaunchOrder> orders = {launchesOf(*graph, given)};
  for (auto reorder : {depthFirst, leastGrowth})
    if (LaunchOrder order = launchesOf(*graph, reorder(*graph, given));
        !llvm::is_contained(orders, order))
      orders.push_back(std::move(order));
  return orders;
}
