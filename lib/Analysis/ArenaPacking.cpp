#include "ArenaPacking.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

#include <bit>
#include <map>

using namespace tbe;
using llvm::ArrayRef;

namespace {

/// Finds the placed blocks that are live together with another. It is a binary
/// tree over the blocks, where each node knows the latest end below it.
class PlacedBlocks {
public:
  explicit PlacedBlocks(ArrayRef<Lifetime> blocks)
      : blocks(blocks), leaves(std::bit_ceil(blocks.size())),
        latest(2 * leaves, -1) {}

  void insert(size_t block) {
    for (size_t node = leaves + block; node != 0; node /= 2)
      latest[node] = std::max(latest[node], blocks[block].last);
  }

  void forEachOverlap(const Lifetime &with,
                      llvm::function_ref<void(size_t)> visit,
                      size_t node = 1) const {
    size_t leftmost =
        (node << (std::bit_width(leaves) - std::bit_width(node))) - leaves;
    if (latest[node] < with.first || blocks[leftmost].first > with.last)
      return;
    if (node >= leaves)
      return visit(leftmost);
    forEachOverlap(with, visit, 2 * node);
    forEachOverlap(with, visit, 2 * node + 1);
  }

private:
  ArrayRef<Lifetime> blocks;
  size_t leaves;
  std::vector<int64_t> latest;
};

} // namespace

/// Gives each block in turn the lowest offset that is free for all its life.
static Packing placeInOrder(ArrayRef<Lifetime> blocks, ArrayRef<size_t> order) {
  Packing packing{std::vector<int64_t>(blocks.size())};
  PlacedBlocks placed(blocks);
  std::vector<std::pair<int64_t, int64_t>> taken;
  for (size_t block : order) {
    taken.clear();
    placed.forEachOverlap(blocks[block], [&](size_t other) {
      taken.emplace_back(packing.offsets[other],
                         packing.offsets[other] + blocks[other].bytes);
    });
    llvm::sort(taken);
    int64_t &offset = packing.offsets[block];
    for (auto [begin, end] : taken) {
      if (offset + blocks[block].bytes <= begin)
        break;
      offset = std::max(offset, end);
    }
    packing.bytes = std::max(packing.bytes, offset + blocks[block].bytes);
    placed.insert(block);
  }
  return packing;
}

int64_t tbe::peakLiveBytes(ArrayRef<Lifetime> blocks) {
  std::map<int64_t, int64_t> changes;
  for (const Lifetime &block : blocks) {
    changes[block.first] += block.bytes;
    changes[block.last + 1] -= block.bytes;
  }
  int64_t live = 0, peak = 0;
  for (auto [time, change] : changes)
    peak = std::max(peak, live += change);
  return peak;
}

Packing tbe::packArena(ArrayRef<Lifetime> blocks) {
  auto order = llvm::to_vector(llvm::seq<size_t>(blocks.size()));
  llvm::sort(order, [&](size_t a, size_t b) {
    return std::pair(-blocks[a].bytes, a) < std::pair(-blocks[b].bytes, b);
  });
  Packing best = placeInOrder(blocks, order), last = best;
  int64_t bound = peakLiveBytes(blocks);

  // Largest first often leaves a gap. The block that ends up on top then goes
  // first in the next try.
  constexpr size_t kMostTries = 64, kMostPlacements = 1 << 17;
  size_t tries = std::min(kMostTries, kMostPlacements / (blocks.size() + 1));
  for (; tries > 0 && best.bytes > bound; --tries) {
    auto *top = llvm::find_if(order, [&](size_t block) {
      return last.offsets[block] + blocks[block].bytes == last.bytes;
    });
    std::rotate(order.begin(), top, top + 1);
    last = placeInOrder(blocks, order);
    if (last.bytes < best.bytes)
      best = last;
  }
  best.lowerBound = bound;
  return best;
}
