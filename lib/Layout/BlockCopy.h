// The two halves of copying a block that fits the cache: rearranging it into a
// dense stage, and writing that out.

#ifndef TBE_LIB_LAYOUT_BLOCKCOPY_H
#define TBE_LIB_LAYOUT_BLOCKCOPY_H

#include "StridedCopy.h"

#include "absl/types/span.h"

namespace tbe::detail {

inline constexpr int64_t kCacheLine = 64;

/// How far past its last element a stage may be written.
inline constexpr int64_t kStageSlack = 32;

/// Steps through the offsets of a nest, its last loop fastest.
class Cursor {
public:
  explicit Cursor(absl::Span<const CopyLoop> nest)
      : nest(nest), index(nest.size()) {}

  /// False after the last.
  bool next() {
    for (size_t i = nest.size(); i-- > 0;) {
      source += nest[i].sourceStride;
      target += nest[i].targetStride;
      if (++index[i] < nest[i].count)
        return true;
      index[i] = 0;
      source -= nest[i].count * nest[i].sourceStride;
      target -= nest[i].count * nest[i].targetStride;
    }
    return false;
  }

  int64_t source = 0, target = 0;

private:
  absl::Span<const CopyLoop> nest;
  absl::InlinedVector<int64_t, 8> index;
};

struct BlockSource {
  const std::byte *data;
  /// Anything before this may be read.
  const std::byte *end;
  /// How many bytes further on the next block lies, which is prefetched.
  int64_t ahead;
};

/// Copies elements of 1, 2, 4 or 8 bytes. `nest` has two loops or more, in the
/// stage's order. Zeros may be written to the padding.
void fillStage(const CopyNest &nest, int64_t width, const BlockSource &source,
               std::byte *stage);

/// Fetches the cache lines that the runs of `writeRuns` fill only in part.
void prefetchEdges(const CopyNest &nest, int64_t runBytes, std::byte *target);

/// Copies `runBytes` at each offset of `nest`, whose strides count bytes.
void writeRuns(const CopyNest &nest, int64_t runBytes, bool bypassCache,
               const std::byte *source, std::byte *target);

/// Makes what bypassed the cache visible to other threads.
void finishWriting();

} // namespace tbe::detail

#endif // TBE_LIB_LAYOUT_BLOCKCOPY_H
