#include "Faults.h"

#include "Device.h"
#include "tbe/HostDevice/HostDevice.h"

#include <atomic>

using namespace tbe::acl;

static std::atomic<int64_t> callsLeft, liveObjects;
static std::atomic<Error> toldError;

Error tbe::acl::injectedFault() {
  int64_t left = callsLeft;
  while (left > 0 && !callsLeft.compare_exchange_weak(left, left - 1))
    ;
  return left == 1
             ? fail(toldError, "the host device was told to fail this call")
             : kSuccess;
}

Counted::Counted() { ++liveObjects; }

Counted::~Counted() { --liveObjects; }

int64_t tbeHostDeviceFailCall(int64_t count, int error) {
  toldError = error;
  return callsLeft.exchange(count);
}

int64_t tbeHostDeviceLiveObjects() { return liveObjects; }
