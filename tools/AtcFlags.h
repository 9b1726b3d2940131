// The flags that let tbe-compile stand in for ATC. See docs/atc.md.

#ifndef TBE_TOOLS_ATCFLAGS_H
#define TBE_TOOLS_ATCFLAGS_H

#include "Driver.h"

#include <deque>

namespace tbe {

class AtcFlags {
public:
  using Flag = llvm::cl::opt<std::string>;

  AtcFlags();

  /// Refuses what we cannot honour, and restates the rest in `own`.
  mlir::LogicalResult translate(CompileFlags &own, mlir::Location loc);

  /// Sets the options that only ATC's flags give.
  void addTo(CompileOptions &options) const;

  Flag model, output, outNodes;

private:
  mlir::LogicalResult translateGears(CompileFlags &own, mlir::Location loc);

  Flag float16Inputs, outputType, aippConfig, precisionV2, batches, imageSizes,
      dims;
  /// The input shapes of each.
  std::vector<std::string> gears;
  /// In the order of the table of those that we only check.
  std::deque<Flag> checked;
};

} // namespace tbe

#endif // TBE_TOOLS_ATCFLAGS_H
