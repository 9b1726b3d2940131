// Asks all the back ends that a target allows.

#ifndef TBE_LIB_BACKEND_BACKENDS_H
#define TBE_LIB_BACKEND_BACKENDS_H

#include "tbe/Backend/Backend.h"

namespace tbe {

const Backend &geBackend();
const Backend &aclnnBackend();

/// Null if `context` has none of that name.
const Backend *findBackend(mlir::MLIRContext *context, llvm::StringRef name);

/// Emits an error unless the back end that `target` names exists, and serves
/// its chip.
llvm::LogicalResult checkBackend(mlir::Operation *op, const Target &target);

/// Of two rows that are as good, the first back end's is kept.
Rows rowsOf(KernelOpInterface op, const Target &target, DataType dtype);
std::optional<Row> lastResortOf(KernelOpInterface op, const Target &target);
std::optional<Row> conversionOf(mlir::MLIRContext *context,
                                const Target &target, const Form &from,
                                const Form &to);

/// Why `op` has neither a row nor a last resort.
std::string whyNoKernel(KernelOpInterface op, const Target &target);

/// Whether `better` can stand in for `row` at no extra cost.
bool covers(const Row &better, const Row &row);

KernelAttr kernelOf(mlir::MLIRContext *context, const Row &row);

/// The call of the kernel that `op` has. Emits an error if its back end is not
/// registered.
mlir::FailureOr<OperatorCall> callOf(KernelOpInterface op);

} // namespace tbe

#endif // TBE_LIB_BACKEND_BACKENDS_H
