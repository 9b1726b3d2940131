#include "Transfers.h"

#include <numeric>

using namespace tbe;
using namespace tbe::ascendc;

std::optional<LoadPlan> LoadPlan::of(const Node &load, const Nest &nest,
                                     const VectorUnit &unit) {
  std::optional<LoopId> row = nest.loopAs(Loop::Row, load.free),
                        column = nest.loopAs(Loop::Column, load.free);
  int64_t block = elementsInBlock(load.access.stored);
  auto strideOf = [&](std::optional<LoopId> loop) {
    Size stride = loop ? load.access.address.factorOf(*loop) : Size::unknown();
    return stride.isStatic() ? stride.dim() : INT64_MAX;
  };
  LoadPlan plan{column, row};
  if (strideOf(row) < strideOf(column))
    std::swap(plan.along, plan.across);
  if (strideOf(plan.along) > block) {
    if (row && column)
      return std::nullopt;
    plan = {std::nullopt, row ? row : column};
  }
  int64_t length = 1;
  if (plan.along) {
    plan.spacing = strideOf(plan.along);
    length = (nest.loops[*plan.along].longestTile() - 1) * plan.spacing + 1;
  }
  plan.pitch = roundUp(length, block);
  plan.gathers = plan.spacing != 1 || (plan.across && plan.across == column) ||
                 (plan.across && !plan.along);
  if (int64_t stride = strideOf(plan.across);
      unit.hasGather && plan.along && nest.loops[*plan.along].isWhole() &&
      stride >= length && stride < plan.pitch &&
      stride <= longestPackedRow(unit)) {
    plan.pitch = stride;
    plan.isOneRun = plan.gathers = true;
  }
  if (!plan.gathers && plan.across)
    plan.pitch = nest.pitchOf(*column);
  if (plan.gathers && !unit.hasGather)
    return std::nullopt;
  return plan;
}

std::optional<StorePlan> StorePlan::of(const Store &store, const Nest &nest,
                                       const VectorUnit &unit) {
  std::optional<LoopId> row = nest.loopAs(Loop::Row, nest.own),
                        column = nest.loopAs(Loop::Column, nest.own);
  int64_t block = elementsInBlock(store.stored);
  StorePlan plan{column ? *column : *row, 1, column ? row : std::nullopt};
  Size length = store.lanes != 0 ? store.lanes : nest.loops[plan.along].extent;
  if (plan.across && unit.hasGather && store.lanes == 0 && length.isStatic() &&
      length.dim() <= longestPackedRow(unit) && !length.isMultipleOf(block) &&
      store.address.factorOf(*row) == length) {
    plan = {*row, length.dim(), std::nullopt, /*compacts=*/true};
    length = length * nest.loops[*row].extent;
  }
  if (unit.hasPaddedCopy) {
    plan.ending = plan.along == column && length.isMultipleOf(block)
                      ? WholeBlocks
                      : Exact;
    return plan;
  }
  plan.quantum = block / std::gcd(block, plan.width);
  if (length.isMultipleOf(block))
    return plan;
  if (store.hasSpare && store.isAll && nest.own.size() == 1U + plan.compacts) {
    plan.ending = RoundedUp;
    return plan;
  }
  if (length.bounds().min < block) {
    if (!store.hasSpare)
      return std::nullopt;
    plan.mayBeShort = length;
  }
  plan.ending = Exact;
  plan.overruns = plan.across && store.address.factorOf(*plan.across) == length;
  plan.least = llvm::divideCeilSigned(block, plan.width);
  return plan;
}
