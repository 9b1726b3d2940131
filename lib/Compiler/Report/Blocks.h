// Finds structure in a long run of kernels whose names show none.

#ifndef TBE_LIB_COMPILER_REPORT_BLOCKS_H
#define TBE_LIB_COMPILER_REPORT_BLOCKS_H

#include "llvm/ADT/ArrayRef.h"

#include <vector>

namespace tbe {

/// Kernels from `begin` to before `end`.
struct KernelRun {
  size_t begin, end;
  /// Runs of the same kernels in a row share a number. Others have none.
  std::optional<size_t> repeat;
};

/// Cuts a sequence into the blocks that it repeats, and what is left into parts
/// that few tensors leave. Short stretches are in no run. Equal kernels have
/// equal `kinds`, and `crossing` counts the tensors that are live before each.
std::vector<KernelRun> findRuns(llvm::ArrayRef<unsigned> kinds,
                                llvm::ArrayRef<int> crossing);

} // namespace tbe

#endif // TBE_LIB_COMPILER_REPORT_BLOCKS_H
