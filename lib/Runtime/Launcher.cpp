#include "Launcher.h"

#include "BinaryKernel.h"
#include "LaunchResults.h"
#include "Routes.h"

#include "absl/strings/str_cat.h"

#include <algorithm>
#include <filesystem>
#include <utility>

using namespace tbe;
using namespace tbe::runtime;

absl::Status TbeLauncher::loadBinary(const std::string &folder, size_t index,
                                     std::vector<std::string> &fallbacks) {
  const TbeLaunchEntry &entry = context.model.launches[index];
  std::error_code error;
  std::string stem =
      std::filesystem::absolute(folder, error) / context.text(entry.type);
  if (!std::filesystem::is_regular_file(stem + ".o", error))
    return absl::OkStatus();
  absl::StatusOr<std::unique_ptr<Route>> kernel =
      BinaryKernel::load(context, stem, entry);
  if (kernel.ok())
    steps[index].route = *std::move(kernel);
  else if (absl::IsUnimplemented(kernel.status()))
    fallbacks.push_back(absl::StrCat(
        "'", stem, ".o' is not used: ", kernel.status().message()));
  else
    return kernel.status();
  return absl::OkStatus();
}

absl::Status TbeLauncher::load(const std::string &kernelFolder,
                               std::vector<std::string> &fallbacks) {
  steps.resize(context.model.header->numLaunches);
  size_t covered = 0;
  for (size_t index = 0; index < steps.size(); ++index) {
    const TbeLaunchEntry &entry = context.model.launches[index];
    Step &step = steps[index];
    bool isStatic = true;
    for (TbeSpan tensors : {entry.inputs, entry.outputs})
      for (const TbeTensorEntry &tensor :
           slice(context.model.tensors, tensors)) {
        step.numAddresses +=
            tensor.kind != TbeTensorConstant && tensor.kind != TbeTensorAbsent;
        step.numDims += std::ranges::count(
            slice(context.model.integers, tensor.originShape), kUnknownDim);
        isStatic &= !varies(tensor);
      }
    if (index < covered)
      continue;
    if (entry.numMembers == 0) {
      TBE_ASSIGN_OR_RETURN(step.route, createRoute(context, index));
      continue;
    }
    // The members of a group that writes nothing are skipped one by one.
    bool writes = std::ranges::any_of(
        slice(context.model.tensors, entry.outputs), &TbeTensorEntry::bytes);
    bool isOurs = isGenerated(context, static_cast<int64_t>(index));
    if (((isStatic && writes) || isOurs) && !kernelFolder.empty())
      TBE_RETURN_IF_ERROR(loadBinary(kernelFolder, index, fallbacks));
    if (isOurs && !kernelFolder.empty())
      step.join = reinterpret_cast<decltype(step.join)>(
          context.acl.find("tbeHostDeviceJoinKernels"));
    splitsGroups |= !step.route;
    if (step.route)
      covered = index + 1 + entry.numMembers;
  }
  return absl::OkStatus();
}

absl::Status TbeLauncher::launch(int64_t index, void *const *addresses,
                                 const int64_t *dims) {
  Step &step = steps[index];
  const TbeLaunchEntry &entry = context.model.launches[index];
  if (step.route && !afterLaunch)
    return step.route->launch(addresses, dims);
  if (entry.numMembers == 0) {
    // The member of a binary is described only once it has to run alone.
    if (!step.route) {
      TBE_ASSIGN_OR_RETURN(step.route, createRoute(context, index));
    }
    TBE_RETURN_IF_ERROR(step.route->launch(addresses, dims));
    return afterLaunch ? afterLaunch(index) : absl::OkStatus();
  }
  if (!step.join || afterLaunch)
    return launchMembers(index, addresses, dims);
  auto join = [&](const char *name) {
    return context.acl.check(step.join(context.stream, name),
                             "tbeHostDeviceJoinKernels");
  };
  TBE_RETURN_IF_ERROR(join(nullptr));
  absl::Status status = launchMembers(index, addresses, dims);
  status.Update(join(context.text(entry.type)));
  return status;
}

absl::Status TbeLauncher::launchMembers(int64_t index, void *const *addresses,
                                        const int64_t *dims) {
  for (int64_t i = 0; i < context.model.launches[index].numMembers; ++i) {
    addresses += steps[index + i].numAddresses;
    dims += steps[index + i].numDims;
    TBE_RETURN_IF_ERROR(launch(index + i + 1, addresses, dims));
  }
  return absl::OkStatus();
}

absl::Status TbeLauncher::measure(const int64_t *dims, int64_t *results) {
  context.model.measure(this, dims, results);
  return std::exchange(firstFailure, absl::OkStatus());
}

absl::Status TbeLauncher::run(const int64_t *dims, void *const *buffers,
                              const LaunchObserver &observer) {
  watching = observer ? &observer : nullptr;
  context.model.run(this, dims, buffers);
  return std::exchange(firstFailure, absl::OkStatus());
}

absl::StatusOr<std::optional<std::string>>
TbeLauncher::findFault(const int64_t *dims, void *const *buffers,
                       std::function<absl::StatusOr<bool>()> hasFault) {
  std::optional<std::string> source;
  afterLaunch = [&](int64_t index) -> absl::Status {
    TBE_ASSIGN_OR_RETURN(bool found, hasFault());
    if (!found)
      return absl::OkStatus();
    source = context.text(context.model.launches[index].source);
    return absl::CancelledError();
  };
  absl::Status status = run(dims, buffers);
  afterLaunch = nullptr;
  if (!source && !status.ok())
    return status;
  return source;
}

void tbeLaunch(TbeLauncher *launcher, int64_t index, void *const *addresses,
               const int64_t *dims) {
  if (!launcher->firstFailure.ok())
    return;
  absl::Status status = launcher->launch(index, addresses, dims);
  const Context &context = launcher->context;
  if (status.ok() && launcher->watching)
    status =
        reportResults(context, index, addresses, dims, *launcher->watching);
  if (status.ok())
    return;
  launcher->firstFailure = {
      status.code(),
      absl::StrCat("cannot launch '",
                   context.text(context.model.launches[index].source),
                   "': ", status.message())};
  status.ForEachPayload([&](absl::string_view key, const absl::Cord &value) {
    launcher->firstFailure.SetPayload(key, value);
  });
}

void tbeRequire(TbeLauncher *launcher, int64_t holds, int64_t source,
                int64_t message, const int64_t *dims) {
  if (holds || !launcher->firstFailure.ok())
    return;
  const char *text = launcher->context.model.text;
  std::string filled;
  for (char c : std::string_view(text + message))
    filled += c == '?' ? std::to_string(*dims++) : std::string(1, c);
  launcher->firstFailure = invalid("at '", text + source, "': ", filled);
}
