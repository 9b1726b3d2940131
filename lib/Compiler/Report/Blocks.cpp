#include "Blocks.h"

#include "Folding.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace tbe;

static constexpr size_t kShortestBlock = 3, kLongestBlock = 160;
/// Fewer kernels than this repeat by chance, and need no folding.
static constexpr size_t kShortestRun = 8;
static constexpr size_t kLongestPart = 24;

namespace {
/// A stretch in which each kernel is like the one `period` before it.
struct Repeat {
  size_t begin, end, period;

  size_t matches() const { return end - begin - period; }
  bool isWorthFolding() const {
    return end - begin >= std::max(2 * period, kShortestRun);
  }
};
} // namespace

/// Those that explain most come first, so a block wins over two of itself.
static std::vector<Repeat> findRepeats(ArrayRef<unsigned> kinds) {
  std::vector<Repeat> repeats;
  for (size_t period = kShortestBlock;
       period <= std::min(kLongestBlock, kinds.size() / 2); ++period)
    for (size_t begin = 0, end = period; end < kinds.size();
         begin = ++end - period) {
      while (end < kinds.size() && kinds[end] == kinds[end - period])
        ++end;
      if (Repeat repeat{begin, end, period}; repeat.isWorthFolding())
        repeats.push_back(repeat);
    }
  sortHeaviestFirst(repeats, &Repeat::matches);
  return repeats;
}

/// The first place from `first` to `last` that fewest tensors cross.
static size_t narrowest(ArrayRef<int> crossing, size_t first, size_t last) {
  return std::min_element(crossing.begin() + first,
                          crossing.begin() + last + 1) -
         crossing.begin();
}

std::vector<KernelRun> tbe::findRuns(ArrayRef<unsigned> kinds,
                                     ArrayRef<int> crossing) {
  std::vector<KernelRun> runs;
  std::vector<char> taken(kinds.size());
  auto skip = [&](size_t from, size_t limit, bool value) -> size_t {
    return std::find(taken.begin() + from, taken.begin() + limit, !value) -
           taken.begin();
  };
  for (auto [number, repeat] : enumerate(findRepeats(kinds))) {
    size_t begin = skip(repeat.begin, repeat.end, true),
           end = skip(begin, repeat.end, false), period = repeat.period;
    if (!Repeat{begin, end, period}.isWorthFolding())
      continue;
    for (begin = narrowest(crossing, begin, begin + (end - begin) % period);
         begin + period <= end; begin += period) {
      runs.push_back({begin, begin + period, number});
      std::fill_n(taken.begin() + begin, period, true);
    }
  }
  for (size_t begin = 0, end = 0; end < kinds.size(); begin = end) {
    begin = skip(begin, kinds.size(), true);
    end = skip(begin, kinds.size(), false);
    while (end - begin >= kShortestRun) {
      size_t cut =
          end - begin <= kLongestPart
              ? end
              : narrowest(crossing, begin + kLongestPart / 2,
                          std::min(begin + kLongestPart, end - kShortestRun));
      runs.push_back({std::exchange(begin, cut), cut, std::nullopt});
    }
  }
  std::ranges::sort(runs, {}, &KernelRun::begin);
  return runs;
}
