#include "RowSet.h"

#include "tbe/Dialect/IR/TbeOps.h"
#include "tbe/Target/Cost.h"

using namespace mlir;
using namespace tbe;

static auto formsOf(const Row &row) {
  return llvm::concat<const Form>(row.operands, row.results);
}

static Cost costOfRow(const Row &row, ArrayRef<Value> ports) {
  if (row.engine == Engine::View)
    return 0;
  int64_t bytes = 0;
  for (auto [port, form] : llvm::zip_equal(ports, formsOf(row)))
    bytes += storageBytes(sizesOf(port), form.dtype, form.layout).value_or(0);
  return costOf({bytes, row.slowdown, row.hiddenKernels});
}

RowSet::RowSet(Rows all, ArrayRef<Value> ports)
    : rows(std::move(all)), ports(ports) {
  for (const Row &row : rows)
    costs.push_back(costOfRow(row, ports));
  findBlockings();
}

void RowSet::findBlockings() {
  for (const Row &row : rows) {
    Blocking blocking;
    for (auto [port, form] : llvm::zip_equal(ports, formsOf(row)))
      blocking.layouts.push_back(isConstant(port) ? LayoutAttr() : form.layout);
    blockingOfRow.push_back(
        std::ranges::find(blockings, blocking.layouts, &Blocking::layouts) -
        blockings.begin());
    if (blockingOfRow.back() == blockings.size())
      blockings.push_back(std::move(blocking));
  }
  for (const Row &row : rows) {
    auto isPlainAndNoWorse = [&](const Row &other) {
      return costs[indexOf(other)] <= costs[indexOf(row)] &&
             llvm::all_of(blockings[blockingOfRow[indexOf(other)]].layouts,
                          std::logical_not()) &&
             llvm::equal(formsOf(other), formsOf(row),
                         [](const Form &a, const Form &b) {
                           return a.dtype == b.dtype;
                         });
    };
    blockings[blockingOfRow[indexOf(row)]].gains |=
        llvm::none_of(rows, isPlainAndNoWorse);
  }
}

const RowSet *RowSet::subset(function_ref<bool(const Row &)> keep) const {
  llvm::SmallBitVector kept(rows.size());
  for (const Row &row : rows)
    kept[indexOf(row)] = keep(row);
  if (kept.all())
    return this;
  std::unique_ptr<RowSet> &subset = subsets[kept];
  if (!subset) {
    Rows some;
    for (size_t index : kept.set_bits())
      some.push_back(rows[index]);
    subset = std::make_unique<RowSet>(std::move(some), ports);
  }
  return subset.get();
}
