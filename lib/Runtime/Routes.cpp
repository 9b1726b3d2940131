#include "Routes.h"

#include "AclnnCall.h"
#include "SingleOperator.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <ranges>

using namespace tbe;
using namespace tbe::runtime;

namespace {
struct Registry {
  static Registry &get() {
    static Registry registry;
    return registry;
  }

  RouteFactory find(const std::string &backend) {
    std::scoped_lock lock(mutex);
    auto found = factories.find(backend);
    return found == factories.end() ? nullptr : found->second;
  }

  std::mutex mutex;
  std::map<std::string, RouteFactory> factories;
};
} // namespace

void tbe::registerRoute(const std::string &backend, RouteFactory factory) {
  std::scoped_lock lock(Registry::get().mutex);
  Registry::get().factories[backend] = std::move(factory);
}

static std::string_view backendOf(const Context &context, int64_t index) {
  ShapeRef names = slice(context.model.integers, context.header.backends);
  return names.empty() ? "ge" : context.model.text + names[index];
}

bool runtime::isGenerated(const Context &context, int64_t index) {
  return backendOf(context, index) == "ascendc";
}

bool runtime::usesGe(const Context &context) {
  return std::ranges::any_of(
      std::views::iota(int64_t{0}, context.header.numLaunches),
      [&](int64_t index) { return backendOf(context, index) == "ge"; });
}

absl::StatusOr<std::unique_ptr<Route>> runtime::createRoute(Context &context,
                                                            int64_t index) {
  const TbeLaunchEntry &entry = context.model.launches[index];
  std::string backend(backendOf(context, index));
  if (backend == "ge")
    return SingleOperator::create(context, entry);
  if (backend == "aclnn")
    return createAclnnCall(context, entry);
  RouteFactory factory = Registry::get().find(backend);
  if (!factory)
    return invalid("'", context.text(entry.source), "' needs the back end '",
                   backend, "'; call registerRoute before the session opens");
  return factory({context.model, entry, context.acl, context.stream});
}
