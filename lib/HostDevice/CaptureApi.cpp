// Capturing the work of a stream, and replaying it.

#include "Device.h"

using namespace tbe;
using namespace tbe::acl;

Error acl::aclmdlRICaptureBegin(Stream *stream, int32_t mode) {
  TBE_FAIL_IF_TOLD();
  if (!stream)
    return fail(kDefaultStreamCaptured,
                "the default stream cannot be captured");
  if (mode < 0 || mode > kRelaxedCapture)
    return fail(kRuntimeInvalidParameter, "no capture has the mode ", mode);
  return Device::get().withStream(stream, [&](Stream &own) {
    if (own.chip && own.chip->family != ChipFamily::Ascend310P &&
        own.chip->family < ChipFamily::Ascend910B)
      return fail(kNotSupported, own.chip->storeName, " cannot capture");
    if (own.capture)
      return fail(kStreamCaptured, "the stream is already being captured");
    own.capture = std::make_unique<Capture>();
    own.capture->mode = mode;
    return kSuccess;
  });
}

Error acl::aclmdlRICaptureEnd(Stream *stream, Capture **capture) {
  return Device::get().withStream(stream, [&](Stream &own) {
    if (!own.capture)
      return fail(kNotCapturing, "the stream is not being captured");
    if (own.capture->mode != kRelaxedCapture &&
        own.capture->thread != std::this_thread::get_id())
      return fail(kOtherThread, "another thread began this capture");
    std::unique_ptr<Capture> ended = std::move(own.capture);
    TBE_FAIL_IF_TOLD();
    *capture = ended.release();
    return kSuccess;
  });
}

Error acl::aclmdlRIExecuteAsync(Capture *capture, Stream *stream) {
  TBE_FAIL_IF_TOLD();
  if (!capture)
    return fail(kRuntimeInvalidParameter, "the capture is null");
  // Each address is looked up again, so one that is stale is refused.
  for (const Task &task : capture->tasks)
    if (Error error = Device::get().enqueue(stream, task, capture))
      return error;
  return kSuccess;
}

Error acl::aclmdlRIDestroy(Capture *capture) {
  delete capture;
  return injectedFault();
}
