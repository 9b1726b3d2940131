// What work on a chip costs. Formats, fusion and the report all ask here.

#ifndef TBE_TARGET_COST_H
#define TBE_TARGET_COST_H

#include <cstdint>

namespace tbe {

/// One launch of ours.
struct Work {
  /// Of its operands and results.
  int64_t bytes = 0;
  /// How many times over it touches them.
  int64_t passes = 1;
  /// Those that CANN adds inside it.
  int64_t hiddenKernels = 0;
};

/// In bytes of memory traffic.
inline int64_t costOf(const Work &work) {
  // About what a chip moves in the microsecond that starting a kernel takes.
  constexpr int64_t kKernel = 128 << 10;
  return work.bytes * work.passes + kKernel * (1 + work.hiddenKernels);
}

/// What fusing a producer and its reader saves: a launch, and the way of a
/// tensor of `bytes` to DDR and back.
inline int64_t savingOfFusion(int64_t bytes) { return costOf({2 * bytes}); }

} // namespace tbe

#endif // TBE_TARGET_COST_H
