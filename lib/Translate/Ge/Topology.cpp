#include "Topology.h"

#include "llvm/ADT/StringExtras.h"

#include <map>
#include <queue>

using namespace mlir;
using namespace tbe;
using namespace tbe::ge;

Location ge::locate(const OpDef &node, Location file) {
  return NameLoc::get(StringAttr::get(file.getContext(), node.name()), file);
}

static SmallVector<int> predecessors(const Topology::Edges &edges) {
  SmallVector<int> nodes = edges.control;
  for (const std::optional<Topology::Port> &port : edges.data)
    if (port)
      nodes.push_back(port->node);
  return nodes;
}

/// Every node that still waits has a predecessor that does, so a walk back
/// through them ends in a cycle.
static LogicalResult reportCycle(const GraphDef &graph,
                                 const Topology &topology,
                                 ArrayRef<size_t> waiting, Location file) {
  auto waits = [&](int node) { return waiting[node] != 0; };
  llvm::SetVector<int> path;
  int node = *llvm::find_if(llvm::seq(graph.op_size()), waits);
  while (path.insert(node))
    node = *llvm::find_if(predecessors(topology.edges[node]), waits);
  constexpr size_t kMostNames = 8;
  SmallVector<std::string> names = {graph.op(node).name()};
  for (int step : llvm::reverse(path)) {
    if (names.size() == kMostNames && step != node) {
      names.push_back("...");
      break;
    }
    names.push_back(graph.op(step).name());
    if (step == node)
      break;
  }
  return emitError(locate(graph.op(node), file))
         << "this node is on a cycle: " << llvm::join(names, " -> ");
}

static LogicalResult sortNodes(const GraphDef &graph, Topology &topology,
                               Location file) {
  std::vector<SmallVector<int>> successors(graph.op_size());
  std::vector<size_t> waiting(graph.op_size());
  std::priority_queue<int, std::vector<int>, std::greater<>> ready;
  for (int node : llvm::seq(graph.op_size())) {
    for (int before : predecessors(topology.edges[node])) {
      successors[before].push_back(node);
      ++waiting[node];
    }
    if (waiting[node] == 0)
      ready.push(node);
  }
  while (!ready.empty()) {
    topology.order.push_back(ready.top());
    ready.pop();
    for (int next : successors[topology.order.back()])
      if (--waiting[next] == 0)
        ready.push(next);
  }
  if (std::ssize(topology.order) != graph.op_size())
    return reportCycle(graph, topology, waiting, file);
  return success();
}

FailureOr<Topology> Topology::read(const GraphDef &graph, Location file) {
  llvm::StringMap<int> byName;
  std::map<int64_t, int> senders;
  for (auto [index, node] : llvm::enumerate(graph.op())) {
    if (!byName.try_emplace(node.name(), index).second)
      return emitError(locate(node, file), "two nodes have this name");
    if (node.type() == "Send")
      senders[lookup(node.attr(), "event_id").i()] = static_cast<int>(index);
  }
  auto resolve = [&](StringRef edge, Location loc) -> FailureOr<Port> {
    auto [name, number] = edge.rsplit(':');
    int output = 0;
    if (number.getAsInteger(10, output) || output < -1)
      return emitError(loc) << "the edge '" << edge << "' is not node:output";
    auto found = byName.find(name);
    if (found == byName.end())
      return emitError(loc) << "the edge '" << edge << "' dangles: graph '"
                            << graph.name() << "' has no such node";
    if (int count = graph.op(found->second).output_desc_size(); output >= count)
      return emitError(loc)
             << "the edge '" << edge << "' dangles: that node has " << count
             << " output(s)";
    return Port{found->second, output};
  };

  Topology topology;
  for (const OpDef &node : graph.op()) {
    Edges &edges = topology.edges.emplace_back();
    for (const std::string &edge : node.input()) {
      if (edge.empty()) {
        edges.data.emplace_back();
        continue;
      }
      FailureOr<Port> port = resolve(edge, locate(node, file));
      if (failed(port))
        return failure();
      if (port->output < 0)
        edges.control.push_back(port->node);
      else
        edges.data.emplace_back(*port);
    }
    while (!edges.data.empty() && !edges.data.back())
      edges.data.pop_back();
    if (auto sender = senders.find(lookup(node.attr(), "event_id").i());
        node.type() == "Recv" && sender != senders.end())
      edges.control.push_back(sender->second);
  }
  for (const std::string &edge : graph.output()) {
    FailureOr<Port> port = resolve(edge, file);
    if (failed(port))
      return failure();
    if (port->output >= 0)
      topology.outputs.push_back(*port);
  }
  if (failed(sortNodes(graph, topology, file)))
    return failure();
  return topology;
}
