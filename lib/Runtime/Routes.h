// Finds the route of a back end.

#ifndef TBE_LIB_RUNTIME_ROUTES_H
#define TBE_LIB_RUNTIME_ROUTES_H

#include "Context.h"
#include "tbe/Runtime/Route.h"

namespace tbe::runtime {

/// For launch `index` of the model, which is no fused group.
absl::StatusOr<std::unique_ptr<Route>> createRoute(Context &context,
                                                   int64_t index);

/// Whether the model has launches for CANN's op compiler.
bool usesGe(const Context &context);

/// Whether that launch is a group with a kernel in Ascend C.
bool isGenerated(const Context &context, int64_t index);

} // namespace tbe::runtime

#endif // TBE_LIB_RUNTIME_ROUTES_H
