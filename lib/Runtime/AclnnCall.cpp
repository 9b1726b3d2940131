#include "AclnnCall.h"

#include "AclnnArguments.h"

#include <algorithm>

using namespace tbe;
using namespace tbe::runtime;
using acl::Parameter;
using Argument = AclnnArguments::Argument;

template <typename T>
static T as(const Argument &argument) {
  if constexpr (std::is_pointer_v<T>)
    return static_cast<T>(argument.pointer);
  else if constexpr (std::is_floating_point_v<T>)
    return argument.real;
  else
    return static_cast<T>(argument.integer);
}

namespace {
struct Function {
  std::string_view name, since;
  absl::Span<const Parameter> parameters;
  acl::Error (*plan)(void *symbol, const Argument *arguments, uint64_t *bytes,
                     acl::Executor **executor);
};

template <Parameter... Kinds>
struct Prototype {
  static constexpr Parameter kParameters[] = {Kinds...};

  static acl::Error plan(void *symbol, const Argument *arguments,
                         uint64_t *bytes, acl::Executor **executor) {
    return [&]<size_t... Index>(std::index_sequence<Index...>) {
      return reinterpret_cast<acl::PlanFunction<Kinds...> *>(symbol)(
          as<acl::CType<Kinds>>(arguments[Index])..., bytes, executor);
    }(std::make_index_sequence<sizeof...(Kinds)>());
  }
};

using enum Parameter;
constexpr Function kFunctions[] = {
#define TBE_ACLNN(name, since, ...)                                            \
  {"aclnn" #name, since, Prototype<__VA_ARGS__>::kParameters,                  \
   Prototype<__VA_ARGS__>::plan},
#include "tbe/Runtime/AclnnFunctions.def"
};

/// CANN may refuse to reuse an executor, and caches its plans itself, so each
/// launch takes both phases. A capture spares them.
class AclnnCall : public Route {
public:
  AclnnCall(Context &context, const TbeLaunchEntry &entry,
            const Function &function)
      : context(context), function(function), arguments(context, entry) {}

  absl::Status load() {
    std::string name(function.name);
    planSymbol = context.acl.find((name + "GetWorkspaceSize").c_str());
    launchSymbol =
        reinterpret_cast<acl::LaunchFunction *>(context.acl.find(name.c_str()));
    if (!planSymbol || !launchSymbol)
      return invalid(context.acl.lacks(name).message(), ", which CANN ",
                     function.since,
                     " has; install that, or compile with --backend=ge");
    return absl::OkStatus();
  }

  absl::Status launch(void *const *addresses, const int64_t *dims) override {
    TBE_ASSIGN_OR_RETURN(bool writes, arguments.bind(addresses, dims));
    if (!writes)
      return absl::OkStatus();
    absl::Status status = call();
    status.Update(arguments.release());
    return status;
  }

private:
  absl::Status call() {
    const acl::Library &acl = context.acl;
    TBE_RETURN_IF_ERROR(arguments.create(function.parameters));
    uint64_t bytes = 0;
    acl::Executor *executor = nullptr;
    TBE_RETURN_IF_ERROR(acl.check(
        function.plan(planSymbol, arguments.data(), &bytes, &executor),
        function.name));
    absl::StatusOr<void *> workspace = context.resources.workspace(bytes);
    if (!workspace.ok()) {
      acl.aclDestroyAclOpExecutor(executor);
      return workspace.status();
    }
    return acl.check(launchSymbol(*workspace, bytes, executor, context.stream),
                     function.name);
  }

  Context &context;
  const Function &function;
  AclnnArguments arguments;
  void *planSymbol = nullptr;
  acl::LaunchFunction *launchSymbol = nullptr;
};
} // namespace

absl::StatusOr<std::unique_ptr<Route>>
runtime::createAclnnCall(Context &context, const TbeLaunchEntry &entry) {
  std::string_view name = context.text(entry.type);
  const Function *function =
      std::ranges::find(kFunctions, name, &Function::name);
  if (function == std::end(kFunctions))
    return invalid("this runtime cannot call '", name, "'");
  TBE_RETURN_IF_ERROR(context.acl.require(acl::Part::Aclnn));
  auto call = std::make_unique<AclnnCall>(context, entry, *function);
  TBE_RETURN_IF_ERROR(call->load());
  return call;
}
