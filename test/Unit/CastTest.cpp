#include "tbe/Layout/Cast.h"

#include "gmock/gmock.h"

#include <cmath>

using namespace tbe;
using enum DataType;
using testing::ElementsAre;

template <typename To, typename From>
static std::vector<To> convert(DataType from, DataType to,
                               const std::vector<From> &values) {
  std::vector<To> result(values.size());
  castElements(from, values.data(), to, result.data(), std::ssize(values));
  return result;
}

TEST(Cast, RoundsFloat16ToNearestEven) {
  EXPECT_THAT(
      (convert<uint16_t, float>(
          Float32, Float16, {1, 2049, 2051, 65504, 65520, 0x1p-24F, -0.0F})),
      ElementsAre(0x3c00, 0x6800, 0x6802, 0x7bff, 0x7c00, 0x0001, 0x8000));
}

TEST(Cast, RoundsBFloat16ToNearestEven) {
  EXPECT_THAT((convert<uint16_t, float>(Float32, BFloat16,
                                        {1, 257, 259, INFINITY, NAN})),
              ElementsAre(0x3f80, 0x4380, 0x4382, 0x7f80, 0x7fc0));
}

TEST(Cast, KeepsEveryFloat16ThroughFloat32) {
  std::vector<uint16_t> halves;
  for (uint16_t bits = 0; bits <= 0x7c00; ++bits)
    halves.insert(halves.end(), {bits, static_cast<uint16_t>(bits | 0x8000)});
  EXPECT_TRUE(convert<uint16_t>(Float32, Float16,
                                convert<float>(Float16, Float32, halves)) ==
              halves);
}

TEST(Cast, TruncatesToIntegersAndTestsForBools) {
  EXPECT_THAT((convert<int32_t, float>(Float32, Int32, {1.9F, -1.9F, NAN})),
              ElementsAre(1, -1, 0));
  EXPECT_THAT((convert<uint8_t, float>(Float32, Bool, {0, 0.25F, -256})),
              ElementsAre(0, 1, 1));
  EXPECT_THAT((convert<int8_t, int64_t>(Int64, Int8, {200, -1})),
              ElementsAre(-56, -1));
  EXPECT_FALSE(isCastable(Int4));
}
