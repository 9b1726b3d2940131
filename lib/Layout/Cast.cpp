#include "tbe/Layout/Cast.h"

#include "Parallel.h"
#include "SimdTargets.h"
#include "Unaligned.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Cast.cpp"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

// Highway's own float16 conversion truncates where the CPU has none, so these
// loops are left to the compiler, which vectorises them for each target.
HWY_BEFORE_NAMESPACE();
namespace tbe::HWY_NAMESPACE {
namespace {

void widenHalves(const void *source, void *target, int64_t count) {
  for (int64_t i = 0; i < count; ++i)
    static_cast<float *>(target)[i] = elementAt<_Float16>(source, i);
}

void narrowToHalves(const void *source, void *target, int64_t count) {
  for (int64_t i = 0; i < count; ++i)
    static_cast<_Float16 *>(target)[i] =
        static_cast<_Float16>(elementAt<float>(source, i));
}

} // namespace
} // namespace tbe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tbe {

namespace {

struct BFloat16 {
  uint16_t bits;
};

struct Bool {
  uint8_t byte;
};

using CastLoop = void (*)(const void *, void *, int64_t);

} // namespace

/// The value of an element, in a type that C++ can compute with.
template <typename T>
static auto decode(T element) {
  if constexpr (std::is_same_v<T, BFloat16>)
    return std::bit_cast<float>(uint32_t{element.bits} << 16);
  else if constexpr (std::is_same_v<T, Bool>)
    return element.byte != 0;
  else if constexpr (std::is_same_v<T, _Float16>)
    return static_cast<float>(element);
  else
    return element;
}

template <typename T, typename Value>
static T encode(Value value) {
  if constexpr (std::is_same_v<T, BFloat16>) {
    auto single = static_cast<float>(value);
    auto bits = std::bit_cast<uint32_t>(single);
    bits += 0x7fff + (bits >> 16 & 1);
    return {static_cast<uint16_t>(std::isnan(single) ? 0x7fc0 : bits >> 16)};
  } else if constexpr (std::is_same_v<T, Bool>) {
    return {value != 0};
  } else if constexpr (std::is_integral_v<T> &&
                       std::is_floating_point_v<Value>) {
    // C++ leaves values out of range undefined.
    if (value >= 0x1p63 && value < 0x1p64)
      return static_cast<T>(static_cast<uint64_t>(value));
    bool fits = value >= -0x1p63 && value < 0x1p63;
    return static_cast<T>(fits ? static_cast<int64_t>(value) : 0);
  } else {
    return static_cast<T>(value);
  }
}

template <typename From, typename To>
static void castLoop(const void *source, void *target, int64_t count) {
  if constexpr (std::is_same_v<From, To> && std::is_arithmetic_v<To>) {
    std::copy_n(static_cast<const std::byte *>(source), count * sizeof(To),
                static_cast<std::byte *>(target));
    return;
  }
  for (int64_t i = 0; i < count; ++i)
    static_cast<To *>(target)[i] =
        encode<To>(decode(elementAt<From>(source, i)));
}

/// Calls `select` with an element of `dtype`; null if it is not castable.
template <typename Select>
static CastLoop withElement(DataType dtype, Select select) {
  switch (dtype) {
    // clang-format off
  case DataType::Bool: return select(Bool{});
  case DataType::Int8: return select(int8_t{});
  case DataType::Int16: return select(int16_t{});
  case DataType::Int32: return select(int32_t{});
  case DataType::Int64: return select(int64_t{});
  case DataType::UInt8: return select(uint8_t{});
  case DataType::UInt16: return select(uint16_t{});
  case DataType::UInt32: return select(uint32_t{});
  case DataType::UInt64: return select(uint64_t{});
  case DataType::BFloat16: return select(BFloat16{});
  case DataType::Float16: return select(_Float16{});
  case DataType::Float32: return select(float{});
  case DataType::Float64: return select(double{});
  default: return nullptr;
    // clang-format on
  }
}

static CastLoop findLoop(DataType from, DataType to) {
  if (from == DataType::Float16 && to == DataType::Float32)
    return TBE_FOR_CPU(widenHalves);
  if (from == DataType::Float32 && to == DataType::Float16)
    return TBE_FOR_CPU(narrowToHalves);
  return withElement(from, [&]<typename From>(From) {
    return withElement(to, []<typename To>(To) { return &castLoop<From, To>; });
  });
}

bool isCastable(DataType dtype) { return findLoop(dtype, dtype) != nullptr; }

void castElements(DataType from, const void *source, DataType to, void *target,
                  int64_t count) {
  CastLoop loop = findLoop(from, to);
  int64_t fromWidth = byteWidth(from), toWidth = byteWidth(to);
  parallelFor(count, count * (fromWidth + toWidth) / 2,
              [&](int64_t begin, int64_t end) {
                loop(static_cast<const std::byte *>(source) + begin * fromWidth,
                     static_cast<std::byte *>(target) + begin * toWidth,
                     end - begin);
              });
}

} // namespace tbe
#endif // HWY_ONCE
