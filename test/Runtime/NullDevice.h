// An AscendCL that does nothing, to measure the runtime alone or to be given a
// function or two that watch.

#ifndef TBE_TEST_RUNTIME_NULLDEVICE_H
#define TBE_TEST_RUNTIME_NULLDEVICE_H

#include "tbe/Runtime/Acl.h"

namespace tbe {

/// Every call succeeds. Its device addresses are distinct, and lead nowhere.
acl::Library nullDevice();

/// The launches, on either route, that this thread has asked it for.
int64_t nullLaunches();

/// How often this thread has called `operator new`.
int64_t heapAllocations();

} // namespace tbe

#endif // TBE_TEST_RUNTIME_NULLDEVICE_H
