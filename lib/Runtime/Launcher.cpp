#include "Launcher.h"

#include "absl/strings/str_cat.h"

#include <utility>

using namespace tbe;
using namespace tbe::runtime;

static int64_t countAddresses(const TbeModel &model,
                              const TbeLaunchEntry &entry) {
  int64_t count = 0;
  for (TbeSpan tensors : {entry.inputs, entry.outputs})
    for (const TbeTensorEntry &tensor : slice(model.tensors, tensors))
      count += tensor.kind == TbeTensorInBuffer;
  return count;
}

absl::Status TbeLauncher::load(const std::string &kernelFolder) {
  steps.resize(context.model.header->numLaunches);
  for (size_t index = 0; index < steps.size(); ++index) {
    const TbeLaunchEntry &entry = context.model.launches[index];
    Step &step = steps[index];
    step.numAddresses = countAddresses(context.model, entry);
    if (entry.numMembers == 0) {
      TBE_ASSIGN_OR_RETURN(step.single, SingleOperator::create(context, entry));
      continue;
    }
    TBE_ASSIGN_OR_RETURN(step.binary,
                         BinaryKernel::load(context, kernelFolder, entry));
    if (step.binary)
      index += entry.numMembers;
    else
      splitsGroups = true;
  }
  return absl::OkStatus();
}

absl::Status TbeLauncher::launch(int64_t index, void *const *addresses) {
  Step &step = steps[index];
  if (step.binary)
    return step.binary->launch(context, addresses);
  if (step.single)
    return step.single->launch(context, addresses);
  for (int64_t i = 0; i < context.model.launches[index].numMembers; ++i) {
    addresses += steps[index + i].numAddresses;
    TBE_RETURN_IF_ERROR(launch(index + i + 1, addresses));
  }
  return absl::OkStatus();
}

absl::Status TbeLauncher::run(void *const *buffers) {
  context.model.run(this, buffers);
  return std::exchange(firstFailure, absl::OkStatus());
}

void tbeLaunch(TbeLauncher *launcher, int64_t index, void *const *addresses) {
  if (!launcher->firstFailure.ok())
    return;
  absl::Status status = launcher->launch(index, addresses);
  if (status.ok())
    return;
  const Context &context = launcher->context;
  launcher->firstFailure = {
      status.code(),
      absl::StrCat("cannot launch '",
                   context.text(context.model.launches[index].source),
                   "': ", status.message())};
}
