// Which kernels of a function must run before which.

#ifndef TBE_LIB_ANALYSIS_KERNELGRAPH_H
#define TBE_LIB_ANALYSIS_KERNELGRAPH_H

#include "tbe/Dialect/IR/TbeOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tbe {

/// The operator that writes the bytes of `value`, through views and out of
/// groups. Null for an input or a constant.
mlir::Operation *producerOf(mlir::Value value);

/// The data and control dependences between operators, of which sets can be
/// merged into one node. It keeps a topological order as Pearce and Kelly do,
/// so a search for a cycle visits only what lies between the members.
class KernelGraph {
public:
  using Node = unsigned;

  struct Search {
    /// An outside operator on a path that leaves the members and comes back.
    mlir::Operation *detour = nullptr;
    bool gaveUp = false;
    /// The nodes between the members that lead to them, and that follow them.
    llvm::SmallVector<Node> before, after;
  };

  /// Each tbe.fused that makes no cycle starts as one node. Emits an error if
  /// the tokens make one without any group.
  static mlir::FailureOr<KernelGraph> build(mlir::Block &block);

  /// In the order of the function.
  llvm::ArrayRef<mlir::Operation *> operators() const { return ops; }
  /// Where `operators` has it, if it is a kernel.
  std::optional<unsigned> positionOf(mlir::Operation *op) const;

  Node nodeOf(mlir::Operation *op) const { return nodeAt[positions.at(op)]; }
  Node nodeAtPosition(unsigned position) const { return nodeAt[position]; }
  llvm::ArrayRef<mlir::Operation *> membersOf(Node node) const {
    return nodes[node].members;
  }

  /// These may list a node more than once.
  llvm::SmallVector<Node> predecessors(Node node) const {
    return resolve(nodes[node].before);
  }
  llvm::SmallVector<Node> successors(Node node) const {
    return resolve(nodes[node].after);
  }

  /// Follows at most `effort` edges.
  Search search(llvm::ArrayRef<mlir::Operation *> members,
                size_t effort = SIZE_MAX) const;

  /// False, and does nothing, if `members` make a cycle.
  bool merge(llvm::ArrayRef<mlir::Operation *> members);

  /// All nodes, as close to the function's order as the dependences allow.
  /// Shorter if there is a cycle.
  std::vector<Node> order() const;

  /// The first tbe.fused that did not start as one node, if any.
  FusedOp cyclicGroup() const { return cyclic; }

  /// One more than the largest node.
  size_t size() const { return nodes.size(); }

private:
  struct Entry {
    /// Empty once it is merged into another.
    llvm::SmallVector<mlir::Operation *, 1> members;
    /// The positions of operators in other nodes.
    llvm::SmallVector<unsigned, 2> before, after;
  };
  using Signallers =
      llvm::DenseMap<mlir::Attribute, llvm::SmallVector<mlir::Operation *, 1>>;

  void addEdges(const Signallers &signallers);
  llvm::SmallVector<Node> resolve(llvm::ArrayRef<unsigned> ends) const;
  llvm::SmallVector<Node>
  nodesOf(llvm::ArrayRef<mlir::Operation *> members) const;
  Search search(llvm::ArrayRef<Node> inside, size_t effort) const;

  std::vector<mlir::Operation *> ops;
  llvm::DenseMap<mlir::Operation *, unsigned> positions;
  /// A node is numbered like the position of its last member.
  std::vector<Node> nodeAt;
  std::vector<Entry> nodes;
  std::vector<unsigned> ranks;
  FusedOp cyclic;
  /// What searches have visited. Each has higher marks than those before it.
  mutable std::vector<uint64_t> marks;
  mutable uint64_t lastMark = 0;
};

} // namespace tbe

#endif // TBE_LIB_ANALYSIS_KERNELGRAPH_H
