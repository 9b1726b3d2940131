#include "Formula.h"

#include "llvm/ADT/SmallString.h"

#include <bit>
#include <cmath>

using namespace llvm;
using namespace tbe;
using namespace tbe::ascendc;

NodeId Formula::add(Node &&node) {
  SmallVector<uint32_t, 16> words = {
      node.kind, static_cast<uint32_t>(node.type),
      std::bit_cast<uint32_t>(node.value),
      static_cast<uint32_t>(node.comparison), node.access.argument};
  words.append(node.operands.begin(), node.operands.end());
  words.append(node.bound.begin(), node.bound.end());
  SmallString<256> key(StringRef(reinterpret_cast<const char *>(words.data()),
                                 words.size_in_bytes()));
  if (node.kind == Node::Count)
    key += node.size.str();
  if (node.kind == Node::Load)
    node.access.address.addToKey(key);
  auto [entry, isNew] = known.try_emplace(key, nodes.size());
  if (!isNew)
    return entry->second;

  node.free.clear();
  for (const Linear::Term &term : node.access.address.terms)
    node.free.push_back(term.loop);
  for (NodeId operand : node.operands)
    node.free.append(nodes[operand].free);
  erase_if(node.free, [&](LoopId id) { return is_contained(node.bound, id); });
  sort(node.free);
  node.free.erase(llvm::unique(node.free), node.free.end());
  if (node.label.empty())
    node.label = label;
  constexpr size_t kUsualNodes = 32;
  nodes.reserve(kUsualNodes);
  nodes.push_back(std::move(node));
  return entry->second;
}

NodeId Formula::constant(double value) {
  return add({.kind = Node::Constant, .value = static_cast<float>(value)});
}

std::optional<float> Formula::constantOf(NodeId id) const {
  return nodes[id].kind == Node::Constant ? std::optional(nodes[id].value)
                                          : std::nullopt;
}

NodeId Formula::apply(Node::Kind kind, ArrayRef<NodeId> operands) {
  Node node{kind, SmallVector<NodeId, 4>(operands)};
  if (operands.size() != 2)
    return add(std::move(node));
  // The calls with a scalar take it second.
  if (kind != Node::Sub && kind != Node::Div && constantOf(operands[0]))
    std::swap(node.operands[0], node.operands[1]);
  std::optional<float> scalar = constantOf(node.operands[1]);
  if (scalar && kind == Node::Sub)
    return apply(Node::Add, {operands[0], constant(-*scalar)});
  if (int exponent = 0; scalar && kind == Node::Div &&
                        std::frexp(*scalar, &exponent) == 0.5F &&
                        std::isnormal(1 / *scalar))
    return apply(Node::Mul, {operands[0], constant(1 / *scalar)});
  if ((scalar == 1 && kind == Node::Mul) || (scalar == 0 && kind == Node::Add))
    return node.operands[0];
  return add(std::move(node));
}

NodeId Formula::select(Comparison comparison, NodeId a, NodeId b, NodeId ifTrue,
                       NodeId ifFalse) {
  // Abs and LeakyRelu are spelled as a choice between x and a multiple of it.
  if (const Node &other = nodes[ifTrue];
      comparison == Comparison::LT && constantOf(b) == 0 && ifFalse == a &&
      other.kind == Node::Mul && other.operands[0] == a) {
    std::optional<float> slope = constantOf(other.operands[1]);
    if (slope == -1)
      return apply(Node::Abs, a);
    if (slope && slope > 0)
      return apply(slope < 1 ? Node::Max : Node::Min, {a, ifTrue});
  }
  return add({.kind = Node::Select,
              .operands = {a, b, ifTrue, ifFalse},
              .comparison = comparison});
}

NodeId Formula::select(NodeId condition, NodeId ifTrue, NodeId ifFalse) {
  const Node &test = nodes[condition];
  if (test.kind == Node::Select && constantOf(test.operands[2]) == 1 &&
      constantOf(test.operands[3]) == 0)
    return select(test.comparison, test.operands[0], test.operands[1], ifTrue,
                  ifFalse);
  return select(Comparison::NE, condition, constant(0), ifTrue, ifFalse);
}

NodeId Formula::cast(NodeId id, DataType type) {
  const Node &node = nodes[id];
  if (node.type == type)
    return id;
  if (node.kind == Node::Constant)
    return add({.kind = Node::Constant, .type = type, .value = node.value});
  if (node.type != DataType::Float32 && type != DataType::Float32)
    return cast(widen(id), type);
  if (node.kind == Node::Cast && node.type == DataType::Float32 &&
      nodes[node.operands[0]].type == type)
    return node.operands[0];
  return add({Node::Cast, {id}, type});
}
