// The rows that the precision options leave an operator.

#ifndef TBE_LIB_ANALYSIS_FORMATS_ROWSOURCE_H
#define TBE_LIB_ANALYSIS_FORMATS_ROWSOURCE_H

#include "KeptNodes.h"
#include "tbe/Analysis/FormatPlan.h"

namespace tbe {

/// The rows in which a product of float32 has float16 factors, and keeps its
/// bias and result. CANN offers them only for static shapes.
Rows mixedRows(KernelOpInterface op, const Target &target);

bool aiCpuTakesFloat32(KernelOpInterface op, const Target &target);

/// Says that `op` runs in float16 although it was to keep the model's type.
void warnOfLostDtype(KernelOpInterface op, const Target &target);

class RowSource {
public:
  RowSource(const Target &target, const FormatOptions &options);

  /// Empty only if the AI CPU is no last resort either.
  Rows legalRows(KernelOpInterface op);

  /// Whether `op` compares a value that was computed in float16. It must then
  /// round the other side too, or `x == max(x)` would never hold.
  bool comparesRounded(KernelOpInterface op) const;

  /// The type in which a state of `own` is kept.
  DataType typeOfState(DataType own) const {
    return own == DataType::Float32 &&
                   options.precisionMode == PrecisionMode::ForceFp16
               ? DataType::Float16
               : own;
  }

private:
  Rows firstRows(KernelOpInterface op, llvm::ArrayRef<DataType> dtypes) const;
  Rows listedRows(KernelOpInterface op, DataType narrow) const;
  Rows assignedRows(KernelOpInterface op) const;
  Rows aiCoreRows(KernelOpInterface op);

  const Target &target;
  const FormatOptions &options;
  KeptNodes kept;
};

} // namespace tbe

#endif // TBE_LIB_ANALYSIS_FORMATS_ROWSOURCE_H
