// Memory is fast only in long runs. So a copy is cut into blocks that have long
// runs on both sides, and each is rearranged within the cache.

#include "StridedCopy.h"

#include "BlockCopy.h"
#include "Parallel.h"
#include "TiledCopy.h"

#include <algorithm>
#include <memory>
#include <numeric>
#include <optional>
#include <utility>

using namespace tbe;
using namespace tbe::detail;

/// About what the first-level cache holds.
static constexpr int64_t kBlockBytes = 32 << 10;
/// A target of this size would not stay in the cache anyway.
static constexpr int64_t kUncachedBytes = 8 << 20;
/// In the stage, a spare cache line follows each run of this size or more.
static constexpr int64_t kSpacedRun = 4 * kCacheLine;

namespace {
/// One number for each loop of a nest.
using PerLoop = absl::InlinedVector<int64_t, 8>;

struct alignas(kCacheLine) Line {
  std::byte bytes[kCacheLine];
};

/// In the last step of the loop `tiles`, the innermost loop is `missing` short.
struct Ragged {
  int64_t tiles, missing;
  bool pads;
};

/// Where a block lies, and how it is arranged in the stage.
struct Block {
  const std::byte *source;
  std::byte *target;
  /// How many bytes further on the source of the next one lies.
  int64_t ahead = 0;
  PerLoop counts, stageStrides;
  int64_t stageElements = 1;
  /// Set if it has the short tile.
  std::optional<Ragged> ragged;
};

class BlockedCopy {
public:
  BlockedCopy(CopyNest nest, int64_t width, const std::byte *source,
              std::byte *target, std::optional<Ragged> ragged = {});
  void run() const;

private:
  void chooseBlock();
  Block locate(int64_t number) const;
  void arrange(Block &block) const;
  void fill(const Block &block, std::byte *stage) const;
  void copyBlock(int64_t number, std::byte *stage) const;
  int64_t blocksOn(size_t i) const {
    return (nest[i].count + steps[i] - 1) / steps[i];
  }

  CopyNest nest;
  int64_t width;
  const std::byte *source, *sourceEnd;
  std::byte *target;
  std::optional<Ragged> ragged;
  /// The loops, fastest first.
  PerLoop sourceOrder, targetOrder;
  /// How many steps of each loop a block takes.
  PerLoop steps;
  int64_t stageBytes = 0, targetBytes;
};
} // namespace

/// Appends `loop`, or merges it into the loop around it.
static void appendLoop(CopyNest &nest, const CopyLoop &loop) {
  if (loop.count + loop.padding == 1)
    return;
  if (!nest.empty() && loop.padding == 0 &&
      nest.back().sourceStride == loop.count * loop.sourceStride &&
      nest.back().targetStride == loop.count * loop.targetStride)
    nest.back() = {nest.back().count * loop.count, loop.sourceStride,
                   loop.targetStride, nest.back().padding * loop.count};
  else
    nest.push_back(loop);
}

BlockedCopy::BlockedCopy(CopyNest loops, int64_t width, const std::byte *source,
                         std::byte *target, std::optional<Ragged> ragged)
    : nest(std::move(loops)), width(width), source(source),
      sourceEnd(source + width), target(target), ragged(ragged),
      targetBytes(width) {
  for (const CopyLoop &loop : nest) {
    sourceEnd +=
        std::max<int64_t>(0, (loop.count - 1) * loop.sourceStride) * width;
    targetBytes *= loop.count + loop.padding;
  }
  targetOrder.resize(nest.size());
  std::iota(targetOrder.rbegin(), targetOrder.rend(), 0);
  sourceOrder = targetOrder;
  std::ranges::sort(sourceOrder, {}, [&](int64_t i) {
    return std::pair(std::abs(nest[i].sourceStride), -i);
  });
  chooseBlock();
}

/// Doubles whichever side's run is the shorter, until the block is full.
void BlockedCopy::chooseBlock() {
  for (const CopyLoop &loop : nest)
    steps.push_back(loop.padding != 0 ? loop.count : 1);
  if (ragged)
    steps.back() = nest.back().count;
  // The elements in a run, and the loop that would lengthen it.
  auto runOf = [&](const PerLoop &order) {
    int64_t run = 1;
    const auto *open = std::ranges::find_if(order, [&](int64_t i) {
      run *= steps[i] + nest[i].padding;
      return steps[i] < nest[i].count;
    });
    return std::pair(run, open == order.end() ? -1 : *open);
  };
  while (true) {
    stageBytes = width;
    for (size_t i = 0; i < nest.size(); ++i)
      stageBytes *= steps[i] + nest[i].padding;
    auto [read, readLoop] = runOf(sourceOrder);
    auto [written, writtenLoop] = runOf(targetOrder);
    if (stageBytes >= kBlockBytes || readLoop < 0)
      return;
    int64_t i = read < written ? readLoop : writtenLoop;
    // A remainder of less than half a block joins it.
    steps[i] = steps[i] * 3 > nest[i].count ? nest[i].count : steps[i] * 2;
  }
}

/// Blocks follow one another in the source's order.
Block BlockedCopy::locate(int64_t number) const {
  Block block{.source = source, .target = target, .counts = steps};
  int64_t following = number + 1;
  for (int64_t i : sourceOrder) {
    int64_t start = number % blocksOn(i) * steps[i];
    block.ahead += (following % blocksOn(i) * steps[i] - start) *
                   nest[i].sourceStride * width;
    number /= blocksOn(i);
    following /= blocksOn(i);
    block.counts[i] = std::min(steps[i], nest[i].count - start);
    block.source += start * nest[i].sourceStride * width;
    block.target += start * nest[i].targetStride * width;
    if (ragged && ragged->tiles == i && start + steps[i] >= nest[i].count)
      block.ragged = ragged;
  }
  return block;
}

void BlockedCopy::arrange(Block &block) const {
  block.stageStrides.resize(nest.size());
  int64_t &elements = block.stageElements;
  bool spaced = false;
  for (int64_t i : targetOrder) {
    // Runs that lie a power of two apart would evict each other.
    if (nest[i].targetStride != elements && elements * width >= kSpacedRun &&
        !std::exchange(spaced, true))
      elements += kCacheLine / width;
    block.stageStrides[i] = elements;
    elements *= block.counts[i] + nest[i].padding;
    if (block.ragged && block.ragged->tiles == i && !block.ragged->pads)
      elements -= block.ragged->missing;
  }
}

void BlockedCopy::fill(const Block &block, std::byte *stage) const {
  if ((block.ragged && block.ragged->pads) ||
      std::ranges::any_of(nest, &CopyLoop::padding))
    std::fill_n(stage, block.stageElements * width, std::byte{0});
  auto fillPart = [&](const PerLoop &counts, int64_t from, int64_t to) {
    CopyNest loops;
    for (size_t i = 0; i < nest.size(); ++i)
      appendLoop(loops, {counts[i], nest[i].sourceStride, block.stageStrides[i],
                         nest[i].padding});
    if (loops.empty() || loops.back().targetStride != 1)
      loops.push_back({1, 1, 1});
    if (loops.size() < 2)
      loops.insert(loops.begin(), {1, 0, 0});
    fillStage(loops, width,
              {block.source + from * width, sourceEnd, block.ahead},
              stage + to * width);
  };
  if (!block.ragged)
    return fillPart(block.counts, 0, 0);
  int64_t tiles = block.ragged->tiles;
  PerLoop counts = block.counts;
  int64_t whole = --counts[tiles];
  if (whole != 0)
    fillPart(counts, 0, 0);
  counts[tiles] = 1;
  counts.back() -= block.ragged->missing;
  fillPart(counts, whole * nest[tiles].sourceStride,
           whole * block.stageStrides[tiles]);
}

void BlockedCopy::copyBlock(int64_t number, std::byte *stage) const {
  Block block = locate(number);
  arrange(block);
  PerLoop counts = block.counts;
  if (block.ragged && !block.ragged->pads)
    counts.back() =
        std::exchange(counts[block.ragged->tiles], 1) * counts.back() -
        block.ragged->missing;
  CopyNest runs;
  for (size_t i = 0; i < nest.size(); ++i)
    appendLoop(runs,
               {counts[i] + nest[i].padding, block.stageStrides[i] * width,
                nest[i].targetStride * width});
  int64_t runBytes = width;
  if (!runs.empty() && runs.back().targetStride == width) {
    runBytes *= runs.back().count;
    runs.pop_back();
  }
  prefetchEdges(runs, runBytes, block.target);
  fill(block, stage);
  writeRuns(runs, runBytes, targetBytes >= kUncachedBytes, stage, block.target);
}

void BlockedCopy::run() const {
  int64_t blocks = 1;
  for (size_t i = 0; i < nest.size(); ++i)
    blocks *= blocksOn(i);
  parallelFor(blocks, targetBytes, [&](int64_t begin, int64_t end) {
    auto stage = std::make_unique_for_overwrite<Line[]>(
        (stageBytes + kStageSlack) / kCacheLine + stageBytes / kSpacedRun + 1);
    for (int64_t number = begin; number < end; ++number)
      copyBlock(number, reinterpret_cast<std::byte *>(stage.get()));
    finishWriting();
  });
}

/// An element of an odd width is copied as a run of words.
static int64_t wordBytes(int64_t elementBytes) {
  return std::min<int64_t>(elementBytes & -elementBytes, 8);
}

/// In the target's order, and with strides that count words.
static CopyNest normalize(CopyNest nest, int64_t words) {
  std::ranges::sort(nest, std::greater<>(), &CopyLoop::targetStride);
  CopyNest merged;
  for (const CopyLoop &loop : nest)
    appendLoop(merged, {loop.count, loop.sourceStride * words,
                        loop.targetStride * words, loop.padding});
  return merged;
}

void tbe::stridedCopy(CopyNest nest, int64_t elementBytes,
                      const std::byte *source, std::byte *target) {
  if (elementBytes == 0 || std::ranges::count(nest, 0, &CopyLoop::count) != 0)
    return;
  int64_t width = wordBytes(elementBytes), words = elementBytes / width;
  nest = normalize(std::move(nest), words);
  appendLoop(nest, {words, 1, 1});
  BlockedCopy(std::move(nest), width, source, target).run();
}

void detail::tiledCopy(CopyNest nest, TiledRow row, int64_t elementBytes,
                       const std::byte *source, std::byte *target) {
  int64_t width = wordBytes(elementBytes), words = elementBytes / width;
  nest = normalize(std::move(nest), words);
  CopyLoop tiles{row.tiles(), row.tile * words, row.tileStride * words};
  if (!row.packs)
    std::swap(tiles.sourceStride, tiles.targetStride);
  int64_t position = std::ranges::count_if(nest, [&](const CopyLoop &loop) {
    return loop.targetStride > tiles.targetStride;
  });
  nest.insert(nest.begin() + position, tiles);
  nest.push_back({row.tile * words, 1, 1});
  Ragged ragged{position, (row.tiles() * row.tile - row.length) * words,
                row.packs};
  BlockedCopy(std::move(nest), width, source, target, ragged).run();
}
