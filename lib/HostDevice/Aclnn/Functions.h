// What each aclnn function takes, written from CANN's manual and tests, and
// apart from the compiler's rules.

#ifndef TBE_LIB_HOSTDEVICE_ACLNN_FUNCTIONS_H
#define TBE_LIB_HOSTDEVICE_ACLNN_FUNCTIONS_H

#include "Lowering.h"

namespace tbe::acl {

/// Whether a tensor that we sometimes give may be null.
bool isOptional(std::string_view function, size_t index);

/// The status is Unimplemented if the chip lacks the function. Where CANN would
/// cast or broadcast by itself, this refuses.
absl::StatusOr<Task> planCall(Lowering &call);

} // namespace tbe::acl

#endif // TBE_LIB_HOSTDEVICE_ACLNN_FUNCTIONS_H
