#include "tbe/Dialect/IR/Size.h"

#include <gtest/gtest.h>

#include <random>

using namespace tbe;

TEST(Size, EqualFormulasHaveOneForm) {
  Size past = Size::symbol("past", {}), fresh = Size::symbol("fresh", {1, 8});
  EXPECT_EQ((past + fresh) - fresh, past);
  EXPECT_EQ(floorDiv((past + fresh) * fresh * 768, fresh * 64),
            (past + fresh) * 12);
  EXPECT_EQ(ceilDiv(ceilDiv(past, 2), 4), ceilDiv(past, 8));
  EXPECT_EQ(minOf(fresh, 512), fresh);
  EXPECT_NE(minOf(past, 512), past);
  EXPECT_EQ((fresh * (past - 1)).str(), "fresh*past - fresh");
}

TEST(Size, WhatOverflowsIsUnknown) {
  EXPECT_FALSE((Size(INT64_MAX) + 1).isKnown());
  EXPECT_FALSE((Size::symbol("n", {}) * INT64_MAX * 2).isKnown());
  EXPECT_FALSE(floorDiv(4, 0).isKnown());
}

TEST(Size, ConditionsKeepOnlyWhatIsOpen) {
  Size n = Size::symbol("n", {1, 8});
  Conditions conditions;
  EXPECT_TRUE(conditions.atMost(n, 8));
  EXPECT_TRUE(conditions.open.empty());
  EXPECT_FALSE(conditions.equal(n, 9));
  EXPECT_TRUE(conditions.equal(n, 4));
  EXPECT_EQ(conditions.open.size(), 1U);
}

TEST(Size, RandomFormulasAgreeWithArithmetic) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): runs must repeat.
  std::mt19937 random(1);
  auto below = [&](size_t count) {
    return static_cast<int64_t>(random() % count);
  };
  for (int round = 0; round < 2000; ++round) {
    int64_t a = below(20), b = 1 + below(9);
    std::vector<std::pair<Size, int64_t>> pool = {
        {Size::symbol("a", {}), a}, {Size::symbol("b", {1, 9}), b}};
    for (int step = 0; step < 6; ++step) {
      int64_t number = below(12) - 3;
      pool.emplace_back(number, number);
      auto [x, i] = pool[below(pool.size())];
      auto [y, j] = pool[below(pool.size())];
      std::vector<std::pair<Size, int64_t>> results = {
          {x + y, i + j},
          {x - y, i - j},
          {minOf(x, y), std::min(i, j)},
          {maxOf(x, y), std::max(i, j)}};
      if (std::abs(i * j) < 1000)
        results.emplace_back(x * y, i * j);
      if (j > 0)
        results.emplace_back(floorDiv(x, y), (i - (i % j + j) % j) / j);
      auto [size, value] = pool.emplace_back(results[below(results.size())]);
      ASSERT_EQ(size.substitute([&](const Size::Atom &symbol) {
                      return symbol.spelling == "a" ? a : b;
                    })
                    .dim(),
                value)
          << size.str();
      ASSERT_TRUE(size.bounds().contains({value, value})) << size.str();
    }
  }
}
