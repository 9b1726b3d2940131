#include "Layout/StridedCopy.h"
#include "Layout/ScaledRows.h"
#include "Layout/SimdTargets.h"
#include "Layout/Summary.h"
#include "RandomLayouts.h"
#include "ThreadLimit.h"
#include "tbe/Layout/Cast.h"

#include "gmock/gmock.h"

#include <algorithm>
#include <bit>
#include <cmath>

using namespace tbe;
using Bytes = std::vector<std::byte>;

namespace {
/// Runs a test on each instruction set that this CPU has.
class InstructionSet : public testing::TestWithParam<int64_t> {
  void SetUp() override { detail::simdTargets = GetParam(); }
  void TearDown() override { detail::simdTargets = detail::findSimdTargets(); }
};
} // namespace

static std::vector<int64_t> eachTarget() {
  std::vector<int64_t> each;
  for (int64_t left = detail::findSimdTargets(); left != 0; left &= left - 1)
    each.push_back(left & -left);
  return each;
}

INSTANTIATE_TEST_SUITE_P(Each, InstructionSet, testing::ValuesIn(eachTarget()),
                         [](const auto &info) {
                           return std::string(hwy::TargetName(info.param));
                         });

/// `source` is null within padding.
static void copyPlainly(absl::Span<const CopyLoop> nest, int64_t width,
                        const std::byte *source, std::byte *target) {
  if (nest.empty()) {
    for (int64_t i = 0; i < width; ++i)
      target[i] = source ? source[i] : std::byte{0};
    return;
  }
  const CopyLoop &loop = nest.front();
  for (int64_t i = 0; i < loop.count + loop.padding; ++i)
    copyPlainly(nest.subspan(1), width,
                source && i < loop.count
                    ? source + i * loop.sourceStride * width
                    : nullptr,
                target + i * loop.targetStride * width);
}

/// The buffers are exact, so that a sanitizer sees any access beyond them.
static void checkCopy(const CopyNest &nest, int64_t width) {
  int64_t before = 0, after = 1, targetCount = 1;
  testing::Message trace;
  for (const CopyLoop &loop : nest) {
    (loop.sourceStride < 0 ? before : after) +=
        (loop.count - 1) * std::abs(loop.sourceStride);
    targetCount += (loop.count + loop.padding - 1) * loop.targetStride;
    trace << "{" << loop.count << ", " << loop.sourceStride << ", "
          << loop.targetStride << ", " << loop.padding << "} ";
  }
  Bytes source((before + after) * width),
      expected(targetCount * width, std::byte{0xff}), actual = expected;
  for (uint32_t i = 0; std::byte &byte : source)
    byte = static_cast<std::byte>(++i * 2654435761U >> 24);
  copyPlainly(nest, width, &source[before * width], expected.data());
  stridedCopy(nest, width, &source[before * width], actual.data());
  ASSERT_TRUE(actual == expected) << trace << "of " << width << " bytes";
}

/// Any mix of transposing, slicing, reversing, broadcasting and padding.
static CopyNest randomNest(Random &random, int64_t elements) {
  CopyNest nest(random.between(0, 4));
  for (CopyLoop &loop : nest) {
    loop.count = std::min(elements, random.pick<int64_t>({
                                        random.between(1, 9),
                                        random.between(1, 150),
                                        random.pick({8, 16, 32}),
                                    }));
    loop.padding = random.oneIn(5) ? -loop.count & 15 : 0;
    elements = std::max<int64_t>(1, elements / (loop.count + loop.padding));
  }
  for (int64_t CopyLoop::*field :
       {&CopyLoop::sourceStride, &CopyLoop::targetStride}) {
    for (int64_t i = 1; i < std::ssize(nest); ++i)
      std::swap(nest[i], nest[random.between(0, i)]);
    int64_t stride = 1;
    for (CopyLoop &loop : nest) {
      loop.*field = stride += random.oneIn(6) ? random.between(1, 3) : 0;
      stride *= loop.count + (field == &CopyLoop::targetStride) * loop.padding;
    }
  }
  for (CopyLoop &loop : nest)
    loop.sourceStride *= random.oneIn(6) ? random.pick({0, -1}) : 1;
  return nest;
}

TEST_P(InstructionSet, CopiesAsThePlainLoopsDo) {
  Random random(1);
  for (int round = 0; round < 1500 && !HasFailure(); ++round)
    checkCopy(randomNest(random, random.oneIn(20) ? 100000 : 5000),
              random.pick({1, 1, 2, 2, 4, 4, 3, 8, 16}));
}

TEST_P(InstructionSet, CopiesMoreThanTheCacheHoldsOnAnyNumberOfThreads) {
  for (int threads : {1, 5}) {
    ThreadLimit limit(threads);
    checkCopy({{1201, 1, 1003}, {1001, 1201, 1, 1}}, 8);
  }
}

TEST_P(InstructionSet, RoundsToFloat16AsTheCompilerDoes) {
  // Every tie between two halves, and a value beside it.
  std::vector<float> singles;
  for (uint64_t bits = 0; bits >> 32 == 0; bits += 0x1000)
    for (uint64_t near : {bits, bits + bits % 4093})
      if (auto value = std::bit_cast<float>(static_cast<uint32_t>(near));
          !std::isnan(value))
        singles.push_back(value);
  std::vector<uint16_t> halves(singles.size());
  std::vector<float> widened(singles.size());
  castElements(DataType::Float32, singles.data(), DataType::Float16,
               halves.data(), std::ssize(halves));
  castElements(DataType::Float16, halves.data(), DataType::Float32,
               widened.data(), std::ssize(halves));
  for (size_t i = 0; i < singles.size(); ++i) {
    auto half = static_cast<_Float16>(singles[i]);
    ASSERT_EQ(halves[i], std::bit_cast<uint16_t>(half)) << singles[i];
    ASSERT_EQ(widened[i], static_cast<float>(half)) << singles[i];
  }
}

TEST_P(InstructionSet, NarrowsScaledRowsAsTwoStepsWould) {
  constexpr int64_t kLength = 147;
  std::vector<float> factors = {0.3F, -1e-6F, 700}, products;
  Bytes shifted(1);
  for (float factor : factors)
    for (int64_t i = 0; i < kLength; ++i) {
      float value = static_cast<float>(i - 70) / 3;
      products.push_back(value * factor);
      auto bytes = std::bit_cast<std::array<std::byte, 4>>(value);
      shifted.insert(shifted.end(), bytes.begin(), bytes.end());
    }
  Bytes expected(2 * products.size()), actual(expected.size());
  castElements(DataType::Float32, products.data(), DataType::Float16,
               expected.data(), std::ssize(products));
  auto narrow = [&] {
    return narrowScaledRows(&shifted[1],
                            reinterpret_cast<std::byte *>(factors.data()),
                            std::ssize(factors), kLength, actual.data());
  };
  EXPECT_TRUE(narrow());
  EXPECT_EQ(actual, expected);
  factors[1] = -3000;
  EXPECT_FALSE(narrow());
}

TEST_P(InstructionSet, SummarizesElementsAtAnyAddress) {
  // Whole numbers, whose squares add up exactly in any order.
  constexpr int64_t kCount = 2 * 4096 + 19;
  std::vector<float> values(kCount);
  for (int64_t i = 0; i < kCount; ++i)
    values[i] = static_cast<float>((i % 2 == 0 ? 1 : -1) * (3 + i % 50));
  values[5] = -2;
  values.back() = -100;
  double squares = 0;
  for (float value : values)
    squares += value * value;
  for (DataType dtype :
       {DataType::Float32, DataType::Float16, DataType::Int64}) {
    Bytes aligned(kCount * byteWidth(dtype)), shifted(1);
    castElements(DataType::Float32, values.data(), dtype, aligned.data(),
                 kCount);
    shifted.insert(shifted.end(), aligned.begin(), aligned.end());
    EXPECT_THAT(summarizeElements(dtype, &shifted[1], kCount),
                testing::FieldsAre(100, 2, squares));
  }
  values[4100] = NAN;
  EXPECT_THAT(summarizeElements(DataType::Float32, values.data(), kCount),
              testing::FieldsAre(testing::IsNan(), 2, testing::IsNan()));
  EXPECT_THAT(summarizeElements(DataType::Float32, nullptr, 0),
              testing::FieldsAre(0, 0, 0));
}
