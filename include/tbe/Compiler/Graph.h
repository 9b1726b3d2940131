// What a host compiler asks of a model. See docs/embedding.md.

#ifndef TBE_COMPILER_GRAPH_H
#define TBE_COMPILER_GRAPH_H

#include "tbe/Compiler/Compiler.h"
#include "tbe/Compiler/Result.h"
#include "tbe/Dialect/IR/CustomOperator.h"

namespace tbe {

/// The row that format inference chose for one kernel. Conversions are kernels
/// too, named after the node whose result they convert.
struct KernelFormats {
  struct Operand {
    DataType dtype;
    Layout layout;
    Shape shape, storageShape;
  };

  std::string node;
  /// The GE operator.
  std::string type;
  Engine engine;
  std::vector<Operand> inputs, outputs;
};

struct FusionAnswer {
  struct BrokenRule {
    std::string node, rule, reason;
  };

  bool isLegal() const { return broken.empty(); }

  /// The name of the fusion that the nodes match, if any.
  std::string pattern;
  std::vector<BrokenRule> broken;
};

/// A verified model. No question changes it, prints or exits. Threads may use
/// graphs at once if those share no context.
class Graph {
public:
  /// Reads what `tbe-compile` reads. `inputShapes` is as `--input-shape`, and
  /// `outNodes` as `--out-nodes`.
  static Result<Graph> load(llvm::StringRef path,
                            llvm::StringRef inputShapes = "",
                            llvm::StringRef outNodes = "");
  /// The same for a file in memory. `name` tells its kind, and locates errors.
  static Result<Graph> parse(llvm::StringRef contents, llvm::StringRef name,
                             llvm::StringRef inputShapes = "",
                             llvm::StringRef outNodes = "");
  /// Copies `module` within its context, which must outlive the graph.
  static Result<Graph> copyOf(mlir::ModuleOp module);

  Result<> registerOperator(const CustomOperator &custom);

  /// In the order of the graph.
  Result<std::vector<KernelFormats>>
  inferFormats(const PipelineOptions &options = {}) const;

  /// Whether `nodes`, in those formats, can be one kernel.
  Result<FusionAnswer> checkFusion(llvm::ArrayRef<std::string> nodes,
                                   const PipelineOptions &options = {}) const;

  /// Decides everything, and writes nothing.
  Result<Report> plan(const PipelineOptions &options = {}) const;

  /// Writes `folder` as `tbe-compile` does.
  Result<Report> compile(llvm::StringRef folder,
                         const CompileOptions &options = {}) const;

  mlir::ModuleOp module() const { return *state->module; }

private:
  friend class GraphBuilder;
  struct State {
    /// Null if it is the host's.
    std::unique_ptr<mlir::MLIRContext> context;
    mlir::OwningOpRef<mlir::ModuleOp> module;
  };

  static std::unique_ptr<mlir::MLIRContext> createContext();
  /// `read` is null after an error.
  static Result<Graph>
  create(std::unique_ptr<mlir::MLIRContext> owned, mlir::MLIRContext &context,
         llvm::function_ref<mlir::OwningOpRef<mlir::ModuleOp>()> read);
  explicit Graph(State state)
      : state(std::make_unique<State>(std::move(state))) {}

  std::unique_ptr<State> state;
};

} // namespace tbe

#endif // TBE_COMPILER_GRAPH_H
