#include "VectorUnit.h"

using namespace tbe;

std::optional<VectorUnit> VectorUnit::of(const Chip &chip) {
  constexpr int64_t kLibraryScratch = 8 << 10;
  VectorUnit unit{"", "RT_DEV_BINARY_MAGIC_ELF", chip.aiCores,
                  chip.unifiedBufferBytes - kLibraryScratch};
  switch (chip.family) {
  case ChipFamily::Ascend310B:
    unit.architecture = "dav-m300";
    unit.bufferBytes = chip.unifiedBufferBytes;
    unit.hasPaddedCopy = true;
    unit.hasLocalCopy = false;
    return unit;
  case ChipFamily::Ascend310P:
    unit.architecture = "dav-m200";
    return unit;
  case ChipFamily::Ascend910A:
    unit.architecture = "dav-c100";
    unit.queues = 2;
    unit.hasGather = unit.hasSelect = unit.hasAllFloatCalls = false;
    return unit;
  case ChipFamily::Ascend910B:
    unit.architecture = "dav-c220-vec";
    unit.magic = "RT_DEV_BINARY_MAGIC_ELF_AIVEC";
    unit.cores *= 2;
    unit.hasPaddedCopy = unit.hasBFloat16 = true;
    return unit;
  case ChipFamily::Ascend310:
  case ChipFamily::Ascend950:
    break;
  }
  return std::nullopt;
}
