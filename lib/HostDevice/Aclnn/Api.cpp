// The two phases of every aclnn function.

#include "Functions.h"
#include "tbe/Runtime/AclnnParameters.h"

#include <algorithm>
#include <map>

using namespace tbe;
using namespace tbe::acl;

struct acl::Executor {
  Task task;
  uint64_t workspaceBytes;
  Counted counted;
};

static std::mutex executorsMutex;

/// Each can be taken once.
static std::map<Executor *, std::unique_ptr<Executor>> &executors() {
  static auto &all = *new std::map<Executor *, std::unique_ptr<Executor>>;
  return all;
}

static std::unique_ptr<Executor> take(Executor *executor) {
  std::scoped_lock lock(executorsMutex);
  auto node = executors().extract(executor);
  return node ? std::move(node.mapped()) : nullptr;
}

static Argument copyOf(const NnTensor &tensor) { return tensor.view; }
static Argument copyOf(const NnInts &ints) { return ints.values; }
static Argument copyOf(const NnScalar &scalar) { return scalar; }

static Argument copyOf(const NnList &list) {
  std::vector<View> views;
  views.reserve(list.tensors.size());
  for (const auto &tensor : list.tensors)
    views.push_back(tensor->view);
  return views;
}

template <typename T>
static Argument argumentOf(T value) {
  if constexpr (std::is_integral_v<T>)
    return int64_t{value};
  else if constexpr (std::is_floating_point_v<T>)
    return value;
  else if constexpr (std::is_same_v<T, const char *>)
    return value ? std::string(value) : Argument();
  else
    return value ? copyOf(*value) : Argument();
}

static Error plan(std::string_view function, absl::Span<const Parameter> kinds,
                  std::vector<Argument> arguments, uint64_t *bytes,
                  Executor **executor) {
  TBE_FAIL_IF_TOLD();
  Lowering call(function, std::move(arguments), threadChip());
  for (size_t i = 0; i < kinds.size(); ++i)
    if (!bytes || !executor ||
        (!call.has(i) && kinds[i] < Parameter::None &&
         !isOptional(function, i)))
      return fail(kNullArgument, function, ": an argument is null");
  for (size_t i = 0; i < kinds.size(); ++i)
    if (kinds[i] >= Parameter::Zero
            ? call.integer(i) != 0
            : kinds[i] >= Parameter::None && call.has(i))
      return fail(kInvalidArgument, function, ": argument ", i,
                  " is not implemented");
  absl::StatusOr<Task> task = planCall(call);
  if (!task.ok())
    return fail(absl::IsUnimplemented(task.status()) ? kWrongChip
                                                     : kInvalidArgument,
                function, ": ", task.status().message());
  // CANN's sizes are not known. These vary, as its do.
  *bytes = task->worksInPlace
               ? 0
               : std::min<int64_t>(task->outputs[0].bytes, 1 << 14) + 32;
  auto made = std::make_unique<Executor>(Executor{*std::move(task), *bytes});
  *executor = made.get();
  std::scoped_lock lock(executorsMutex);
  executors()[*executor] = std::move(made);
  return kSuccess;
}

static Error launch(std::string_view function, void *workspace, uint64_t bytes,
                    Executor *executor, Stream *stream) {
  std::unique_ptr<Executor> own = take(executor);
  TBE_FAIL_IF_TOLD();
  if (!executor || (!workspace && bytes != 0))
    return fail(kNullArgument, function,
                ": the executor or the workspace is null");
  if (!own || own->task.name != function)
    return fail(kInvalidArgument, function,
                ": the executor is used up, or is another function's");
  if (bytes < own->workspaceBytes)
    return fail(kInvalidArgument, function, " needs a workspace of ",
                own->workspaceBytes, " bytes, not ", bytes);
  Task &task = own->task;
  if (std::ranges::all_of(task.outputs,
                          [](Extent output) { return output.bytes == 0; }))
    return kSuccess;
  task.outputs.push_back({static_cast<std::byte *>(workspace),
                          static_cast<int64_t>(own->workspaceBytes)});
  task.kernel = [kernel = std::move(task.kernel),
                 used = own->workspaceBytes](const KernelBuffers &data) {
    std::fill_n(data.outputs.back(), used, std::byte{0xff});
    return kernel(data);
  };
  return Device::get().enqueue(stream, std::move(task));
}

Error acl::aclDestroyAclOpExecutor(Executor *executor) {
  return take(executor) ? injectedFault()
                        : fail(kInvalidArgument, "the executor is used up");
}

template <const char *Name, Parameter... Kinds>
static Error planAs(CType<Kinds>... values, uint64_t *bytes,
                    Executor **executor) {
  return plan(Name, {Kinds...}, {argumentOf(values)...}, bytes, executor);
}

// A template cannot have a C name, so the loader is told to pick it for one.
#define TBE_ACLNN(name, since, ...)                                            \
  static constexpr char k##name[] = "aclnn" #name;                             \
  extern "C" PlanFunction<__VA_ARGS__> *tbePlan##name() {                      \
    return planAs<k##name, __VA_ARGS__>;                                       \
  }                                                                            \
  extern "C" [[gnu::visibility("default"),                                     \
               gnu::ifunc("tbePlan" #name)]] PlanFunction<__VA_ARGS__>         \
      aclnn##name##GetWorkspaceSize;                                           \
  extern "C" [[gnu::visibility("default")]] Error aclnn##name(                 \
      void *workspace, uint64_t bytes, Executor *executor, Stream *stream) {   \
    return launch(k##name, workspace, bytes, executor, stream);                \
  }

namespace tbe::acl::functions {
using enum Parameter;
#include "tbe/Runtime/AclnnFunctions.def"
} // namespace tbe::acl::functions
