#include "BlockCopy.h"

#include "SimdTargets.h"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "BlockCopy.cpp"
#include "hwy/foreach_target.h"
// Must follow foreach_target.h.
#include "hwy/cache_control.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace tbe::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

HWY_INLINE void prefetch(const void *address, int64_t ahead) {
  __builtin_prefetch(static_cast<const std::byte *>(address) + ahead, 0,
                     /*second-level cache*/ 2);
}

template <typename T>
void copyElements(const CopyLoop &rows, const CopyLoop &columns,
                  const T *source, T *target) {
  for (int64_t i = 0; i < rows.count; ++i)
    for (int64_t j = 0; j < columns.count; ++j)
      std::memcpy(target + i * rows.targetStride + j,
                  source + i * rows.sourceStride + j * columns.sourceStride,
                  sizeof(T));
}

/// Copies rows of at least `Bytes`, whose last piece overlaps the one before.
template <int64_t Bytes>
HWY_NOINLINE void copyRows(CopyLoop rows, int64_t length,
                           const std::byte *source, int64_t ahead,
                           std::byte *target) {
  for (int64_t i = 0; i < rows.count;
       ++i, source += rows.sourceStride, target += rows.targetStride) {
    prefetch(source, ahead);
    HWY_UNROLL(1)
    for (int64_t j = 0; j < length - Bytes; j += Bytes)
      std::memcpy(target + j, source + j, Bytes);
    std::memcpy(target + length - Bytes, source + length - Bytes, Bytes);
  }
}

/// A vector is one or two squares' worth of 128-bit rows. `Wide` puts them side
/// by side in the target, and otherwise in the source.
template <typename T, bool Wide>
struct Tile {
  using Tag = hn::CappedTag<T, 32 / sizeof(T)>;
  using Vector = hn::Vec<Tag>;
  static constexpr int64_t kLanes = hn::MaxLanes(Tag());
  static constexpr int64_t kSide = std::min<int64_t>(kLanes, 16 / sizeof(T));
  static constexpr int64_t kRows = Wide ? kSide : kLanes;
  static constexpr int64_t kColumns = Wide ? kLanes : kSide;
  static constexpr int64_t kPerLine = kCacheLine / sizeof(T);

  template <typename D>
  static HWY_INLINE auto loadOrZero(D tag, const T *source, int64_t stride,
                                    int64_t column, int64_t columns) {
    return column < columns ? hn::LoadU(tag, source + column * stride)
                            : hn::Zero(tag);
  }

  /// Reads all `kRows` of `columns`, and writes all `kColumns` of `rows`.
  static HWY_INLINE void transpose(const T *source, int64_t sourceStride,
                                   int64_t columns, T *target,
                                   int64_t targetStride, int64_t rows) {
    Tag tag;
    hn::CappedTag<T, kSide> half;
    Vector lines[kSide];
    HWY_UNROLL(16)
    for (int64_t i = 0; i < kSide; ++i) {
      if constexpr (kColumns > kSide)
        lines[i] = hn::Combine(
            tag, loadOrZero(half, source, sourceStride, i + kSide, columns),
            loadOrZero(half, source, sourceStride, i, columns));
      else
        lines[i] = loadOrZero(tag, source, sourceStride, i, columns);
    }
#if HWY_TARGET != HWY_SCALAR
    // Each round interleaves the upper half of the lines with the lower half.
    HWY_UNROLL(4)
    for (int64_t round = 1; round < kSide; round *= 2) {
      Vector mixed[kSide];
      HWY_UNROLL(8)
      for (int64_t i = 0; i < kSide / 2; ++i) {
        Vector upper = lines[i], lower = lines[i + kSide / 2];
        mixed[2 * i] = hn::InterleaveLower(tag, upper, lower);
        mixed[2 * i + 1] = hn::InterleaveUpper(tag, upper, lower);
      }
      HWY_UNROLL(16)
      for (int64_t i = 0; i < kSide; ++i)
        lines[i] = mixed[i];
    }
#endif
    HWY_UNROLL(32)
    for (int64_t i = 0; i < kRows; ++i, target += targetStride) {
      if (i == rows)
        break;
      if constexpr (kRows == kSide)
        hn::StoreU(lines[i], tag, target);
      else
        hn::StoreU(i < kSide ? hn::LowerHalf(half, lines[i])
                             : hn::UpperHalf(half, lines[i - kSide]),
                   half, target);
    }
  }

  /// Whether the zeros that follow a short row land on padding, or on what is
  /// written next.
  static bool fits(const CopyLoop &rows, const CopyLoop &columns) {
    int64_t length = columns.count + columns.padding;
    return length >= kColumns || rows.targetStride == length;
  }

  /// The part of a plane that one tile covers, and the plane's strides.
  struct Part {
    int64_t height, width, sourceStride, targetStride;
    /// How many of the source's columns share a cache line.
    int64_t columnsPerLine;
  };

  /// Repeats a tile along a loop. Inlined, it would run out of registers.
  template <bool Full>
  static HWY_NOINLINE void sweep(Part part, CopyLoop along, const T *source,
                                 int64_t ahead, T *target) {
    // Tiles that lie one below the other share cache lines.
    int64_t skipped = along.sourceStride == kRows ? kPerLine / kRows - 1 : 0;
    for (int64_t i = 0; i < along.count;
         ++i, source += along.sourceStride, target += along.targetStride) {
      if (ahead && (i & skipped) == 0)
        for (int64_t k = 0; k < part.width; k += part.columnsPerLine)
          prefetch(source + k * part.sourceStride, ahead);
      transpose(source, part.sourceStride, Full ? kColumns : part.width, target,
                part.targetStride, Full ? kRows : part.height);
    }
  }

  /// Sweeps down a plane, across it, or from plane to plane, whichever takes
  /// the most tiles. The last tile of a line overlaps the one before it.
  static void transposeAll(CopyNest &planes, CopyLoop rows, CopyLoop columns,
                           const BlockSource &block, T *target) {
    Part part{std::min(rows.count, kRows), std::min(columns.count, kColumns),
              columns.sourceStride, rows.targetStride,
              std::max<int64_t>(
                  1, kPerLine / std::max<int64_t>(1, columns.sourceStride))};
    CopyLoop down{rows.count / part.height, kRows, kRows * rows.targetStride},
        across{columns.count / part.width, kColumns * columns.sourceStride,
               kColumns},
        deep{1, 0, 0};
    // Zeros after a short row must not land on what is already written.
    auto *longest = columns.count + columns.padding >= kColumns
                        ? std::ranges::max_element(planes, {}, &CopyLoop::count)
                    : rows.count <= kRows && !planes.empty() ? &planes.back()
                                                             : planes.end();
    int64_t rowStep = kRows, columnStep = kColumns;
    CopyLoop along = down.count >= across.count ? down : across;
    if (longest != planes.end() && longest->count > along.count) {
      along = deep = *longest;
      planes.erase(longest);
    } else if (down.count >= across.count) {
      rowStep *= down.count;
    } else {
      columnStep *= across.count;
    }

    const auto *source = reinterpret_cast<const T *>(block.data),
               *sourceEnd = reinterpret_cast<const T *>(block.end);
    auto reachOf = [](const CopyLoop &loop) {
      return std::max<int64_t>((loop.count - 1) * loop.sourceStride, 0);
    };
    int64_t reach =
        reachOf(deep) + reachOf(columns) + std::max(rows.count, kRows);
    auto *run = part.width == kColumns && part.height == kRows ? sweep<true>
                                                               : sweep<false>;
    Cursor plane(planes);
    do {
      const T *from = source + plane.source;
      T *to = target + plane.target;
      if (sourceEnd - from < reach) {
        for (int64_t i = 0; i < deep.count; ++i)
          copyElements(rows, columns, from + i * deep.sourceStride,
                       to + i * deep.targetStride);
        continue;
      }
      for (int64_t column = 0; column < columns.count; column += columnStep) {
        for (int64_t row = 0; row < rows.count; row += rowStep) {
          int64_t i = std::min(row, rows.count - part.height),
                  j = std::min(column, columns.count - part.width);
          bool isRest = (row > 0 && rowStep > kRows) ||
                        (column > 0 && columnStep > kColumns);
          run(part, isRest ? CopyLoop{1, 0, 0} : along,
              from + i + j * columns.sourceStride,
              row % kPerLine == 0 ? block.ahead : 0,
              to + i * rows.targetStride + j);
        }
      }
    } while (plane.next());
  }
};

template <typename T>
void fillStageWith(CopyNest nest, const BlockSource &block,
                   std::byte *stageBytes) {
  const auto *source = reinterpret_cast<const T *>(block.data);
  auto *stage = reinterpret_cast<T *>(stageBytes);
  // A plane pairs the stage's fastest loop with the source's.
  CopyLoop columns = nest.back();
  nest.pop_back();
  auto *fastest = std::ranges::min_element(nest, {}, [](const CopyLoop &loop) {
    // Each plane has a cost, which a few rows would not repay.
    bool serves =
        loop.sourceStride == 1 || (loop.sourceStride != 0 && loop.count >= 8);
    return std::pair(!serves,
                     serves ? std::abs(loop.sourceStride) : -loop.count);
  });
  CopyLoop rows = *fastest;
  nest.erase(fastest);

  using Wide = Tile<T, true>;
  using Tall = Tile<T, false>;
  if (rows.sourceStride == 1 && columns.sourceStride != 1) {
    if (columns.count + columns.padding >= Wide::kColumns &&
        (columns.count >= Wide::kColumns || rows.count < Tall::kRows))
      return Wide::transposeAll(nest, rows, columns, block, stage);
    if (Tall::fits(rows, columns))
      return Tall::transposeAll(nest, rows, columns, block, stage);
  }
  constexpr int64_t kWidth = sizeof(T);
  int64_t run = columns.count * kWidth;
  auto *copy = run >= 32   ? copyRows<32>
               : run >= 16 ? copyRows<16>
               : run >= 8  ? copyRows<8>
               : run >= 4  ? copyRows<4>
               : run >= 2  ? copyRows<2>
                           : copyRows<1>;
  Cursor plane(nest);
  do {
    if (columns.sourceStride == 1)
      copy({rows.count, rows.sourceStride * kWidth, rows.targetStride * kWidth},
           run, block.data + plane.source * kWidth, block.ahead,
           stageBytes + plane.target * kWidth);
    else
      copyElements(rows, columns, source + plane.source, stage + plane.target);
  } while (plane.next());
}

void fillStageSimd(const CopyNest &nest, int64_t width,
                   const BlockSource &source, std::byte *stage) {
  auto *fill = width == 1   ? fillStageWith<uint8_t>
               : width == 2 ? fillStageWith<uint16_t>
               : width == 4 ? fillStageWith<uint32_t>
                            : fillStageWith<uint64_t>;
  fill(nest, source, stage);
}

/// Writes whole cache lines without first reading them.
void streamBytes(const std::byte *source, std::byte *target, int64_t bytes) {
  hn::CappedTag<uint32_t, kCacheLine / 4> tag;
  int64_t at = std::min<int64_t>(bytes, -reinterpret_cast<uintptr_t>(target) %
                                            kCacheLine);
  std::memcpy(target, source, at);
  for (; at + kCacheLine <= bytes; at += kCacheLine)
    for (size_t i = 0; i < kCacheLine / 4; i += hn::Lanes(tag))
      hn::Stream(
          hn::LoadU(tag, reinterpret_cast<const uint32_t *>(source + at) + i),
          tag, reinterpret_cast<uint32_t *>(target + at) + i);
  std::memcpy(target + at, source + at, bytes - at);
}

} // namespace
} // namespace tbe::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tbe::detail {

void fillStage(const CopyNest &nest, int64_t width, const BlockSource &source,
               std::byte *stage) {
  TBE_FOR_CPU(fillStageSimd)(nest, width, source, stage);
}

void prefetchEdges(const CopyNest &nest, int64_t runBytes, std::byte *target) {
  Cursor run(nest);
  do {
    for (std::byte *edge :
         {target + run.target, target + run.target + runBytes})
      if (reinterpret_cast<uintptr_t>(edge) % kCacheLine != 0)
        __builtin_prefetch(edge, /*for writing*/ 1);
  } while (run.next());
}

void writeRuns(const CopyNest &nest, int64_t runBytes, bool bypassCache,
               const std::byte *source, std::byte *target) {
  auto *stream = TBE_FOR_CPU(streamBytes);
  Cursor run(nest);
  do {
    if (bypassCache)
      stream(source + run.source, target + run.target, runBytes);
    else
      std::memcpy(target + run.target, source + run.source, runBytes);
  } while (run.next());
}

void finishWriting() { hwy::FlushStream(); }

} // namespace tbe::detail
#endif // HWY_ONCE
