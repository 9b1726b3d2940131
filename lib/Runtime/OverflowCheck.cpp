#include "OverflowCheck.h"

#include "tbe/Layout/Format.h"

#include "absl/strings/str_cat.h"

#include <map>
#include <mutex>
#include <shared_mutex>
#include <utility>

using namespace tbe;
using namespace tbe::runtime;

/// What the sessions on one device share.
struct OverflowCheck::Shared {
  static Shared &of(const Device &device) {
    // Never destroyed, since the caller's static objects may hold a session.
    static auto &all = *new std::map<std::pair<uintptr_t, int32_t>, Shared>;
    static std::mutex mutex;
    std::scoped_lock lock(mutex);
    return all[{reinterpret_cast<uintptr_t>(device.acl().aclrtMalloc),
                device.id()}];
  }

  std::shared_mutex atWork;
  int64_t clears = 0;
};

OverflowCheck::OverflowCheck(Context &context, const Device &device)
    : context(context), shared(Shared::of(device)) {}

absl::Status OverflowCheck::createStream() {
  const acl::Library &acl = context.acl;
  auto create = [&]() -> absl::Status {
    acl::Stream *stream = nullptr;
    TBE_ACL_CALL(acl, aclrtCreateStream, &stream);
    context.stream = TBE_ACL_OWN(context, stream, aclrtDestroyStream);
    return absl::OkStatus();
  };
  // A stream takes the mode that the device has at that moment.
  std::scoped_lock alone(shared.atWork);
  if (!is(TbeOverflowOnRequest))
    return create();
  int32_t mode = acl::kInfNan;
  TBE_ACL_CALL(acl, aclrtGetDeviceSatMode, &mode);
  TBE_ACL_CALL(acl, aclrtSetDeviceSatMode, acl::kSaturate);
  absl::Status created = create();
  created.Update(
      acl.check(acl.aclrtSetDeviceSatMode(mode), "aclrtSetDeviceSatMode"));
  return created;
}

absl::Status OverflowCheck::open() {
  if (is(TbeOverflowUnchecked))
    return absl::OkStatus();
  const acl::Library &acl = context.acl;
  if (is(TbeOverflowOnRequest))
    TBE_ACL_CALL(acl, aclrtSetStreamOverflowSwitch, context.stream, 1);
  TBE_ACL_CALL(acl, aclrtMalloc, &status, acl::kOverflowStatusBytes, 0);
  TBE_ACL_OWN(context, status, aclrtFree);
  if (is(TbeOverflowByOperator)) {
    TBE_RETURN_IF_ERROR(context.acl.require(acl::Part::Operators));
    constexpr int64_t kWords = 8;
    statusDesc =
        acl.aclCreateTensorDesc(static_cast<int32_t>(DataType::Int32), 1,
                                &kWords, static_cast<int32_t>(Format::ND));
    TBE_RETURN_IF_ERROR(acl.check(statusDesc, "aclCreateTensorDesc"));
    TBE_ACL_OWN(context, statusDesc, aclDestroyTensorDesc);
    statusBuffer = acl.aclCreateDataBuffer(status, kWords * sizeof(int32_t));
    TBE_RETURN_IF_ERROR(acl.check(statusBuffer, "aclCreateDataBuffer"));
    TBE_ACL_OWN(context, statusBuffer, aclDestroyDataBuffer);
  }
  std::scoped_lock alone(shared.atWork);
  TBE_ASSIGN_OR_RETURN(bool isStale, isSet());
  return isStale ? clear() : absl::OkStatus();
}

absl::StatusOr<bool> OverflowCheck::isSet() {
  const acl::Library &acl = context.acl;
  if (is(TbeOverflowByOperator))
    TBE_ACL_CALL(acl, aclopCompileAndExecute, "NPUGetFloatStatusV2", 0, nullptr,
                 nullptr, 1, &statusDesc, &statusBuffer, nullptr, 0, 0, nullptr,
                 context.stream);
  else
    TBE_ACL_CALL(acl, aclrtGetOverflowStatus, status, acl::kOverflowStatusBytes,
                 context.stream);
  TBE_ACL_CALL(acl, aclrtSynchronizeStream, context.stream);
  uint32_t flag = 0;
  TBE_ACL_CALL(acl, aclrtMemcpy, &flag, sizeof flag, status, sizeof flag,
               acl::kDeviceToHost);
  return flag != 0;
}

absl::Status OverflowCheck::clear() {
  ++shared.clears;
  if (is(TbeOverflowByOperator))
    TBE_ACL_CALL(context.acl, aclopCompileAndExecute, "NPUClearFloatStatusV2",
                 0, nullptr, nullptr, 0, nullptr, nullptr, nullptr, 0, 0,
                 nullptr, context.stream);
  else
    TBE_ACL_CALL(context.acl, aclrtResetOverflowStatus, context.stream);
  TBE_ACL_CALL(context.acl, aclrtSynchronizeStream, context.stream);
  return absl::OkStatus();
}

absl::Status OverflowCheck::watch(absl::FunctionRef<absl::Status()> enqueue) {
  std::shared_lock together(shared.atWork);
  TBE_RETURN_IF_ERROR(enqueue());
  if (queuedRuns++ == 0)
    clearsBefore = shared.clears;
  return absl::OkStatus();
}

static absl::Status overflow(const std::string &place) {
  return absl::OutOfRangeError(
      absl::StrCat("float16 overflow ", place, "; to mend it, ", kRemedy));
}

absl::StatusOr<bool> OverflowCheck::wait() {
  std::shared_lock together(shared.atWork);
  if (queuedRuns == 0 || is(TbeOverflowUnchecked)) {
    TBE_ACL_CALL(context.acl, aclrtSynchronizeStream, context.stream);
    return false;
  }
  absl::StatusOr<bool> found = isSet();
  if (!found.ok()) {
    // What was queued must not outlast the caller's tensors.
    context.acl.aclrtSynchronizeStream(context.stream);
    return found.status();
  }
  queuedRuns = 0;
  return *found || shared.clears != clearsBefore;
}

absl::Status OverflowCheck::finish(Repeat repeat) {
  int64_t runs = queuedRuns;
  absl::StatusOr<bool> isSuspect = wait();
  queuedRuns = 0;
  if (!isSuspect.value_or(false))
    return isSuspect.status();

  std::scoped_lock alone(shared.atWork);
  TBE_RETURN_IF_ERROR(clear());
  // A later run may have overwritten the inputs of an earlier one.
  if (runs > 1)
    return overflow(absl::StrCat("on the device during ", runs,
                                 " queued runs; one alone names the node"));
  TBE_ASSIGN_OR_RETURN(std::optional<std::string> node,
                       repeat([&] { return isSet(); }));
  if (!node)
    return absl::OkStatus();
  TBE_RETURN_IF_ERROR(clear());
  return overflow(absl::StrCat("at '", *node, "'"));
}
