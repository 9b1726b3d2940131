// A function as format inference sees it: nodes with legal rows, and tensors.

#ifndef TBE_LIB_ANALYSIS_FORMATGRAPH_H
#define TBE_LIB_ANALYSIS_FORMATGRAPH_H

#include "tbe/Analysis/FormatPlan.h"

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
    Rows rows;
    llvm::SmallVector<mlir::OpOperand *> operands;
    /// Indices of tensors.
    llvm::SmallVector<unsigned> inputs, outputs;
  };

  struct Tensor {
    mlir::Value value;
    Port producer;
    /// In the order of the nodes.
    llvm::SmallVector<Port, 2> consumers;
    /// A layout that it is pinned to, but that its producer cannot write.
    std::optional<LayoutAttr> detour;
  };

  std::vector<Node> nodes;
  std::vector<Tensor> tensors;

  static mlir::FailureOr<FormatGraph> build(mlir::func::FuncOp function,
                                            const Target &target,
                                            const FormatOptions &options);

  /// Drops the blocked rows that can be no part of a cheapest plan, since
  /// nothing that they connect to gains from their layout.
  void dropPointlessRows();
};

/// What running `node` in `row` costs, without any conversion.
int64_t rowCost(const FormatGraph::Node &node, const Row &row);

/// Such as "'conv1'", "input 'x'" and "output 'y'".
std::string nameProducer(mlir::Value value);
std::string nameConsumer(mlir::OpOperand &operand);

/// Gives each TransData of `plan` its reason. `legal` has all rows, and
/// `chosen` the one taken for each node.
void explainConversions(const FormatGraph &legal, llvm::ArrayRef<Row> chosen,
                        FormatPlan &plan);

/// The baselines keep only the rows with the formats that they would choose.
/// The solver then settles what those formats leave open, such as padding.
void keepOriginRows(FormatGraph &graph);
void keepGeRows(FormatGraph &graph, const Target &target);

} // namespace tbe

#endif // TBE_LIB_ANALYSIS_FORMATGRAPH_H
