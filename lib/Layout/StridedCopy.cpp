// Memory is fast only in long runs. So a copy is cut into blocks that have long
// runs on both sides, and each is rearranged within the cache.

#include "tbe/Layout/StridedCopy.h"

#include "BlockCopy.h"
#include "tbe/Layout/Parallel.h"

#include <algorithm>
#include <memory>
#include <numeric>

using namespace tbe;
using namespace tbe::detail;

/// About what the first-level cache holds.
static constexpr int64_t kBlockBytes = 32 << 10;
/// A target of this size would not stay in the cache anyway.
static constexpr int64_t kUncachedBytes = 8 << 20;

namespace {
/// One number for each loop of a nest.
using PerLoop = absl::InlinedVector<int64_t, 8>;

struct alignas(kCacheLine) Line {
  std::byte bytes[kCacheLine];
};

class BlockedCopy {
public:
  BlockedCopy(CopyNest nest, int64_t width, const std::byte *source,
              std::byte *target);
  void run() const;

private:
  void chooseBlock();
  void copyBlock(int64_t number, std::byte *stage) const;
  int64_t blocksOn(size_t i) const {
    return (nest[i].count + block[i] - 1) / block[i];
  }

  CopyNest nest;
  int64_t width;
  const std::byte *source, *sourceEnd;
  std::byte *target;
  /// The loops, fastest first.
  PerLoop sourceOrder, targetOrder;
  PerLoop block;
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
                         std::byte *target)
    : nest(std::move(loops)), width(width), source(source),
      sourceEnd(source + width), target(target), targetBytes(width) {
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
    block.push_back(loop.padding != 0 ? loop.count : 1);
  // The elements in a run, and the loop that would lengthen it.
  auto runOf = [&](const PerLoop &order) {
    int64_t run = 1;
    const auto *open = std::ranges::find_if(order, [&](int64_t i) {
      run *= block[i] + nest[i].padding;
      return block[i] < nest[i].count;
    });
    return std::pair(run, open == order.end() ? -1 : *open);
  };
  while (true) {
    stageBytes = width;
    for (size_t i = 0; i < nest.size(); ++i)
      stageBytes *= block[i] + nest[i].padding;
    auto [read, readLoop] = runOf(sourceOrder);
    auto [written, writtenLoop] = runOf(targetOrder);
    if (stageBytes >= kBlockBytes || readLoop < 0)
      return;
    int64_t i = read < written ? readLoop : writtenLoop;
    // A remainder of less than half a block joins it.
    block[i] = block[i] * 3 > nest[i].count ? nest[i].count : block[i] * 2;
  }
}

void BlockedCopy::copyBlock(int64_t number, std::byte *stage) const {
  const std::byte *from = source;
  std::byte *to = target;
  PerLoop counts(nest.size()), stageStrides(nest.size());
  int64_t ahead = 0, following = number + 1;
  for (int64_t i : sourceOrder) {
    int64_t start = number % blocksOn(i) * block[i];
    ahead += (following % blocksOn(i) * block[i] - start) *
             nest[i].sourceStride * width;
    number /= blocksOn(i);
    following /= blocksOn(i);
    counts[i] = std::min(block[i], nest[i].count - start);
    from += start * nest[i].sourceStride * width;
    to += start * nest[i].targetStride * width;
  }
  int64_t elements = 1;
  bool padded = false;
  for (int64_t i : targetOrder) {
    stageStrides[i] = elements;
    elements *= counts[i] + nest[i].padding;
    padded |= nest[i].padding != 0;
  }
  CopyNest in, out;
  for (size_t i = 0; i < nest.size(); ++i) {
    appendLoop(in, {counts[i], nest[i].sourceStride, stageStrides[i],
                    nest[i].padding});
    appendLoop(out, {counts[i] + nest[i].padding, stageStrides[i] * width,
                     nest[i].targetStride * width});
  }
  while (in.size() < 2)
    in.insert(in.begin(), {1, 0, 0});
  int64_t runBytes = width;
  if (!out.empty() && out.back().targetStride == width) {
    runBytes *= out.back().count;
    out.pop_back();
  }
  prefetchEdges(out, runBytes, to);
  if (padded)
    std::fill_n(stage, elements * width, std::byte{0});
  fillStage(in, width, {from, sourceEnd, ahead}, stage);
  writeRuns(out, runBytes, targetBytes >= kUncachedBytes, stage, to);
}

void BlockedCopy::run() const {
  int64_t blocks = 1;
  for (size_t i = 0; i < nest.size(); ++i)
    blocks *= blocksOn(i);
  parallelFor(blocks, targetBytes, [&](int64_t begin, int64_t end) {
    auto stage = std::make_unique_for_overwrite<Line[]>(
        (stageBytes + kStageSlack) / kCacheLine + 1);
    for (int64_t number = begin; number < end; ++number)
      copyBlock(number, reinterpret_cast<std::byte *>(stage.get()));
    finishWriting();
  });
}

void tbe::stridedCopy(CopyNest nest, int64_t elementBytes,
                      const std::byte *source, std::byte *target) {
  if (elementBytes == 0 || std::ranges::count(nest, 0, &CopyLoop::count) != 0)
    return;
  // An element of an odd width is a run of narrower ones.
  int64_t width = std::min<int64_t>(elementBytes & -elementBytes, 8);
  int64_t run = elementBytes / width;
  std::ranges::sort(nest, std::greater<>(), &CopyLoop::targetStride);
  CopyNest merged;
  for (const CopyLoop &loop : nest)
    appendLoop(merged, {loop.count, loop.sourceStride * run,
                        loop.targetStride * run, loop.padding});
  appendLoop(merged, {run, 1, 1});
  BlockedCopy(std::move(merged), width, source, target).run();
}
