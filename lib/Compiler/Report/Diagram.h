// What report.html draws, copied from a graph before it becomes launches.

#ifndef TBE_LIB_COMPILER_REPORT_DIAGRAM_H
#define TBE_LIB_COMPILER_REPORT_DIAGRAM_H

#include "tbe/Dialect/IR/TbeOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tbe {

/// In order of how much a member says about the kernel that it is in.
enum class Role : uint8_t {
  Input,
  Output,
  Cast,
  TransData,
  Elementwise,
  Movement,
  Other,
  Product,
};

inline bool isBorder(Role role) { return role <= Role::Output; }
inline bool isConversion(Role role) {
  return role == Role::Cast || role == Role::TransData;
}

/// Its names and types belong to the context, so taking one copies no text.
struct Diagram {
  struct Operand {
    mlir::Type tensor;
    /// The node that it comes from, through any views. A weight has none.
    std::optional<size_t> producer;
  };

  /// An operator that is no view, or an input or result.
  struct Node {
    Role role;
    /// `name` is that of its first source node.
    llvm::StringRef type, name;
    mlir::Type result;
    llvm::SmallVector<Operand, 2> operands;
    /// False also for a concatenation that the memory plan has made free.
    bool launches = false;
    /// Whether it is an input or result that the session keeps.
    bool isState = false;
    /// Empty without control flow.
    llvm::StringRef segment;
  };

  /// A tensor in the arena, from the node that writes it to its last reader.
  /// One without a bound lies as it would with typical dims.
  struct Block {
    mlir::Type tensor;
    int64_t offset, bytes;
    size_t writer, lastReader;
  };

  /// `function` has a memory plan.
  static Diagram of(mlir::func::FuncOp function);

  /// Joins the diagrams of the segments of `program`, in the module's order.
  static Diagram
  ofProgram(mlir::func::FuncOp program,
            const llvm::DenseMap<mlir::Operation *, Diagram> &segments);

  /// A function's inputs come first, and its results last.
  std::vector<Node> nodes;
  std::vector<Block> blocks;
};

} // namespace tbe

#endif // TBE_LIB_COMPILER_REPORT_DIAGRAM_H
