// What CANN 8.1 refuses, written from its source and apart from the compiler's
// rules, so that the two can disagree.

#ifndef TBE_LIB_HOSTDEVICE_REFUSALS_H
#define TBE_LIB_HOSTDEVICE_REFUSALS_H

#include "OpJson.h"
#include "tbe/Target/Chip.h"

namespace tbe::acl {

/// Also fails where CANN would run `call` only by adding kernels of its own.
absl::Status checkSingleOperator(const KernelCall &call, const Chip &chip);

/// Whether the op compiler would build `group`.
absl::Status checkGroup(const FusedGroup &group, const Chip &chip);

} // namespace tbe::acl

#endif // TBE_LIB_HOSTDEVICE_REFUSALS_H
