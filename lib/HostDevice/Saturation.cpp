#include "Saturation.h"

#include "Padding.h"
#include "tbe/Layout/Pack.h"

#include <algorithm>
#include <span>

using namespace tbe;
using namespace tbe::acl;

static constexpr uint16_t kInfinity = 0x7c00, kMagnitude = 0x7fff;

FloatUnit &FloatUnit::current() {
  static thread_local FloatUnit unit;
  return unit;
}

static bool onlyCopies(std::string_view type) {
  static constexpr std::string_view kCopies[] = {
      "BroadcastTo",  "ConcatD",       "ConcatV2",   "GatherElements",
      "GatherV2",     "PadV3",         "SelectV2",   "ResizeNearestNeighborV2",
      "StridedSlice", "StridedSliceD", "TensorMove", "TransData",
      "Transpose",    "Scatter"};
  return std::ranges::count(kCopies, type) != 0;
}

static bool isFinite(std::span<const uint16_t> halves) {
  // Without an early exit, this vectorises.
  int16_t greatest = 0;
  for (uint16_t bits : halves)
    greatest = std::max(greatest, static_cast<int16_t>(bits & kMagnitude));
  return greatest < kInfinity;
}

/// Junk in the padding stays, so that a kernel which reads it is found out.
static absl::Status saturate(const OperandInfo &info, std::byte *data) {
  std::span stored(reinterpret_cast<uint16_t *>(data), info.bytes() / 2);
  if (isFinite(stored))
    return absl::OkStatus();
  std::vector<uint16_t> ones(numElements(info.shape), 1),
      isElement(stored.size());
  TBE_RETURN_IF_ERROR(pack(info.layout, info.shape, info.dtype,
                           reinterpret_cast<std::byte *>(ones.data()),
                           reinterpret_cast<std::byte *>(isElement.data())));
  for (size_t i = 0; i < stored.size(); ++i) {
    if (!isElement[i] || (stored[i] & kMagnitude) < kInfinity)
      continue;
    stored[i] = (stored[i] & kMagnitude) == kInfinity ? stored[i] - 1 : 0;
    FloatUnit::current().overflowed = true;
  }
  return absl::OkStatus();
}

absl::StatusOr<Kernel> acl::buildSaturatingKernel(const KernelCall &call) {
  TBE_ASSIGN_OR_RETURN(Kernel kernel, buildKernel(call));
  if (onlyCopies(call.type))
    return kernel;
  return [kernel = withJunk(call, kernel),
          outputs = call.outputs](const KernelBuffers &data) {
    TBE_RETURN_IF_ERROR(kernel(data));
    for (size_t i = 0; i < outputs.size(); ++i)
      if (FloatUnit::current().saturates &&
          outputs[i].dtype == DataType::Float16)
        TBE_RETURN_IF_ERROR(saturate(outputs[i], data.outputs[i]));
    return absl::OkStatus();
  };
}
