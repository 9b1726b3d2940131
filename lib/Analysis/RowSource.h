// The rows that the precision options leave an operator.

#ifndef TBE_LIB_ANALYSIS_ROWSOURCE_H
#define TBE_LIB_ANALYSIS_ROWSOURCE_H

#include "tbe/Analysis/FormatPlan.h"

#include "llvm/ADT/StringMap.h"

namespace tbe {

class RowSource {
public:
  RowSource(const Target &target, const FormatOptions &options);

  /// Never empty: the last resort is the AI CPU.
  Rows legalRows(KernelOpInterface op);

  /// Whether `op` compares a value that was computed in float16. It must then
  /// round the other side too, or `x == max(x)` would never hold.
  bool comparesRounded(KernelOpInterface op) const;

  /// Emits an error for an entry of `keepDtype` that no operator has matched.
  llvm::LogicalResult checkAllNamesFound(mlir::Location loc) const;

private:
  bool keepsDtype(KernelOpInterface op);
  Rows firstRows(KernelOpInterface op, llvm::ArrayRef<DataType> dtypes) const;
  Rows mixedRows(KernelOpInterface op) const;
  Rows aiCoreRows(KernelOpInterface op);

  const Target &target;
  const FormatOptions &options;
  llvm::StringMap<bool> found;
};

} // namespace tbe

#endif // TBE_LIB_ANALYSIS_ROWSOURCE_H
