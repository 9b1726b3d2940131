// Reads back what one launch wrote.

#ifndef TBE_LIB_RUNTIME_LAUNCHRESULTS_H
#define TBE_LIB_RUNTIME_LAUNCHRESULTS_H

#include "Context.h"
#include "tbe/Runtime/Session.h"

namespace tbe::runtime {

/// Waits for launch `index`, which was queued with these addresses and dims.
absl::Status reportResults(const Context &context, int64_t index,
                           void *const *addresses, const int64_t *dims,
                           const LaunchObserver &observer);

} // namespace tbe::runtime

#endif // TBE_LIB_RUNTIME_LAUNCHRESULTS_H
