// What an operator has to do in one of its rows.

#ifndef TBE_LIB_BACKEND_ROWWORK_H
#define TBE_LIB_BACKEND_ROWWORK_H

#include "tbe/Backend/Rows.h"
#include "tbe/Target/TimeModel.h"

namespace tbe {

/// `ports` are the sizes of the operands, and then of the results.
Work workOf(const Row &row, llvm::ArrayRef<Sizes> ports, const Chip &chip);

/// The same for `op`, whose operands and results have the row's number.
Work workOf(const Row &row, mlir::Operation *op, const Chip &chip);

/// The row that `op` runs in. It is no operator without a kernel.
Row chosenRow(mlir::Operation *op, const Target &target);

} // namespace tbe

#endif // TBE_LIB_BACKEND_ROWWORK_H
