#include "Analysis/Formats/CostNetwork.h"
#include "Analysis/Memory/ArenaPacking.h"
#include "RandomLayouts.h"

#include "gtest/gtest.h"

using namespace tbe;

namespace {
struct RandomNetwork {
  struct Table {
    llvm::SmallVector<unsigned> scope;
    std::vector<Cost> costs;
  };

  explicit RandomNetwork(Random &random) {
    for (int64_t i = random.between(2, 7); i > 0; --i)
      sizes.push_back(random.between(1, 3));
    for (int64_t i = random.between(1, 14); i > 0; --i) {
      Table &table = tables.emplace_back();
      size_t entries = 1;
      for (unsigned variable = 0; variable < sizes.size(); ++variable) {
        if (!random.oneIn(3))
          continue;
        table.scope.insert(table.scope.begin() +
                               random.between(0, std::ssize(table.scope)),
                           variable);
        entries *= sizes[variable];
      }
      while (table.costs.size() < entries)
        table.costs.push_back(random.oneIn(20) ? kImpossible
                                               : random.between(0, 100));
    }
  }

  CostNetwork::Solution solve(int64_t effort) const {
    CostNetwork network;
    for (unsigned size : sizes)
      network.addVariable(size);
    for (const Table &table : tables)
      network.addCost(table.scope, table.costs);
    return std::move(network).solve({effort});
  }

  Cost costOf(const std::vector<unsigned> &choices) const {
    Cost total = 0;
    for (const Table &table : tables) {
      size_t at = 0;
      for (unsigned variable : table.scope)
        at = at * sizes[variable] + choices[variable];
      total = addCosts(total, table.costs[at]);
    }
    return total;
  }

  Cost bruteForce(std::vector<unsigned> choices = {}) const {
    if (choices.size() == sizes.size())
      return costOf(choices);
    Cost best = kImpossible;
    for (choices.push_back(0); choices.back() < sizes[choices.size() - 1];
         ++choices.back())
      best = std::min(best, bruteForce(choices));
    return best;
  }

  std::vector<unsigned> sizes;
  std::vector<Table> tables;
};
} // namespace

TEST(CostNetwork, EqualsBruteForce) {
  Random random(1);
  for (int round = 0; round < 500; ++round) {
    RandomNetwork network(random);
    CostNetwork::Solution solution = network.solve(1 << 20);
    ASSERT_TRUE(solution.exact);
    ASSERT_EQ(solution.lowerBound, network.bruteForce());
    ASSERT_EQ(network.costOf(solution.choices), solution.lowerBound);
  }
}

TEST(CostNetwork, KeepsATrueBoundWithLittleEffort) {
  Random random(2);
  int loose = 0;
  for (int round = 0; round < 500; ++round) {
    RandomNetwork network(random);
    CostNetwork::Solution solution = network.solve(4);
    Cost best = network.bruteForce();
    ASSERT_LE(solution.lowerBound, best);
    ASSERT_TRUE(!solution.exact || network.costOf(solution.choices) == best);
    loose += solution.lowerBound < best;
  }
  EXPECT_GT(loose, 0);
}

static std::vector<Lifetime> randomBlocks(Random &random, int64_t launches) {
  std::vector<Lifetime> blocks;
  for (int64_t time = 0; time < launches; time += random.between(0, 1))
    blocks.push_back(
        {time, time + random.between(0, 8), 512 * random.between(0, 20)});
  return blocks;
}

static bool isSound(llvm::ArrayRef<Lifetime> blocks, const Packing &packing) {
  auto endOf = [&](size_t i) { return packing.offsets[i] + blocks[i].bytes; };
  for (size_t a = 0; a < blocks.size(); ++a) {
    if (endOf(a) > packing.bytes)
      return false;
    for (size_t b = a + 1;
         b < blocks.size() && blocks[b].first <= blocks[a].last; ++b)
      if (std::max(packing.offsets[a], packing.offsets[b]) <
          std::min(endOf(a), endOf(b)))
        return false;
  }
  return true;
}

TEST(ArenaPacking, NeverOverlapsLiveBlocks) {
  Random random(3);
  for (int round = 0; round < 200; ++round) {
    std::vector<Lifetime> blocks = randomBlocks(random, random.between(0, 40));
    Packing packing = packArena(blocks);
    ASSERT_LE(packing.lowerBound, packing.bytes);
    ASSERT_TRUE(isSound(blocks, packing));
  }
}

/// Stacks the blocks in every order.
static int64_t leastBytes(llvm::ArrayRef<Lifetime> blocks) {
  std::vector<size_t> order(blocks.size());
  std::iota(order.begin(), order.end(), 0);
  int64_t least = INT64_MAX;
  do {
    std::vector<int64_t> tops(32);
    for (size_t index : order) {
      auto first = tops.begin() + blocks[index].first,
           end = tops.begin() + blocks[index].last + 1;
      std::fill(first, end,
                *std::max_element(first, end) + blocks[index].bytes);
    }
    least = std::min(least, std::ranges::max(tops));
  } while (std::ranges::next_permutation(order).found);
  return least;
}

TEST(ArenaPacking, SearchFindsAPackingJustIfThereIsOne) {
  Random random(4);
  for (int round = 0; round < 200; ++round) {
    std::vector<Lifetime> blocks;
    for (int64_t time = 0; blocks.size() < 6; time += random.between(0, 1))
      blocks.push_back(
          {time, time + random.between(0, 2), random.between(1, 9)});
    int64_t least = leastBytes(blocks);
    std::optional<Packing> found = searchPacking(blocks, least, INT64_MAX);
    ASSERT_TRUE(found && found->bytes == least && isSound(blocks, *found));
    ASSERT_FALSE(searchPacking(blocks, least - 1, INT64_MAX));
  }
}

TEST(ArenaPacking, SearchGivesUpOnceItsEffortIsSpent) {
  std::vector<Lifetime> blocks = {{0, 1, 4}, {1, 2, 3}, {2, 3, 3}, {3, 4, 4}};
  EXPECT_TRUE(searchPacking(blocks, 7, /*effort=*/100));
  EXPECT_FALSE(searchPacking(blocks, 7, /*effort=*/8));
}

TEST(ArenaPacking, RetriesWhereLargestFirstLeavesAGap) {
  // The two ends take offset 0, which stacks the two in the middle above them.
  Packing packing = packArena({{0, 1, 4}, {1, 2, 3}, {2, 3, 3}, {3, 4, 4}});
  EXPECT_EQ(packing.lowerBound, 7);
  EXPECT_EQ(packing.bytes, 7);
}
