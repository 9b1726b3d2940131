// How large the tiles of a nest are, and what that costs.

#include "Tiling.h"
#include "Transfers.h"

using namespace llvm;
using namespace tbe;
using namespace tbe::ascendc;

int64_t ascendc::typicalTiles(const Loop &loop) {
  return std::max<int64_t>(1, (loop.typicalExtent() + loop.step - loop.least) /
                                  loop.step);
}

/// Whether short rows would read an operand too often, or in too short lines.
static bool wantsManyRows(const Nest &nest) {
  return any_of(nest.formula.all(), [&](const Node &node) {
    std::optional<LoopId> column = nest.loopAs(Loop::Column, node.free);
    return nest.loopAs(Loop::Row, node.bound) ||
           (node.kind == Node::Load && column &&
            (!nest.loopAs(Loop::Row, node.free) ||
             node.access.address.factorOf(*column) != 1));
  });
}

/// The tile that gives every core one, unless that is too small to pay.
static int64_t shareOfCore(const Nest &nest, const VectorUnit &unit) {
  constexpr double kSmallestShare = 1024, kFloatsInMebibyte = 1 << 18;
  double total = 1, reduced = 1;
  bool isStatic = true;
  auto extentOf = [&](LoopId loop) {
    isStatic &= nest.loops[loop].extent.isStatic();
    return static_cast<double>(nest.loops[loop].typicalExtent());
  };
  for (LoopId loop : nest.own)
    total *= extentOf(loop);
  for (const Node &node : nest.formula.all())
    for (LoopId loop : node.bound)
      if (!is_contained(nest.own, loop))
        reduced = std::max(reduced, extentOf(loop));
  total = isStatic ? total * reduced : kFloatsInMebibyte;
  return static_cast<int64_t>(std::clamp<double>(
      total / static_cast<double>(unit.cores), kSmallestShare, kLargestTile));
}

void ascendc::resize(Nest &nest, int64_t elements, const VectorUnit &unit) {
  // A repeat count and a repeat stride have 8 bits each.
  constexpr int64_t kMostRows = 224, kWidestRow = 1984;
  constexpr int64_t kEnoughRows = 64, kDynamicRow = 256;
  int64_t tile = std::min(elements, shareOfCore(nest, unit));
  bool reducesRows = any_of(nest.formula.all(), [&](const Node &node) {
    return nest.loopAs(Loop::Column, node.bound).has_value();
  });
  int64_t rows = 0, widest = reducesRows ? elements : tile;
  for (const Loop &loop : nest.loops)
    if (loop.role == Loop::Row) {
      rows = std::max(rows, loop.typicalExtent());
      widest = std::min({widest, elements / loop.quantum, kWidestRow});
    }
  if (rows != 0 && !reducesRows && wantsManyRows(nest))
    widest = std::min(widest, tile / std::min(rows, kEnoughRows));
  widest = std::max(kNarrowRow, widest / kBlockBytes * kBlockBytes);

  int64_t pitch = 1;
  for (auto [id, loop] : enumerate(nest.loops)) {
    if (loop.role != Loop::Column)
      continue;
    if (loop.most <= widest)
      loop.step = std::max<int64_t>(loop.most, 1);
    else if (!loop.extent.isStatic())
      loop.step = rows != 0 ? std::min(widest, kDynamicRow) : widest;
    else
      loop.step = roundUp(
          divideCeilSigned(loop.most, divideCeilSigned(loop.most, widest)),
          kBlockBytes);
    pitch = std::max(pitch, nest.pitchOf(id));
  }
  for (Loop &loop : nest.loops) {
    if (loop.role != Loop::Row)
      continue;
    int64_t fitting = std::min(tile / pitch, kMostRows),
            quantum = std::max<int64_t>(loop.quantum, fitting > 16 ? 16 : 1);
    loop.step = loop.most <= fitting
                    ? std::max<int64_t>(loop.most, 1)
                    : std::max(quantum, fitting / quantum * quantum);
  }
}

namespace {
class Estimate {
public:
  Estimate(const Nest &nest, const VectorUnit &unit) : nest(nest), unit(unit) {
    for (LoopId loop : nest.own)
      tiles *= nest.isShared(loop) ? tilesOf(loop) : 1;
    cores = std::min(tiles, static_cast<double>(unit.cores));
    for (const Store &store : nest.stores)
      if (std::optional<Size> length =
              StorePlan::of(store, nest, unit)->mayBeShort;
          length && length->isStatic())
        cores = 1;
  }

  double total() const;

private:
  /// What issuing a call takes, and what a scalar loop over a block does.
  static constexpr double kCall = 128, kScalarBlock = 1024;

  double tilesOf(LoopId loop) const {
    return static_cast<double>(typicalTiles(nest.loops[loop]));
  }
  double stepOf(std::optional<LoopId> loop) const {
    return loop ? static_cast<double>(nest.loops[*loop].typicalExtent()) /
                      tilesOf(*loop)
                : 1;
  }
  double runsOf(ArrayRef<LoopId> free) const;
  double ofCopy(const Access &access, double elements,
                std::optional<LoopId> across) const;
  double ofLoad(const Node &load) const;
  double ofStore(const Store &store) const;

  const Nest &nest;
  const VectorUnit &unit;
  double tiles = 1, cores;
};
} // namespace

/// How often all cores together compute what varies with `free`.
double Estimate::runsOf(ArrayRef<LoopId> free) const {
  double inner = 1;
  bool varies = false;
  for (LoopId loop : free) {
    varies |= tilesOf(loop) > 1;
    if (!is_contained(nest.own, loop) || !nest.isShared(loop))
      inner *= tilesOf(loop);
  }
  return varies ? tiles * inner : cores;
}

double Estimate::ofCopy(const Access &access, double elements,
                        std::optional<LoopId> across) const {
  double bytes = elements * static_cast<double>(byteWidth(access.stored));
  if (!across)
    return bytes;
  bool isOneCall =
      unit.hasPaddedCopy || access.address.factorOf(*across).isMultipleOf(
                                elementsInBlock(access.stored));
  return stepOf(across) *
         (std::max<double>(bytes, kBlockBytes) + (isOneCall ? 0 : kCall));
}

double Estimate::ofLoad(const Node &load) const {
  LoadPlan plan = *LoadPlan::of(load, nest, unit);
  if (plan.isOneRun)
    return ofCopy(load.access,
                  stepOf(plan.across) * static_cast<double>(plan.pitch), {});
  return ofCopy(load.access,
                stepOf(plan.along) * static_cast<double>(plan.spacing),
                plan.across);
}

double Estimate::ofStore(const Store &store) const {
  StorePlan plan = *StorePlan::of(store, nest, unit);
  double length = store.lanes != 0
                      ? static_cast<double>(store.lanes)
                      : stepOf(plan.along) * static_cast<double>(plan.width);
  double tails = plan.ending == StorePlan::Exact && !unit.hasPaddedCopy
                     ? stepOf(plan.across) / tilesOf(plan.along)
                     : 0;
  return ofCopy(store, length, plan.across) + tails * kScalarBlock;
}

double Estimate::total() const {
  double sum = 0;
  for (const Node &node : nest.formula.all())
    if (node.kind != Node::Constant)
      sum += runsOf(node.free) *
             (kCall + (node.kind == Node::Load ? ofLoad(node) : 0));
  for (const Store &store : nest.stores)
    sum += runsOf(nest.own) * (kCall + ofStore(store));
  // A quarter of the cores fill the bus, and a little work hides in the launch.
  constexpr double kHidden = 256 << 10;
  return std::max(sum, (sum / cores - kHidden) *
                           static_cast<double>(unit.cores) / 4);
}

int64_t ascendc::costOf(const Nest &nest, const VectorUnit &unit) {
  return static_cast<int64_t>(std::min(Estimate(nest, unit).total(), 0x1p55));
}
