// What report.html draws, copied from a graph before it becomes launches.

#ifndef TBE_LIB_COMPILER_REPORT_DIAGRAM_H
#define TBE_LIB_COMPILER_REPORT_DIAGRAM_H

#include "tbe/Dialect/IR/TbeOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tbe {

struct Diagram {
  enum class Kind : uint8_t { Border, Operator, Conversion };

  /// An operator that launches, or an input or result of the model.
  struct Node {
    Kind kind;
    std::string title, source, tensor;
    /// Of its first result. ND stands for any row-major format.
    Format format;
    /// Its position among the kernels. The members of a group share one.
    size_t step;
    /// The nodes that it reads, through any views.
    llvm::SmallVector<size_t, 2> producers;
  };

  /// A tensor in the arena, from the step that writes it to its last reader.
  struct Block {
    std::string source;
    Format format;
    int64_t offset, bytes;
    size_t firstStep, lastStep;
  };

  /// `function` has a memory plan.
  static Diagram of(mlir::func::FuncOp function);

  /// In order of step.
  std::vector<Node> nodes;
  std::vector<Block> blocks;
  size_t steps = 0;
};

/// The fill of whatever is stored in `format`.
llvm::StringRef colourOf(Format format);

/// `text` for HTML or a Graphviz label: valid UTF-8 without markup, backslashes
/// or control characters.
std::string escapeMarkup(llvm::StringRef text);

} // namespace tbe

#endif // TBE_LIB_COMPILER_REPORT_DIAGRAM_H
