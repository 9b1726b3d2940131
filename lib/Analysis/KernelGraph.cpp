#include "KernelGraph.h"

#include "llvm/ADT/SetVector.h"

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

void KernelGraph::addEdges(func::FuncOp function) {
  // A view signals when its source is written, and makes its readers wait.
  DenseMap<Attribute, SmallVector<Operation *, 1>> signallers;
  function.walk([&](KernelOpInterface op) {
    for (Attribute token : tokens(op, TbeDialect::kSignalsAttr))
      signallers[token].push_back(producerOf(op->getResult(0)));
  });
  for (Entry &entry : nodes) {
    Operation *op = entry.members.front();
    auto addEdge = [&](Operation *from) {
      if (!contains(from))
        return;
      entry.before.push_back(from);
      nodes[nodeOf(from)].after.push_back(op);
    };
    auto addWaits = [&](Operation *waiter) {
      for (Attribute token : tokens(waiter, TbeDialect::kWaitsAttr))
        llvm::for_each(signallers[token], addEdge);
    };
    addWaits(op);
    for (Value operand : op->getOperands()) {
      addEdge(producerOf(operand));
      for (Value source = viewSource(operand); operand != source;
           operand = operand.getDefiningOp()->getOperand(0))
        addWaits(operand.getDefiningOp());
    }
  }
}

FailureOr<KernelGraph> KernelGraph::build(func::FuncOp function) {
  KernelGraph graph;
  for (Operation &op : function.getOps()) {
    for (KernelOpInterface kernel : kernelsOf(&op)) {
      graph.positionOf[kernel] = graph.nodeOfOp[kernel] = graph.nodes.size();
      graph.nodes.push_back({{kernel}, {}, {}, SIZE_MAX});
    }
  }
  graph.addEdges(function);
  for (auto [rank, node] : llvm::enumerate(graph.order()))
    graph.nodes[node].rank = rank;
  for (const Entry &entry : graph.nodes)
    if (entry.rank == SIZE_MAX)
      return entry.members.front()->emitOpError(
          "can never run: its tokens and operands wait for each other in a "
          "cycle");

  for (FusedOp group : function.getOps<FusedOp>())
    if (auto members = llvm::to_vector_of<Operation *>(kernelsOf(group));
        !graph.search(members).detour)
      graph.merge(members);
  return graph;
}

SmallVector<KernelGraph::Node>
KernelGraph::resolve(Node node, ArrayRef<Operation *> ends) const {
  SmallVector<Node> result;
  for (Operation *end : ends)
    if (Node other = nodeOf(end); other != node)
      result.push_back(other);
  return result;
}

void KernelGraph::sort(MutableArrayRef<Operation *> ops) const {
  llvm::sort(ops, [&](Operation *a, Operation *b) {
    return positionOf.at(a) < positionOf.at(b);
  });
}

KernelGraph::Search KernelGraph::search(ArrayRef<Operation *> members,
                                        size_t effort) const {
  llvm::SmallSetVector<Node, 8> inside;
  size_t first = SIZE_MAX, last = 0;
  for (Operation *member : members) {
    inside.insert(nodeOf(member));
    first = std::min(first, nodes[nodeOf(member)].rank);
    last = std::max(last, nodes[nodeOf(member)].rank);
  }
  Search result;
  for (bool forward : {true, false}) {
    llvm::SmallSetVector<Node, 8> seen = inside;
    for (size_t i = 0; i < seen.size(); ++i) {
      const Entry &entry = nodes[seen[i]];
      if (entry.rank == (forward ? last : first))
        continue;
      for (Operation *end : forward ? entry.after : entry.before) {
        Node next = nodeOf(end);
        result.gaveUp = effort-- == 0;
        result.detour = i >= inside.size() && inside.contains(next)
                            ? entry.members.front()
                            : nullptr;
        if (result.gaveUp || result.detour)
          return result;
        if (nodes[next].rank > first && nodes[next].rank < last)
          seen.insert(next);
      }
    }
    (forward ? result.after : result.before)
        .assign(seen.begin() + inside.size(), seen.end());
  }
  return result;
}

void KernelGraph::merge(ArrayRef<Operation *> members) {
  Search found = search(members);
  llvm::SmallSetVector<Node, 8> inside;
  for (Operation *member : members)
    inside.insert(nodeOf(member));

  // The nodes involved trade their ranks among themselves.
  SmallVector<size_t> ranks;
  for (Node node : llvm::concat<const Node>(std::as_const(found.before), inside,
                                            std::as_const(found.after)))
    ranks.push_back(nodes[node].rank);
  llvm::sort(ranks);
  auto assign = [&](MutableArrayRef<Node> some, ArrayRef<size_t> theirs) {
    llvm::sort(some,
               [&](Node a, Node b) { return nodes[a].rank < nodes[b].rank; });
    for (auto [node, rank] : llvm::zip_equal(some, theirs))
      nodes[node].rank = rank;
  };
  assign(found.before, ArrayRef(ranks).take_front(found.before.size()));
  assign(found.after, ArrayRef(ranks).take_back(found.after.size()));

  // It takes the place of its last member, which all its inputs precede.
  Node leader = *llvm::max_element(inside);
  Entry merged{.rank = ranks[found.before.size()]};
  for (Node node : inside) {
    Entry part = std::exchange(nodes[node], {});
    merged.members.append(part.members);
    merged.before.append(part.before);
    merged.after.append(part.after);
  }
  for (Operation *member : merged.members)
    nodeOfOp[member] = leader;
  for (auto *ends : {&merged.before, &merged.after})
    llvm::erase_if(*ends,
                   [&](Operation *end) { return nodeOf(end) == leader; });
  sort(merged.members);
  nodes[leader] = std::move(merged);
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
    for (Node next : successors(result.back()))
      if (--waiting[next] == 0)
        ready.push(next);
  }
  return result;
}
