// Reads a request as CANN's op compiler does, in terms of the CPU's kernels. A
// status is Unimplemented where CANN would not build the kernel that is meant.

#ifndef TBE_LIB_HOSTDEVICE_REWRITES_H
#define TBE_LIB_HOSTDEVICE_REWRITES_H

#include "OpJson.h"

namespace tbe::acl {

/// Appends a member for each of the `units` that `fixPipe` uses.
absl::Status addFixPipeUnits(const FusedGroup::Member &fixPipe,
                             const std::vector<std::string> &units,
                             std::vector<FusedGroup::Member> &members);

/// Has a blocked reduction apply its axes to the storage shape.
absl::Status reduceAsStored(FusedGroup::Member &member);

/// Pairs the Data nodes of one name with the reads of that name, in order.
absl::Status giveEachUseItsData(FusedGroup &group);

} // namespace tbe::acl

#endif // TBE_LIB_HOSTDEVICE_REWRITES_H
