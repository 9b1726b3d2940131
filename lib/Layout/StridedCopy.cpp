#include "tbe/Layout/StridedCopy.h"

#include "Parallel.h"
#include "SimdTargets.h"

#include <cstring>
#include <ranges>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "StridedCopy.cpp"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace tbe::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Transposes a square of one 128-bit vector a row. Each round interleaves the
/// upper half of the rows with the lower half.
template <typename T, size_t Lanes>
HWY_INLINE void transposeTile(const T *source, int64_t sourceStride, T *target,
                              int64_t targetStride) {
  hn::CappedTag<T, Lanes> tag;
  hn::Vec<decltype(tag)> rows[Lanes];
  for (size_t i = 0; i < Lanes; ++i)
    rows[i] = hn::LoadU(tag, source + i * sourceStride);
#if HWY_TARGET != HWY_SCALAR
  HWY_UNROLL(4)
  for (size_t round = 1; round < Lanes; round *= 2) {
    hn::Vec<decltype(tag)> mixed[Lanes];
    HWY_UNROLL(8)
    for (size_t i = 0; i < Lanes / 2; ++i) {
      mixed[2 * i] = hn::InterleaveLower(tag, rows[i], rows[i + Lanes / 2]);
      mixed[2 * i + 1] = hn::InterleaveUpper(tag, rows[i], rows[i + Lanes / 2]);
    }
    std::copy_n(mixed, Lanes, rows);
  }
#endif
  for (size_t i = 0; i < Lanes; ++i)
    hn::StoreU(rows[i], tag, target + i * targetStride);
}

template <typename T>
void copyPlaneOf(CopyLoop outer, CopyLoop inner, const std::byte *sourceBytes,
                 std::byte *targetBytes) {
  constexpr int64_t kLanes = hn::MaxLanes(hn::CappedTag<T, 16 / sizeof(T)>());
  const auto *source = reinterpret_cast<const T *>(sourceBytes);
  auto *target = reinterpret_cast<T *>(targetBytes);
  bool contiguous = inner.sourceStride == 1 && inner.targetStride == 1;
  bool transposes = outer.sourceStride == 1 && inner.targetStride == 1;
  int64_t tiledRows = transposes ? outer.count / kLanes * kLanes : 0;
  int64_t tiledColumns = inner.count / kLanes * kLanes;

  for (int64_t i = 0; i < tiledRows; i += kLanes)
    for (int64_t j = 0; j < tiledColumns; j += kLanes)
      transposeTile<T, kLanes>(
          source + i + j * inner.sourceStride, inner.sourceStride,
          target + i * outer.targetStride + j, outer.targetStride);

  int64_t firstRagged = tiledColumns == inner.count ? tiledRows : 0;
  for (int64_t i = firstRagged; i < outer.count; ++i) {
    const T *from = source + i * outer.sourceStride;
    T *to = target + i * outer.targetStride;
    if (contiguous) {
      std::memcpy(to, from, inner.count * sizeof(T));
      continue;
    }
    for (int64_t j = i < tiledRows ? tiledColumns : 0; j < inner.count; ++j)
      std::memcpy(to + j * inner.targetStride, from + j * inner.sourceStride,
                  sizeof(T));
  }
}

void copyPlane(CopyLoop outer, CopyLoop inner, int64_t width,
               const std::byte *source, std::byte *target) {
  auto *copy = width == 1   ? copyPlaneOf<uint8_t>
               : width == 2 ? copyPlaneOf<uint16_t>
               : width == 4 ? copyPlaneOf<uint32_t>
                            : copyPlaneOf<uint64_t>;
  copy(outer, inner, source, target);
}

} // namespace
} // namespace tbe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tbe {

HWY_EXPORT(copyPlane);

/// The same copy with the fewest loops, the target's fastest one last.
static CopyNest simplify(CopyNest nest) {
  std::ranges::sort(nest, std::greater<>(), &CopyLoop::targetStride);
  CopyNest result;
  for (const CopyLoop &loop : nest) {
    if (loop.count == 1)
      continue;
    if (!result.empty() &&
        result.back().sourceStride == loop.count * loop.sourceStride &&
        result.back().targetStride == loop.count * loop.targetStride)
      result.back() = {result.back().count * loop.count, loop.sourceStride,
                       loop.targetStride};
    else
      result.push_back(loop);
  }
  return result;
}

void stridedCopy(CopyNest nest, int64_t elementBytes, const std::byte *source,
                 std::byte *target) {
  // An element of an odd width is a run of narrower ones.
  int64_t width = std::min<int64_t>(elementBytes & -elementBytes, 8);
  int64_t run = elementBytes / width, bytes = elementBytes;
  for (CopyLoop &loop : nest) {
    loop.sourceStride *= run;
    loop.targetStride *= run;
    bytes *= loop.count;
  }
  if (bytes == 0)
    return;
  nest.push_back({run, 1, 1});
  nest = simplify(std::move(nest));
  while (nest.size() < 2)
    nest.insert(nest.begin(), {1, 0, 0});

  // The plane pairs the target's fastest loop with the source's.
  CopyLoop inner = nest.back();
  nest.pop_back();
  auto *fastest = std::ranges::find(nest, 1, &CopyLoop::sourceStride);
  if (fastest == nest.end())
    --fastest;
  CopyLoop outer = *fastest;
  nest.erase(fastest);

  auto *copy = &HWY_DYNAMIC_DISPATCH(copyPlane);
  int64_t planes = bytes / (width * outer.count * inner.count);
  detail::parallelFor(planes, bytes, [&](int64_t begin, int64_t end) {
    for (int64_t plane = begin; plane < end; ++plane) {
      int64_t rest = plane, from = 0, to = 0;
      for (const CopyLoop &loop : std::views::reverse(nest)) {
        from += rest % loop.count * loop.sourceStride;
        to += rest % loop.count * loop.targetStride;
        rest /= loop.count;
      }
      copy(outer, inner, width, source + from * width, target + to * width);
    }
  });
}

} // namespace tbe
#endif // HWY_ONCE
