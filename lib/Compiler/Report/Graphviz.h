// Has Graphviz lay out a diagram.

#ifndef TBE_LIB_COMPILER_REPORT_GRAPHVIZ_H
#define TBE_LIB_COMPILER_REPORT_GRAPHVIZ_H

#include "Diagram.h"

#include "llvm/Support/Program.h"
#include "llvm/Support/ToolOutputFile.h"

namespace tbe {

/// The graph is drawn in parts of this many steps, since Graphviz takes time
/// that grows much faster than a graph.
inline constexpr size_t kStepsPerDrawing = 120;

/// Graphviz is a process of its own, which works while the caller goes on.
class Drawing {
public:
  explicit Drawing(const Diagram &diagram) : status(start(diagram)) {}
  ~Drawing();

  /// Waits for an SVG element for each part, or says why there are none.
  absl::StatusOr<std::vector<std::string>> finish();

private:
  absl::Status start(const Diagram &diagram);

  std::optional<llvm::ToolOutputFile> input, output;
  /// Empty unless it may still be running.
  std::optional<llvm::sys::ProcessInfo> process;
  absl::Status status;
};

} // namespace tbe

#endif // TBE_LIB_COMPILER_REPORT_GRAPHVIZ_H
