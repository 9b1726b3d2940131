// The route of an aclnn function.

#ifndef TBE_LIB_RUNTIME_ACLNNCALL_H
#define TBE_LIB_RUNTIME_ACLNNCALL_H

#include "Context.h"
#include "tbe/Runtime/Route.h"

namespace tbe::runtime {

/// Fails if CANN lacks the function, or the launch does not fit it.
absl::StatusOr<std::unique_ptr<Route>>
createAclnnCall(Context &context, const TbeLaunchEntry &entry);

} // namespace tbe::runtime

#endif // TBE_LIB_RUNTIME_ACLNNCALL_H
