// Work on the IR of one context from several threads. All of it falls back to
// the calling thread unless the context has multithreading enabled.

#ifndef TBE_LIB_ANALYSIS_CONCURRENCY_H
#define TBE_LIB_ANALYSIS_CONCURRENCY_H

#include "mlir/IR/Diagnostics.h"

#include <future>

namespace tbe {

/// Makes `context` safe for the functions here. MLIR itself starts no threads
/// for it, since they would take the program's signals.
void allowThreads(mlir::MLIRContext &context);

/// Drops the diagnostics of this thread for as long as it lives.
struct Silence : mlir::ScopedDiagnosticHandler {
  explicit Silence(mlir::MLIRContext *context);
};

/// Steps that share no IR but what they only read.
struct Steps {
  size_t count;
  llvm::function_ref<llvm::LogicalResult(size_t)> run;
  /// If given, it follows each `run`, in order and one at a time.
  llvm::function_ref<void(size_t)> finish;
  /// If given, the size of the tensor that a step holds until it is finished.
  llvm::function_ref<int64_t(size_t)> bytes;
};

/// Has the diagnostics of a loop that stops at the first failure.
llvm::LogicalResult runConcurrently(mlir::MLIRContext *context,
                                    const Steps &steps);

/// Starts `work`, which must load no dialect. Without threads, it runs only
/// when the result is waited for.
std::future<void> runInBackground(mlir::MLIRContext *context,
                                  llvm::unique_function<void()> work);

} // namespace tbe

#endif // TBE_LIB_ANALYSIS_CONCURRENCY_H
