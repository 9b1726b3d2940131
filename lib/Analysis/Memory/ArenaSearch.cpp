// Builds a packing from the bottom up. If there is one, there is one in which
// each block rests on another or on the ground, so only the order is open.

#include "ArenaPacking.h"

#include "llvm/ADT/STLExtras.h"

using namespace tbe;
using llvm::ArrayRef;

namespace {
class Search {
public:
  Search(ArrayRef<Lifetime> blocks, int64_t capacity, int64_t effort);
  std::optional<Packing> run() &&;

private:
  /// A block that has no place yet.
  struct Open {
    size_t block;
    /// The top of the placed blocks that are live with it.
    int64_t rest = 0;
  };
  /// Blocks are placed in this order, so that no packing is tried twice.
  using Turn = std::tuple<int64_t, int64_t, size_t>;

  Turn turnOf(const Open &open) const {
    auto [first, end] = spans[open.block];
    return {open.rest, (first - end) * blocks[open.block].bytes, open.block};
  }
  bool hasRoom(ArrayRef<Open> open, int64_t level);
  bool placeConnected(ArrayRef<Open> open, Turn last);
  bool place(ArrayRef<Open> open, Turn last);

  ArrayRef<Lifetime> blocks;
  int64_t capacity, effort;
  /// The moments at which each block is live. A moment is the start of a block.
  std::vector<std::pair<int64_t, int64_t>> spans;
  Packing packing;
};
} // namespace

Search::Search(ArrayRef<Lifetime> blocks, int64_t capacity, int64_t effort)
    : blocks(blocks), capacity(capacity), effort(effort),
      packing{std::vector<int64_t>(blocks.size())} {
  for (auto [index, block] : llvm::enumerate(blocks))
    spans.emplace_back(index, std::ranges::upper_bound(blocks, block.last, {},
                                                       &Lifetime::first) -
                                  blocks.begin());
}

/// Whether at each moment the open blocks fit above the lowest of them.
bool Search::hasRoom(ArrayRef<Open> open, int64_t level) {
  struct Moment {
    int64_t floor = INT64_MAX, bytes = 0;
  };
  int64_t start = spans[open.front().block].first;
  std::vector<Moment> moments(spans[open.back().block].first + 1 - start);
  for (auto [block, rest] : open) {
    int64_t first = spans[block].first - start,
            end = std::min(spans[block].second - start, std::ssize(moments));
    effort -= end - first;
    for (int64_t i = first; i < end; ++i)
      moments[i] = {std::min(moments[i].floor, std::max(rest, level)),
                    moments[i].bytes + blocks[block].bytes};
  }
  return llvm::all_of(moments, [&](const Moment &moment) {
    return moment.bytes == 0 || moment.floor + moment.bytes <= capacity;
  });
}

bool Search::placeConnected(ArrayRef<Open> open, Turn last) {
  if (!hasRoom(open, std::get<0>(last)))
    return false;
  // To go on above this would leave a hole in which a block had room.
  int64_t ceiling = INT64_MAX;
  for (auto [block, rest] : open)
    ceiling = std::min(ceiling, rest + blocks[block].bytes);
  std::vector<Turn> turns;
  for (const Open &next : open)
    if (next.rest < ceiling && turnOf(next) > last)
      turns.push_back(turnOf(next));
  llvm::sort(turns);
  for (const Turn &turn : turns) {
    if (effort < 0)
      break;
    auto [offset, area, placed] = turn;
    packing.offsets[placed] = offset;
    std::vector<Open> others;
    for (auto [block, rest] : open) {
      bool meets = spans[block].first < spans[placed].second &&
                   spans[placed].first < spans[block].second;
      if (block != placed)
        others.push_back(
            {block,
             meets ? std::max(rest, offset + blocks[placed].bytes) : rest});
    }
    if (place(others, turn))
      return true;
  }
  return false;
}

/// Runs of blocks that do not meet each other succeed or fail by themselves.
bool Search::place(ArrayRef<Open> open, Turn last) {
  while (!open.empty()) {
    int64_t end = spans[open.front().block].second;
    ArrayRef<Open> run = open.take_while([&](const Open &next) {
      if (spans[next.block].first >= end)
        return false;
      end = std::max(end, spans[next.block].second);
      return true;
    });
    if (!placeConnected(run, last))
      return false;
    open = open.drop_front(run.size());
  }
  return true;
}

std::optional<Packing> Search::run() && {
  std::vector<Open> open;
  for (auto [index, block] : llvm::enumerate(blocks))
    if (block.bytes != 0)
      open.push_back({index});
  if (!place(open, {0, INT64_MIN, 0}))
    return std::nullopt;
  for (auto [block, offset] : llvm::zip_equal(blocks, packing.offsets))
    packing.bytes = std::max(packing.bytes, offset + block.bytes);
  return std::move(packing);
}

std::optional<Packing> tbe::searchPacking(ArrayRef<Lifetime> blocks,
                                          int64_t capacity, int64_t effort) {
  return Search(blocks, capacity, effort).run();
}
