// How the launches of a back end reach a device. See docs/backends.md.

#ifndef TBE_RUNTIME_ROUTE_H
#define TBE_RUNTIME_ROUTE_H

#include "tbe/Runtime/Acl.h"
#include "tbe/Runtime/Model.h"

#include <functional>
#include <memory>

namespace tbe {

/// One launch of a model, made ready when a session opens.
class Route {
public:
  virtual ~Route() = default;

  /// Queues it. There is an address for each of its tensors that is neither
  /// constant nor absent, and a dim for each that their shapes leave open.
  virtual absl::Status launch(void *const *addresses, const int64_t *dims) = 0;
};

/// All of these outlive the route.
struct LaunchSite {
  const TbeModel &model;
  const TbeLaunchEntry &entry;
  const acl::Library &acl;
  acl::Stream *stream;
};

using RouteFactory =
    std::function<absl::StatusOr<std::unique_ptr<Route>>(const LaunchSite &)>;

/// For the launches of the back end of that name, in sessions that open later.
void registerRoute(const std::string &backend, RouteFactory factory);

} // namespace tbe

#endif // TBE_RUNTIME_ROUTE_H
