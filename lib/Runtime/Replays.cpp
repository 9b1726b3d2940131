#include "Replays.h"

#include <algorithm>

using namespace tbe;
using namespace tbe::runtime;

absl::Status Replays::forgetOldest() {
  acl::Capture *capture = latestFirst.back().capture;
  latestFirst.pop_back();
  if (capture)
    TBE_ACL_CALL(context.acl, aclmdlRIDestroy, capture);
  return absl::OkStatus();
}

absl::StatusOr<Replays::Run *>
Replays::meet(const std::vector<int64_t> &dims,
              const std::vector<void *> &addresses) {
  auto found = std::ranges::find_if(latestFirst, [&](const Run &run) {
    return run.dims == dims && run.addresses == addresses;
  });
  if (found != latestFirst.end()) {
    latestFirst.splice(latestFirst.begin(), latestFirst, found);
  } else {
    if (latestFirst.size() == kMost) {
      // A replay of it may still be queued.
      if (latestFirst.back().capture)
        TBE_ACL_CALL(context.acl, aclrtSynchronizeStream, context.stream);
      TBE_RETURN_IF_ERROR(forgetOldest());
    }
    latestFirst.push_front({dims, addresses});
  }
  ++latestFirst.front().meetings;
  return &latestFirst.front();
}

absl::Status Replays::capture(Run &run,
                              absl::FunctionRef<absl::Status()> launch) {
  acl::Library &acl = context.acl;
  TBE_RETURN_IF_ERROR(acl.require(acl::Part::Capture));
  TBE_ACL_CALL(acl, aclmdlRICaptureBegin, context.stream, acl::kRelaxedCapture);
  absl::Status status = launch();
  acl::Capture *made = nullptr;
  status.Update(acl.check(acl.aclmdlRICaptureEnd(context.stream, &made),
                          "aclmdlRICaptureEnd"));
  if (status.ok())
    run.capture = made;
  else if (made)
    status.Update(acl.check(acl.aclmdlRIDestroy(made), "aclmdlRIDestroy"));
  return status;
}

absl::Status Replays::clear() {
  absl::Status status;
  while (!latestFirst.empty())
    status.Update(forgetOldest());
  return status;
}
