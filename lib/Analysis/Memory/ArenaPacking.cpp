#include "ArenaPacking.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

#include <bit>
#include <map>
#include <queue>
#include <random>
#include <set>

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

/// The free ranges of an arena whose top is open.
class Gaps {
public:
  Gaps() { add(0, INT64_MAX); }

  /// From the start of the smallest gap that is large enough.
  int64_t take(int64_t bytes) {
    auto [size, begin] = *bySize.lower_bound({bytes, 0});
    remove(ends.find(begin));
    if (size > bytes)
      add(begin + bytes, begin + size);
    return begin;
  }

  void giveBack(int64_t begin, int64_t end) {
    auto above = ends.lower_bound(begin);
    if (above != ends.begin() && std::prev(above)->second == begin) {
      begin = std::prev(above)->first;
      remove(std::prev(above));
    }
    if (above->first == end) {
      end = above->second;
      remove(above);
    }
    add(begin, end);
  }

private:
  void add(int64_t begin, int64_t end) {
    ends.emplace(begin, end);
    bySize.emplace(end - begin, begin);
  }
  void remove(std::map<int64_t, int64_t>::iterator gap) {
    bySize.erase({gap->second - gap->first, gap->first});
    ends.erase(gap);
  }

  std::map<int64_t, int64_t> ends;
  std::set<std::pair<int64_t, int64_t>> bySize;
};

/// Walks through the blocks in order, and knows those that are still live.
class LiveBlocks {
public:
  explicit LiveBlocks(ArrayRef<Lifetime> blocks) : blocks(blocks) {}

  /// Adds `block`, after it has dropped those that end before it.
  void advanceTo(size_t block, llvm::function_ref<void(size_t)> drop) {
    for (; !ends.empty() && ends.top().first < blocks[block].first; ends.pop())
      drop(ends.top().second);
    ends.emplace(blocks[block].last, block);
  }

  size_t size() const { return ends.size(); }

private:
  using End = std::pair<int64_t, size_t>;
  ArrayRef<Lifetime> blocks;
  std::priority_queue<End, std::vector<End>, std::greater<>> ends;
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

/// Allocates as a heap would at run time, which compares no pairs of blocks.
static Packing placeByTime(ArrayRef<Lifetime> blocks) {
  Packing packing;
  LiveBlocks live(blocks);
  Gaps gaps;
  for (auto [index, block] : llvm::enumerate(blocks)) {
    live.advanceTo(index, [&](size_t dead) {
      if (blocks[dead].bytes != 0)
        gaps.giveBack(packing.offsets[dead],
                      packing.offsets[dead] + blocks[dead].bytes);
    });
    packing.offsets.push_back(gaps.take(block.bytes));
    packing.bytes =
        std::max(packing.bytes, packing.offsets.back() + block.bytes);
  }
  return packing;
}

/// Largest first often leaves a gap. The blocks that end up past the bound then
/// go earlier in the next try, by a seeded chance, or the tries could cycle.
static Packing placeBySize(ArrayRef<Lifetime> blocks, size_t tries,
                           int64_t bound) {
  auto order = llvm::to_vector(llvm::seq<size_t>(blocks.size()));
  llvm::sort(order, [&](size_t a, size_t b) {
    return std::pair(-blocks[a].bytes, a) < std::pair(-blocks[b].bytes, b);
  });
  Packing best = placeInOrder(blocks, order), last = best;
  std::minstd_rand random; // NOLINT(bugprone-random-generator-seed)
  std::vector<std::pair<size_t, size_t>> turns(blocks.size());
  while (--tries > 0 && best.bytes > bound) {
    for (auto [place, block] : llvm::enumerate(order)) {
      bool moves = last.offsets[block] + blocks[block].bytes > bound;
      turns[block] = {moves ? random() % (place + 1) : place + 1, place};
    }
    std::ranges::sort(order, {}, [&](size_t block) { return turns[block]; });
    last = placeInOrder(blocks, order);
    if (last.bytes < best.bytes)
      best = last;
  }
  return best;
}

/// The pairs of blocks that are live together, counting each with itself.
static size_t countOverlaps(ArrayRef<Lifetime> blocks) {
  LiveBlocks live(blocks);
  size_t overlaps = 0;
  for (size_t index = 0; index < blocks.size(); ++index) {
    live.advanceTo(index, [](size_t) {});
    overlaps += live.size();
  }
  return overlaps;
}

int64_t tbe::peakLiveBytes(ArrayRef<Lifetime> blocks) {
  LiveBlocks live(blocks);
  int64_t bytes = 0, peak = 0;
  for (auto [index, block] : llvm::enumerate(blocks)) {
    live.advanceTo(index, [&](size_t dead) { bytes -= blocks[dead].bytes; });
    peak = std::max(peak, bytes += block.bytes);
  }
  return peak;
}

Packing tbe::packArena(ArrayRef<Lifetime> blocks) {
  int64_t bound = peakLiveBytes(blocks);
  Packing best = placeByTime(blocks);

  // A try by size visits every overlap, and those can grow as the square.
  constexpr size_t kMostTries = 512, kVisits = 1 << 20, kVisitsPerBlock = 16;
  size_t tries =
      std::min(kMostTries, (kVisits + kVisitsPerBlock * blocks.size()) /
                               (countOverlaps(blocks) + 1));
  if (best.bytes > bound && tries > 0)
    if (Packing other = placeBySize(blocks, tries, bound);
        other.bytes <= best.bytes)
      best = std::move(other);
  if (best.bytes > bound && tries > 0)
    best = searchPacking(blocks, bound, kVisits).value_or(best);
  best.lowerBound = bound;
  return best;
}
