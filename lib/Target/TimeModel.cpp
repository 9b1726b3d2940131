#include "tbe/Target/TimeModel.h"

#include <algorithm>
#include <cmath>
#include <numeric>

using namespace tbe;

namespace {
/// From data sheets and CANN's platform files.
struct Hardware {
  double gigahertz, ddrGigabytes, cacheMebibytes, cacheBytesPerCycle;
};
} // namespace

static Hardware hardwareOf(ChipFamily family) {
  switch (family) {
  case ChipFamily::Ascend310:
    return {0.68, 51.2, 8, 128};
  case ChipFamily::Ascend310B:
    return {0.5, 25.6, 4, 128};
  case ChipFamily::Ascend310P:
    return {1.06, 204.8, 16, 114};
  case ChipFamily::Ascend910A:
    return {1, 1200, 32, 110};
  case ChipFamily::Ascend910B:
  case ChipFamily::Ascend950:
    break;
  }
  return {1.8, 1600, 96, 64};
}

TimeModel TimeModel::nominal(const Chip &chip) {
  Hardware hardware = hardwareOf(chip.family);
  double cycle = 1e-3 / hardware.gigahertz;
  TimeModel model(chip);
  model.cacheBytes = hardware.cacheMebibytes * (1 << 20);
  constexpr double kCubeProducts = 4096, kVectorBytes = 256;
  model.classes.fill({{2, 0.15, cycle / hardware.cacheBytesPerCycle,
                       1e-3 / hardware.ddrGigabytes, cycle / kCubeProducts,
                       cycle / kVectorBytes}});
  // A guess: the scheduler wakes an Arm core, which does a gigabyte a second.
  model[KernelClass::AiCpu].prices = {100, 0.15, 1e-3, 1e-3, 1e-3, 1e-3};
  return model;
}

int64_t TimeModel::vectorCores() const {
  return chipInfo.aiCores * (chipInfo.cubeReadsRowMajor() ? 2 : 1);
}

TimeModel::Terms TimeModel::amountsOf(const Work &work) const {
  bool isOneCore = work.kind == KernelClass::AiCpu;
  auto cubes = static_cast<double>(isOneCore ? 1 : chipInfo.aiCores),
       vectors = static_cast<double>(isOneCore ? 1 : vectorCores());
  // The more a kernel moves, the less of it is still in the L2 cache. Weights
  // never are.
  double others = std::max(0.0, work.bytes - work.weightBytes);
  double cached = others * std::max(0.0, 1 - others / cacheBytes);
  constexpr double kBytesForEachCore = 8 << 10;
  // The last round of tiles leaves cores idle.
  double tiles = std::max(work.tiles, 1.0);
  return {1,
          std::min(vectors, work.bytes / kBytesForEachCore),
          cached / vectors,
          work.bytes - cached,
          work.products * std::ceil(tiles / cubes) / tiles,
          work.vectorBytes / vectors};
}

static Work oneHiddenKernel(const Work &work) {
  double bytes = work.hiddenBytes / static_cast<double>(work.hiddenKernels);
  return {
      .kind = KernelClass::TransData, .bytes = bytes, .vectorBytes = bytes / 2};
}

double TimeModel::microseconds(const Work &work) const {
  Terms amounts = amountsOf(work);
  double own = std::inner_product(amounts.begin(), amounts.end(),
                                  (*this)[work.kind].prices.begin(), 0.0);
  return work.hiddenKernels == 0
             ? own
             : own + static_cast<double>(work.hiddenKernels) *
                         microseconds(oneHiddenKernel(work));
}

double TimeModel::launchMicroseconds(const Work &work) const {
  const Terms &prices = (*this)[work.kind].prices;
  double own = prices[Launch] + prices[Cores] * amountsOf(work)[Cores];
  return work.hiddenKernels == 0
             ? own
             : own + static_cast<double>(work.hiddenKernels) *
                         launchMicroseconds(oneHiddenKernel(work));
}

/// Hours, which leaves room to add up any graph.
static int64_t inNanoseconds(double microseconds) {
  return std::llround(std::min(microseconds * 1000, 0x1p43));
}

int64_t TimeModel::costOf(const Work &work) const {
  return inNanoseconds(microseconds(work));
}

int64_t TimeModel::savingOfJoining(int64_t bytes, int64_t operands) const {
  // At the lowest prices, so that no kernel saves more than it costs. The rest
  // of a launch stays, or a plan could have tiny members for nothing.
  constexpr double kSavedShare = 0.75;
  Terms least = classes.back().prices;
  for (const Class &other : classes)
    std::ranges::transform(least, other.prices, least.begin(),
                           std::ranges::min);
  Terms read = amountsOf({.bytes = static_cast<double>(bytes)});
  return inNanoseconds(kSavedShare *
                       (least[Launch] / static_cast<double>(operands) +
                        least[Cache] * read[Cache] + least[Ddr] * read[Ddr]));
}
