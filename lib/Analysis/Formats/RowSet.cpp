#include "RowSet.h"

using namespace mlir;
using namespace tbe;

static auto formsOf(const Row &row) {
  return llvm::concat<const Form>(row.operands, row.results);
}

RowSet::RowSet(Rows all, Operation *op, ArrayRef<Value> ports,
               const Joins &joins)
    : rows(std::move(all)), ports(ports) {
  const TimeModel &times = joins.target.times();
  auto sizes = llvm::map_to_vector(ports, [](Value x) { return sizesOf(x); });
  for (const Row &row : rows) {
    roles.push_back(joins.roleOf(op, row));
    ArrayRef operands = ports.take_front(row.operands.size());
    int64_t variables =
        llvm::count_if(operands, [](Value x) { return !isConstant(x); });
    auto &apart = costsApart.emplace_back(operands.size(), 0);
    for (auto [index, form] : llvm::enumerate(row.operands))
      if (roles.back() == Role::Vector && !isConstant(operands[index]))
        apart[index] = times.savingOfJoining(
            storageBytes(sizes[index], form.dtype, form.layout).value_or(0),
            variables);
    costs.push_back(row.engine == Engine::View
                        ? 0
                        : times.costOf(workOf(row, sizes, times.chip())) -
                              llvm::sum_of(apart));
  }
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
             roles[indexOf(other)] == roles[indexOf(row)] &&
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
    subset.reset(new RowSet);
    subset->ports = ports;
    for (size_t index : kept.set_bits()) {
      subset->rows.push_back(rows[index]);
      subset->costs.push_back(costs[index]);
      subset->costsApart.push_back(costsApart[index]);
      subset->roles.push_back(roles[index]);
    }
    subset->findBlockings();
  }
  return subset.get();
}
