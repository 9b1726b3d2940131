// Packs blocks with known lifetimes into one range of addresses.

#ifndef TBE_LIB_ANALYSIS_MEMORY_ARENAPACKING_H
#define TBE_LIB_ANALYSIS_MEMORY_ARENAPACKING_H

#include "llvm/ADT/ArrayRef.h"

#include <optional>

namespace tbe {

struct Lifetime {
  /// The launches that write it and that last read it.
  int64_t first;
  int64_t last;
  int64_t bytes;
};

struct Packing {
  std::vector<int64_t> offsets;
  int64_t bytes = 0;
  /// The most bytes that are live at once.
  int64_t lowerBound = 0;
};

/// For all, `blocks` are in the order of `first`.
int64_t peakLiveBytes(llvm::ArrayRef<Lifetime> blocks);
Packing packArena(llvm::ArrayRef<Lifetime> blocks);
/// A packing within `capacity`. Empty if there is none, or if `effort` visits
/// of a block did not find one.
std::optional<Packing> searchPacking(llvm::ArrayRef<Lifetime> blocks,
                                     int64_t capacity, int64_t effort);

} // namespace tbe

#endif // TBE_LIB_ANALYSIS_MEMORY_ARENAPACKING_H
