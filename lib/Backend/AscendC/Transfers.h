// The copies between global memory and the tiles of a nest.

#ifndef TBE_LIB_BACKEND_ASCENDC_TRANSFERS_H
#define TBE_LIB_BACKEND_ASCENDC_TRANSFERS_H

#include "KernelPlan.h"

namespace tbe::ascendc {

/// A static row of so many elements always lies in one tile.
inline constexpr int64_t kNarrowRow = 64;

/// Up to this length, ragged rows that follow each other are copied as one run.
inline int64_t longestPackedRow(const VectorUnit &unit) {
  return unit.hasPaddedCopy ? kNarrowRow : 384;
}

inline int64_t elementsInBlock(DataType type) {
  return kBlockBytes / byteWidth(type);
}

inline int64_t roundUp(int64_t count, int64_t unit) {
  return llvm::divideCeilSigned(count, unit) * unit;
}

/// A copy takes lines of adjacent elements. Where those are not the rows of the
/// tile, a Gather then puts each element in its place.
struct LoadPlan {
  /// Empty if no two of its elements are near each other.
  static std::optional<LoadPlan> of(const Node &load, const Nest &nest,
                                    const VectorUnit &unit);

  /// The elements between two steps of `loop`, as they are copied.
  int64_t distanceAlong(std::optional<LoopId> loop) const {
    return !loop ? 0 : loop == along ? spacing : pitch;
  }

  std::optional<LoopId> along, across;
  int64_t spacing = 1, pitch = 0;
  /// Whether the lines are so close that one run takes them all.
  bool isOneRun = false;
  bool gathers = false;
};

struct StorePlan {
  /// Empty if it would overwrite what is not its own.
  static std::optional<StorePlan> of(const Store &store, const Nest &nest,
                                     const VectorUnit &unit);

  enum Ending : uint8_t {
    WholeBlocks,
    /// By DataCopyPad, or else by writing the last block again.
    Exact,
    /// With zeros, into the spare block after the tensor.
    RoundedUp,
  };

  /// The loop along a line, of which each step has `width` elements.
  LoopId along;
  int64_t width = 1;
  std::optional<LoopId> across;
  /// Whether a Gather first closes the gaps between the rows of the tile.
  bool compacts = false;
  Ending ending = WholeBlocks;
  /// Whether a line may run into the next, which is stored after it.
  bool overruns = false;
  /// What the tiles of `along` must keep to.
  int64_t quantum = 1, least = 1;
  /// The length of a line, if it may be less than a block. It is then merged
  /// with what follows it in memory, which only one core may do.
  std::optional<Size> mayBeShort;
};

} // namespace tbe::ascendc

#endif // TBE_LIB_BACKEND_ASCENDC_TRANSFERS_H
