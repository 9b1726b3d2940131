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
  static mlir::FailureOr<KernelGraph> build(mlir::func::FuncOp function);

  bool contains(mlir::Operation *op) const { return nodeOfOp.contains(op); }
  Node nodeOf(mlir::Operation *op) const { return nodeOfOp.at(op); }
  llvm::ArrayRef<mlir::Operation *> membersOf(Node node) const {
    return nodes[node].members;
  }

  /// These may list a node more than once.
  llvm::SmallVector<Node> predecessors(Node node) const {
    return resolve(node, nodes[node].before);
  }
  llvm::SmallVector<Node> successors(Node node) const {
    return resolve(node, nodes[node].after);
  }

  /// Sorts operators into the order that the function has them in.
  void sort(llvm::MutableArrayRef<mlir::Operation *> ops) const;

  /// Follows at most `effort` edges.
  Search search(llvm::ArrayRef<mlir::Operation *> members,
                size_t effort = SIZE_MAX) const;

  /// `members` must make no cycle.
  void merge(llvm::ArrayRef<mlir::Operation *> members);

  /// All nodes, as close to the function's order as the dependences allow.
  /// Shorter if there is a cycle.
  std::vector<Node> order() const;

  /// One more than the largest node.
  size_t size() const { return nodes.size(); }

private:
  struct Entry {
    /// Empty once it is merged into another.
    llvm::SmallVector<mlir::Operation *, 1> members;
    llvm::SmallVector<mlir::Operation *, 2> before, after;
    size_t rank = 0;
  };

  void addEdges(mlir::func::FuncOp function);
  llvm::SmallVector<Node> resolve(Node node,
                                  llvm::ArrayRef<mlir::Operation *> ends) const;

  std::vector<Entry> nodes;
  llvm::DenseMap<mlir::Operation *, Node> nodeOfOp, positionOf;
};

} // namespace tbe

#endif // TBE_LIB_ANALYSIS_KERNELGRAPH_H
