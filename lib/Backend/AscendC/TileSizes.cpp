// How large the tiles of a nest are, and what that costs.

#include "Tiling.h"
#include "Transfers.h"

#include <cmath>

using namespace llvm;
using namespace tbe;
using namespace tbe::ascendc;

int64_t ascendc::typicalTiles(const Loop &loop) {
  return std::max<int64_t>(1, (loop.typicalExtent() + loop.step - loop.least) /
                                  loop.step);
}

/// How many rows a tile should have, so that no lines are too short, and an
/// operand that all rows share adds little to the traffic.
static int64_t enoughRows(const Nest &nest) {
  constexpr int64_t kMany = 64, kSharesInTraffic = 30;
  int64_t shared = 0, own = 0;
  for (const Store &store : nest.stores)
    own += byteWidth(store.stored);
  for (const Node &node : nest.formula.all()) {
    std::optional<LoopId> column = nest.loopAs(Loop::Column, node.free);
    if (nest.loopAs(Loop::Row, node.bound))
      return kMany;
    if (node.kind != Node::Load || !column)
      continue;
    if (node.access.address.factorOf(*column) != 1)
      return kMany;
    (nest.loopAs(Loop::Row, node.free) ? own : shared) +=
        byteWidth(node.access.stored);
  }
  return std::clamp<int64_t>(roundUp(kSharesInTraffic * shared / own, 16), 1,
                             kMany);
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
  constexpr int64_t kDynamicRow = 256;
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
  if (rows != 0 && !reducesRows)
    widest = std::min(widest, tile / std::min(rows, enoughRows(nest)));
  widest = std::max(kNarrowRow, widest / kBlockBytes * kBlockBytes);

  int64_t pitch = 1;
  for (auto [id, loop] : enumerate(nest.loops)) {
    if (loop.role != Loop::Column)
      continue;
    if (loop.most <= widest || loop.staysWhole)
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
  /// With a `weight` of 0 it counts only the bytes that move.
  Estimate(const Nest &nest, const VectorUnit &unit, double weight)
      : nest(nest), unit(unit), weight(weight) {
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
                std::optional<LoopId> along,
                std::optional<LoopId> across) const;
  double ofLoad(const Node &load) const;
  double ofStore(const Store &store) const;

  const Nest &nest;
  const VectorUnit &unit;
  double weight, tiles = 1, cores;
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
                        std::optional<LoopId> along,
                        std::optional<LoopId> across) const {
  double bytes = elements * static_cast<double>(byteWidth(access.stored));
  if (!across)
    return bytes;
  if (unit.hasPaddedCopy)
    return stepOf(across) *
           (bytes + weight * std::max(kBlockBytes - bytes, 0.0));
  // Only the last tile of a line ends inside a block.
  double parts = along ? tilesOf(*along) : 1;
  bytes =
      std::ceil(std::round(bytes * parts) / kBlockBytes) * kBlockBytes / parts;
  bool isOneCall = access.address.factorOf(*across).isMultipleOf(
      elementsInBlock(access.stored));
  return stepOf(across) * (bytes + (isOneCall ? 0 : weight * kCall));
}

double Estimate::ofLoad(const Node &load) const {
  LoadPlan plan = *LoadPlan::of(load, nest, unit);
  if (plan.isOneRun)
    return ofCopy(load.access,
                  stepOf(plan.across) * static_cast<double>(plan.pitch), {},
                  {});
  return ofCopy(load.access,
                stepOf(plan.along) * static_cast<double>(plan.spacing),
                plan.along, plan.across);
}

double Estimate::ofStore(const Store &store) const {
  StorePlan plan = *StorePlan::of(store, nest, unit);
  double length = store.lanes != 0
                      ? static_cast<double>(store.lanes)
                      : stepOf(plan.along) * static_cast<double>(plan.width);
  double bytes = ofCopy(store, length, plan.along, plan.across);
  if (plan.ending != StorePlan::Exact || unit.hasPaddedCopy)
    return bytes;
  double lines = stepOf(plan.across);
  if (plan.overruns && tilesOf(plan.along) == 1)
    return bytes + weight * (lines * kCall + kScalarBlock);
  return bytes + lines / tilesOf(plan.along) * weight * kScalarBlock;
}

double Estimate::total() const {
  double sum = 0;
  for (const Node &node : nest.formula.all())
    if (node.kind != Node::Constant)
      sum += runsOf(node.free) *
             (weight * kCall + (node.kind == Node::Load ? ofLoad(node) : 0));
  for (const Store &store : nest.stores)
    sum += runsOf(nest.own) * (weight * kCall + ofStore(store));
  // A quarter of the cores fill the bus, and a little work hides in the launch.
  constexpr double kHidden = 256 << 10;
  return std::max(sum, weight * (sum / cores - kHidden) *
                           static_cast<double>(unit.cores) / 4);
}

int64_t ascendc::costOf(const Nest &nest, const VectorUnit &unit) {
  return static_cast<int64_t>(
      std::min(Estimate(nest, unit, 1).total(), 0x1p55));
}

double ascendc::trafficOf(const Nest &nest, const VectorUnit &unit) {
  return Estimate(nest, unit, 0).total();
}
