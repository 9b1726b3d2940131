// Gathers what is alike, so that it can share a row.

#ifndef TBE_LIB_COMPILER_REPORT_FOLDING_H
#define TBE_LIB_COMPILER_REPORT_FOLDING_H

#include "llvm/ADT/StringMap.h"

#include <algorithm>
#include <functional>
#include <vector>

namespace tbe {

/// Equal ones keep their order. libstdc++ 12's stable_sort warns under Clang.
template <typename Item, typename WeightOf>
void sortHeaviestFirst(std::vector<Item> &items, WeightOf weightOf) {
  std::vector<std::pair<double, size_t>> order;
  order.reserve(items.size());
  for (const Item &item : items)
    order.emplace_back(-static_cast<double>(std::invoke(weightOf, item)),
                       order.size());
  if (std::ranges::is_sorted(order))
    return;
  std::ranges::sort(order);
  std::vector<Item> sorted;
  sorted.reserve(items.size());
  for (auto [weight, index] : order)
    sorted.push_back(std::move(items[index]));
  items = std::move(sorted);
}

template <typename Item>
struct Fold {
  std::string key;
  std::vector<Item> items;
  double weight = 0;
};

/// The items with equal keys, the heaviest fold first, and each in its order.
template <typename Range, typename KeyOf, typename WeightOf>
auto foldBy(const Range &items, KeyOf keyOf, WeightOf weightOf) {
  using Item = std::remove_cvref_t<decltype(*std::begin(items))>;
  std::vector<Fold<Item>> folds;
  llvm::StringMap<size_t> positions;
  for (const Item &item : items) {
    auto [known, isNew] = positions.try_emplace(keyOf(item), folds.size());
    if (isNew)
      folds.push_back({known->first().str()});
    folds[known->second].items.push_back(item);
    folds[known->second].weight += weightOf(item);
  }
  sortHeaviestFirst(folds, &Fold<Item>::weight);
  return folds;
}

} // namespace tbe

#endif // TBE_LIB_COMPILER_REPORT_FOLDING_H
