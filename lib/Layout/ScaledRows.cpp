#include "ScaledRows.h"

#include "Parallel.h"
#include "SimdTargets.h"
#include "Unaligned.h"

#include <algorithm>
#include <atomic>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ScaledRows.cpp"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace tbe::HWY_NAMESPACE {
namespace {

/// The compiler vectorises it for each target.
bool narrowRow(const std::byte *source, float factor, int64_t length,
               uint16_t *target) {
  constexpr int16_t kInfinity = 0x7c00, kMagnitude = 0x7fff;
  int16_t greatest = 0;
  for (int64_t i = 0; i < length; ++i) {
    target[i] = std::bit_cast<uint16_t>(
        static_cast<_Float16>(elementAt<float>(source, i) * factor));
    greatest = std::max(greatest, static_cast<int16_t>(target[i] & kMagnitude));
  }
  return greatest < kInfinity;
}

} // namespace
} // namespace tbe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tbe {

bool narrowScaledRows(const std::byte *source, const std::byte *factors,
                      int64_t rows, int64_t length, std::byte *target) {
  auto *narrow = TBE_FOR_CPU(narrowRow);
  int64_t rowBytes = length * int64_t{sizeof(float)};
  std::atomic<bool> isFinite = true;
  parallelFor(rows, rows * rowBytes, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row)
      if (!narrow(source + row * rowBytes, elementAt<float>(factors, row),
                  length, reinterpret_cast<uint16_t *>(target) + row * length))
        isFinite = false;
  });
  return isFinite;
}

} // namespace tbe
#endif // HWY_ONCE
