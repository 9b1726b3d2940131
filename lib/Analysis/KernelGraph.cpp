#include "KernelGraph.h"

#include "llvm/ADT/SetVector.h"

#include <numeric>
#include <queue>

using namespace mlir;
using namespace tbe;

Operation *tbe::producerOf(Value value) {
  value = viewSource(value);
  if (auto group = value.getDefiningOp<FusedOp>())
    value = group.getBody()->back().getOperand(
        cast<OpResult>(value).getResultNumber());
  return value.getDefiningOp<KernelOpInterface>();
}

static ArrayRef<Attribute> tokens(Operation *op, StringRef name) {
  auto list = dyn_cast_or_null<ArrayAttr>(op->getDiscardableAttr(name));
  return list ? list.getValue() : ArrayRef<Attribute>();
}

void KernelGraph::addEdges(const Signallers &signallers) {
  for (auto [position, op] : llvm::enumerate(ops)) {
    Node node = nodeAt[position];
    auto addEdge = [&](Operation *producer) {
      std::optional<unsigned> from = positionOf(producer);
      if (!from || (nodeAt[*from] == node && *from != position))
        return;
      nodes[node].before.push_back(*from);
      nodes[nodeAt[*from]].after.push_back(position);
    };
    auto addWaits = [&](Operation *waiter) {
      for (Attribute token : tokens(waiter, TbeDialect::kWaitsAttr))
        llvm::for_each(signallers.lookup(token), addEdge);
    };
    if (!signallers.empty())
      addWaits(op);
    for (Value operand : op->getOperands()) {
      addEdge(producerOf(operand));
      for (Value source = signallers.empty() ? operand : viewSource(operand);
           operand != source; operand = operand.getDefiningOp()->getOperand(0))
        addWaits(operand.getDefiningOp());
    }
  }
}

FailureOr<KernelGraph> KernelGraph::build(Block &block) {
  KernelGraph graph;
  // A view signals when its source is written, and makes its readers wait.
  Signallers signallers;
  auto addSignals = [&](Operation &op) {
    for (Attribute token : tokens(&op, TbeDialect::kSignalsAttr))
      signallers[token].push_back(producerOf(op.getResult(0)));
  };
  for (Operation &op : block) {
    addSignals(op);
    if (auto group = dyn_cast<FusedOp>(op))
      llvm::for_each(*group.getBody(), addSignals);
    llvm::append_range(graph.ops, kernelsOf(&op));
    graph.nodeAt.resize(graph.ops.size(), graph.ops.size() - 1);
  }
  // Only tokens can make a group part of a cycle.
  if (!signallers.empty())
    std::iota(graph.nodeAt.begin(), graph.nodeAt.end(), 0);
  graph.nodes.resize(graph.ops.size());
  graph.marks.resize(graph.ops.size());
  graph.positions.reserve(graph.ops.size());
  for (auto [position, op] : llvm::enumerate(graph.ops)) {
    graph.positions[op] = position;
    graph.nodes[graph.nodeAt[position]].members.push_back(op);
  }
  graph.addEdges(signallers);

  graph.ranks.resize(graph.nodes.size(), UINT_MAX);
  for (auto [rank, node] : llvm::enumerate(graph.order()))
    graph.ranks[node] = rank;
  for (auto [op, node] : llvm::zip_equal(graph.ops, graph.nodeAt))
    if (graph.ranks[node] == UINT_MAX)
      return op->emitOpError(
          "can never run: its tokens and operands wait for each other in a "
          "cycle");
  if (!signallers.empty())
    for (FusedOp group : block.getOps<FusedOp>())
      if (!graph.merge(llvm::to_vector_of<Operation *>(kernelsOf(group))) &&
          !graph.cyclic)
        graph.cyclic = group;
  return graph;
}

std::optional<unsigned> KernelGraph::positionOf(Operation *op) const {
  auto found = positions.find(op);
  return found == positions.end() ? std::nullopt : std::optional(found->second);
}

SmallVector<KernelGraph::Node>
KernelGraph::resolve(ArrayRef<unsigned> ends) const {
  return llvm::map_to_vector(ends, [&](unsigned end) { return nodeAt[end]; });
}

SmallVector<KernelGraph::Node>
KernelGraph::nodesOf(ArrayRef<Operation *> members) const {
  llvm::SmallSetVector<Node, 8> inside;
  for (Operation *member : members)
    inside.insert(nodeOf(member));
  return {inside.begin(), inside.end()};
}

KernelGraph::Search KernelGraph::search(ArrayRef<Operation *> members,
                                        size_t effort) const {
  return search(nodesOf(members), effort);
}

KernelGraph::Search KernelGraph::search(ArrayRef<Node> inside,
                                        size_t effort) const {
  unsigned first = UINT_MAX, last = 0;
  for (Node node : inside) {
    first = std::min(first, ranks[node]);
    last = std::max(last, ranks[node]);
  }
  Search result;
  for (bool forward : {true, false}) {
    SmallVector<Node, 32> queue(inside);
    uint64_t member = ++lastMark, reached = ++lastMark;
    for (Node node : inside)
      marks[node] = member;
    for (size_t i = 0; i < queue.size(); ++i) {
      if (ranks[queue[i]] == (forward ? last : first))
        continue;
      const Entry &entry = nodes[queue[i]];
      for (unsigned end : forward ? entry.after : entry.before) {
        if (effort-- == 0)
          return {.gaveUp = true};
        Node next = nodeAt[end];
        if (ranks[next] < first || ranks[next] > last)
          continue;
        if (marks[next] == member && i >= inside.size())
          return {.detour = entry.members.front()};
        if (marks[next] < member) {
          marks[next] = reached;
          queue.push_back(next);
        }
      }
    }
    (forward ? result.after : result.before)
        .assign(queue.begin() + inside.size(), queue.end());
  }
  return result;
}

bool KernelGraph::merge(ArrayRef<Operation *> members) {
  SmallVector<Node> inside = nodesOf(members);
  Search found = search(inside, SIZE_MAX);
  if (found.detour || inside.size() < 2)
    return !found.detour;

  // The nodes involved trade their ranks among themselves.
  SmallVector<unsigned> traded;
  for (ArrayRef<Node> some :
       {ArrayRef(found.before), ArrayRef(inside), ArrayRef(found.after)})
    for (Node node : some)
      traded.push_back(ranks[node]);
  std::ranges::sort(traded);
  auto assign = [&](MutableArrayRef<Node> some, ArrayRef<unsigned> theirs) {
    llvm::sort(some, [&](Node a, Node b) { return ranks[a] < ranks[b]; });
    for (auto [node, rank] : llvm::zip_equal(some, theirs))
      ranks[node] = rank;
  };
  assign(found.before, ArrayRef(traded).take_front(found.before.size()));
  assign(found.after, ArrayRef(traded).take_back(found.after.size()));

  // It takes the place of its last member, which all its inputs precede.
  Node leader = *llvm::max_element(inside);
  ranks[leader] = traded[found.before.size()];
  Entry merged;
  SmallVector<unsigned, 32> places;
  for (Node node : inside) {
    Entry part = std::exchange(nodes[node], {});
    for (Operation *member : part.members)
      nodeAt[places.emplace_back(positions.at(member))] = leader;
    merged.before.append(part.before);
    merged.after.append(part.after);
  }
  for (auto *ends : {&merged.before, &merged.after})
    llvm::erase_if(*ends, [&](unsigned end) { return nodeAt[end] == leader; });
  std::ranges::sort(places);
  merged.members.reserve(places.size());
  for (unsigned place : places)
    merged.members.push_back(ops[place]);
  nodes[leader] = std::move(merged);
  return true;
}

std::vector<KernelGraph::Node> KernelGraph::order() const {
  std::priority_queue<Node, std::vector<Node>, std::greater<>> ready;
  std::vector<size_t> waiting(nodes.size());
  for (auto [node, entry] : llvm::enumerate(nodes)) {
    waiting[node] = entry.before.size();
    if (entry.before.empty() && !entry.members.empty())
      ready.push(node);
  }
  std::vector<Node> result;
  while (!ready.empty()) {
    result.push_back(ready.top());
    ready.pop();
    for (unsigned end : nodes[result.back()].after)
      if (--waiting[nodeAt[end]] == 0)
        ready.push(nodeAt[end]);
  }
  return result;
}
