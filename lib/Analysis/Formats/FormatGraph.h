// A function as format inference sees it: nodes with legal rows, and tensors.

#ifndef TBE_LIB_ANALYSIS_FORMATS_FORMATGRAPH_H
#define TBE_LIB_ANALYSIS_FORMATS_FORMATGRAPH_H

#include "Boundary.h"
#include "RowSet.h"

namespace tbe {

struct FormatGraph {
  /// An operand or a result of a node.
  struct Port {
    unsigned node;
    unsigned index;
  };

  /// An operator, a constant, or the function's entry or return.
  struct Node {
    /// Null for the entry.
    mlir::Operation *op;
    const RowSet *legal;
    llvm::SmallVector<mlir::OpOperand *, 2> operands;
    /// Indices of tensors.
    llvm::SmallVector<unsigned, 2> inputs, outputs;
  };

  struct Tensor {
    mlir::Value value;
    Port producer;
    /// In the order of the nodes.
    llvm::SmallVector<Port, 2> consumers;
    /// A layout that it is pinned to, but that its producer cannot write.
    std::optional<LayoutAttr> detour;
  };

  Joins joins;
  std::vector<Node> nodes;
  std::vector<Tensor> tensors;
  /// Those whose readers count as reading their operand.
  std::vector<TransDataOp> replaced;
  llvm::StringMap<std::unique_ptr<RowSet>> rowSets;

  static mlir::FailureOr<FormatGraph> build(mlir::Block &block,
                                            const Target &target,
                                            const FormatOptions &options,
                                            const Boundary &boundary = {});
};

/// For each node, the rows that the solver may choose from.
using RowChoices = std::vector<const RowSet *>;

/// All but the blocked rows that can be no part of a cheapest plan, since
/// nothing that they connect to gains from their layout.
RowChoices usefulRows(const FormatGraph &graph);

/// The baselines keep only the rows with the formats that they would choose.
/// The solver then settles what those formats leave open, such as padding.
RowChoices originRows(const FormatGraph &graph);
RowChoices geRows(const FormatGraph &graph, const Target &target);

/// Variable n of the solution is the index of the best row for node n.
CostNetwork::Solution solveRows(const FormatGraph &graph,
                                const RowChoices &choices);

/// Such as "'conv1'", "input 'x'" and "output 'y'".
std::string nameProducer(mlir::Value value);
std::string nameConsumer(mlir::OpOperand &operand);

/// Gives each TransData of `plan` its reason. `chosen` has each node's row.
void explainConversions(const FormatGraph &graph,
                        llvm::ArrayRef<const Row *> chosen, FormatPlan &plan);

} // namespace tbe

#endif // TBE_LIB_ANALYSIS_FORMATS_FORMATGRAPH_H
