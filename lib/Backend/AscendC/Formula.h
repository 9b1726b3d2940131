// What a kernel computes for one element, as a graph of vector calls.

#ifndef TBE_LIB_BACKEND_ASCENDC_FORMULA_H
#define TBE_LIB_BACKEND_ASCENDC_FORMULA_H

#include "Domain.h"
#include "tbe/Layout/DataType.h"

#include "llvm/ADT/StringMap.h"

namespace tbe::ascendc {

using NodeId = unsigned;

enum class Comparison : uint8_t { LT, LE, GT, GE, EQ, NE };

/// The type in which elements of `stored` lie in a tile.
inline DataType carrierOf(DataType stored) {
  return stored == DataType::Float32 || stored == DataType::BFloat16
             ? DataType::Float32
             : DataType::Float16;
}

/// The elements of one of the kernel's tensors at `address`.
struct Access {
  unsigned argument = 0;
  DataType stored = DataType::Float32;
  Linear address;
};

/// All arithmetic is in float32. A bool is 0 or 1.
struct Node {
  enum Kind : uint8_t {
    Constant,
    /// The value of `size`.
    Count,
    Load,
    Cast,
    Abs,
    Exp,
    Ln,
    Sqrt,
    Add,
    Sub,
    Mul,
    Div,
    Max,
    Min,
    /// Compares its first two operands, and takes one of the other two.
    Select,
    /// These two combine their operand over `bound`.
    Sum,
    Greatest,
  };

  bool reduces() const { return kind >= Sum; }

  Kind kind;
  llvm::SmallVector<NodeId, 4> operands;
  DataType type = DataType::Float32;
  float value = 0;
  Size size;
  Comparison comparison = Comparison::LT;
  Access access;
  llvm::SmallVector<LoopId, 2> bound;
  /// The loops that it varies with, in order.
  llvm::SmallVector<LoopId, 4> free;
  /// The operator that it is a step of, for a comment.
  llvm::StringRef label;
};

/// Equal nodes are one, and a node comes after its operands.
class Formula {
public:
  const Node &operator[](NodeId id) const { return nodes[id]; }
  llvm::ArrayRef<Node> all() const { return nodes; }

  NodeId add(Node &&node);
  NodeId constant(double value);
  NodeId apply(Node::Kind kind, llvm::ArrayRef<NodeId> operands);
  NodeId select(Comparison comparison, NodeId a, NodeId b, NodeId ifTrue,
                NodeId ifFalse);
  NodeId select(NodeId condition, NodeId ifTrue, NodeId ifFalse);
  NodeId cast(NodeId id, DataType type);
  NodeId widen(NodeId id) { return cast(id, DataType::Float32); }

  std::optional<float> constantOf(NodeId id) const;

  /// Makes copies cheaper. No node may be added after it.
  void close() { known = {}; }

  /// For the nodes that are added from now on.
  llvm::StringRef label;

private:
  llvm::SmallVector<Node, 0> nodes;
  llvm::StringMap<NodeId> known;
};

/// A node that arithmetic operators build on.
struct Term {
  Term apply(Node::Kind kind) const {
    return {formula, formula->apply(kind, id)};
  }
  Term apply(Node::Kind kind, Term other) const {
    return {formula, formula->apply(kind, {id, other.id})};
  }
  Term like(double value) const { return {formula, formula->constant(value)}; }
  Term clamp(double low, double high) const {
    return apply(Node::Max, like(low)).apply(Node::Min, like(high));
  }

  Formula *formula;
  NodeId id;
};

#define TBE_TERM_OPERATOR(symbol, kind)                                        \
  inline Term operator symbol(Term a, Term b) {                                \
    return a.apply(Node::kind, b);                                             \
  }                                                                            \
  inline Term operator symbol(Term a, double b) { return a symbol a.like(b); }
TBE_TERM_OPERATOR(+, Add)
TBE_TERM_OPERATOR(-, Sub)
TBE_TERM_OPERATOR(*, Mul)
TBE_TERM_OPERATOR(/, Div)
#undef TBE_TERM_OPERATOR

} // namespace tbe::ascendc

#endif // TBE_LIB_BACKEND_ASCENDC_FORMULA_H
