// The overflow status, and the modes that decide whether it is set.

#include "OverflowApi.h"

#include <cstring>

using namespace tbe;
using namespace tbe::acl;

static constexpr std::string_view kRead = "NPUGetFloatStatusV2",
                                  kClear = "NPUClearFloatStatusV2";

static Error queueRead(Extent output, Stream *stream) {
  auto read = [bytes = output.bytes](const KernelBuffers &data) {
    uint32_t flag = Device::get().overflowed;
    std::memset(data.outputs[0], 0, bytes);
    std::memcpy(data.outputs[0], &flag, sizeof flag);
    return absl::OkStatus();
  };
  return Device::get().enqueue(stream,
                               {"the overflow status", read, {}, {output}});
}

static Error queueClear(Stream *stream) {
  auto clear = [](const KernelBuffers &) {
    Device::get().overflowed = false;
    return absl::OkStatus();
  };
  return Device::get().enqueue(stream, {"the overflow status", clear});
}

static Error requireChip(Stream *stream, std::string_view what,
                         bool (*has)(const Chip &)) {
  return Device::get().withStream(stream, [&](const Stream &own) {
    return !own.chip || has(*own.chip)
               ? kSuccess
               : fail(kNotSupported, own.chip->storeName, " lacks ", what);
  });
}

static bool hasStatusCalls(const Chip &chip) {
  return chip.family != ChipFamily::Ascend310;
}

Error acl::aclrtGetOverflowStatus(void *output, size_t bytes, Stream *stream) {
  TBE_FAIL_IF_TOLD();
  if (Error error = requireChip(stream, __func__, hasStatusCalls))
    return error;
  if (bytes != kOverflowStatusBytes)
    return fail(kRuntimeInvalidParameter, "the status takes ",
                kOverflowStatusBytes, " bytes, not ", bytes);
  return queueRead({static_cast<std::byte *>(output), kOverflowStatusBytes},
                   stream);
}

Error acl::aclrtResetOverflowStatus(Stream *stream) {
  TBE_FAIL_IF_TOLD();
  if (Error error = requireChip(stream, __func__, hasStatusCalls))
    return error;
  return queueClear(stream);
}

Error acl::aclrtGetDeviceSatMode(int32_t *mode) {
  TBE_FAIL_IF_TOLD();
  *mode = Device::get().saturationMode;
  return kSuccess;
}

Error acl::aclrtSetDeviceSatMode(int32_t mode) {
  if (mode != kSaturate && mode != kInfNan)
    return fail(kInvalidParameter, "no overflow mode has the number ", mode);
  // Putting the mode back is a release, which an injected fault does not undo.
  if (mode == kSaturate)
    TBE_FAIL_IF_TOLD();
  Device::get().saturationMode = mode;
  return mode == kSaturate ? kSuccess : injectedFault();
}

Error acl::aclrtSetStreamOverflowSwitch(Stream *stream, uint32_t flag) {
  TBE_FAIL_IF_TOLD();
  if (Error error = requireChip(stream, __func__, [](const Chip &chip) {
        return chip.family >= ChipFamily::Ascend910B;
      }))
    return error;
  return Device::get().withStream(stream, [&](Stream &own) {
    if (!own.madeToSaturate)
      return fail(kNotSupported,
                  "the stream was not created in saturation mode");
    own.overflowSwitch = flag != 0;
    return kSuccess;
  });
}

bool acl::isStatusOperator(std::string_view type) {
  return type == kRead || type == kClear;
}

Error acl::launchStatusOperator(std::string_view type, Extent output,
                                Stream *stream) {
  if (Error error = requireChip(stream, type, [](const Chip &chip) {
        return chip.family != ChipFamily::Ascend310B &&
               chip.family < ChipFamily::Ascend910B;
      }))
    return error;
  if (type == kClear)
    return queueClear(stream);
  constexpr int64_t kBytes = 8 * sizeof(int32_t);
  if (output.bytes < kBytes)
    return fail(kInvalidParameter, type, " writes ", kBytes, " bytes");
  return queueRead({output.data, kBytes}, stream);
}
