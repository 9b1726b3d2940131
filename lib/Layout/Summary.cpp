#include "Summary.h"

#include "SimdTargets.h"
#include "Unaligned.h"
#include "tbe/Layout/Cast.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Summary.cpp"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace tbe::HWY_NAMESPACE {
namespace {

/// The compiler vectorises both loops for each target.
void addFloats(const std::byte *floats, int64_t count,
               ElementSummary &summary) {
  auto at = [&](int64_t index) { return elementAt<float>(floats, index); };
  constexpr int64_t kLanes = 16;
  std::array<double, kLanes> sums = {};
  int64_t whole = count - count % kLanes;
  for (int64_t i = 0; i < whole; i += kLanes)
    for (int64_t lane = 0; lane < kLanes; ++lane)
      sums[lane] += double{at(i + lane)} * at(i + lane);
  std::array<double, kLanes> all = sums;
  for (int64_t i = whole; i < count; ++i)
    all[i - whole] += double{at(i)} * at(i);
  summary.sumOfSquares += std::accumulate(all.begin(), all.end(), 0.0);

  // Without their sign, floats order as their bits do.
  auto largest = std::bit_cast<int32_t>(summary.largest),
       smallest = std::bit_cast<int32_t>(summary.smallest);
  for (int64_t i = 0; i < count; ++i) {
    int32_t bits = std::bit_cast<int32_t>(at(i)) & INT32_MAX;
    largest = std::max(largest, bits);
    smallest = std::min(smallest, bits);
  }
  summary.largest = std::bit_cast<float>(largest);
  summary.smallest = std::bit_cast<float>(std::min(smallest, largest));
}

} // namespace
} // namespace tbe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tbe {

ElementSummary summarizeElements(DataType dtype, const void *elements,
                                 int64_t count) {
  constexpr int64_t kChunk = 4096;
  ElementSummary summary{0, std::bit_cast<float>(count ? INT32_MAX : 0), 0};
  std::array<float, kChunk> wide;
  for (int64_t start = 0; start < count; start += kChunk) {
    int64_t length = std::min(kChunk, count - start);
    const auto *chunk =
        static_cast<const std::byte *>(elements) + start * byteWidth(dtype);
    if (dtype != DataType::Float32) {
      castElements(dtype, chunk, DataType::Float32, wide.data(), length);
      chunk = reinterpret_cast<const std::byte *>(wide.data());
    }
    TBE_FOR_CPU(addFloats)(chunk, length, summary);
  }
  return summary;
}

} // namespace tbe
#endif // HWY_ONCE
