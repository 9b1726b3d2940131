#include "BinaryKernel.h"

#include <algorithm>

using namespace tbe;
using namespace tbe::runtime;

static absl::Status unusable(const absl::Status &why) {
  return why.ok() ? why : absl::UnimplementedError(why.message());
}

/// Tells AscendCL's verdict on a binary from trouble with the device.
static absl::Status unusableIfRefused(const absl::Status &status) {
  switch (acl::errorOf(status)) {
  case acl::kInvalidParameter:
  case acl::kInvalidFile:
  case acl::kRuntimeInvalidParameter:
  case acl::kNotSupported:
  // CANN has no other code for a program that it cannot parse.
  case acl::kRuntimeInternalError:
    return unusable(status);
  default:
    return status;
  }
}

static absl::StatusOr<void *> upload(Context &context, const void *data,
                                     size_t bytes) {
  void *copy = nullptr;
  TBE_ACL_CALL(context.acl, aclrtMalloc, &copy,
               reservedSize(static_cast<int64_t>(bytes)), 0);
  TBE_ACL_OWN(context, copy, aclrtFree);
  if (bytes != 0)
    TBE_ACL_CALL(context.acl, aclrtMemcpy, copy, bytes, data, bytes,
                 acl::kHostToDevice);
  return copy;
}

absl::Status BinaryKernel::addPreset(size_t argument, const Element &element) {
  Preset &output = presets.emplace_back(Preset{argument, nullptr});
  if (std::ranges::count(element, std::byte{0}) == std::ssize(element))
    return absl::OkStatus();
  size_t bytes = arguments[argument].bytes;
  std::vector<std::byte> pattern(bytes);
  for (size_t i = 0; i < bytes; ++i)
    pattern[i] = element[i % element.size()];
  TBE_ASSIGN_OR_RETURN(output.pattern, upload(context, pattern.data(), bytes));
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Route>>
BinaryKernel::load(Context &context, const std::string &stem,
                   const TbeLaunchEntry &entry) {
  absl::StatusOr<KernelFacts> facts = KernelFacts::read(stem + ".json");
  TBE_RETURN_IF_ERROR(unusable(facts.status()));

  BinaryKernel kernel(context);
  std::vector<const TbeTensorEntry *> tensors;
  for (TbeSpan span : {entry.inputs, entry.outputs}) {
    kernel.numInputs = tensors.size();
    for (const TbeTensorEntry &tensor : slice(context.model.tensors, span))
      if (tensor.kind == TbeTensorOnHost) {
        kernel.numDims = tensor.bytes / static_cast<int64_t>(sizeof(int64_t));
      } else if (tensor.kind != TbeTensorAbsent) {
        tensors.push_back(&tensor);
        kernel.arguments.push_back({tensor.bytes});
      }
  }
  TBE_RETURN_IF_ERROR(unusable(
      facts->checkLaunch(kernel.numInputs, tensors.size() - kernel.numInputs)));
  for (int64_t bytes : facts->workspaces) {
    kernel.arguments.push_back({bytes, kernel.workspaceEnd});
    kernel.workspaceEnd += (reservedSize(bytes) + acl::kAlignment - 1) /
                           acl::kAlignment * acl::kAlignment;
  }
  kernel.blockDim = *facts->blockDim;
  kernel.scheduleMode = facts->scheduleMode;

  const acl::Library &acl = context.acl;
  acl::Binary *binary = nullptr;
  TBE_RETURN_IF_ERROR(unusableIfRefused(acl.check(
      acl.aclrtBinaryLoadFromFile((stem + ".o").c_str(), nullptr, &binary),
      "aclrtBinaryLoadFromFile")));
  TBE_ACL_OWN(context, binary, aclrtBinaryUnLoad);
  TBE_RETURN_IF_ERROR(unusableIfRefused(
      acl.check(acl.aclrtBinaryGetFunction(binary, facts->symbol.c_str(),
                                           &kernel.function),
                "aclrtBinaryGetFunction")));

  // The kernel has a constant's value built in, and yet takes its address.
  for (size_t index = 0; index < kernel.numInputs; ++index)
    if (const TbeTensorEntry &tensor = *tensors[index];
        tensor.kind == TbeTensorConstant) {
      TBE_ASSIGN_OR_RETURN(
          kernel.arguments[index].address,
          upload(context, context.text(tensor.value), tensor.bytes));
      kernel.arguments[index].isConstant = true;
    }

  facts->presets.resize(kernel.arguments.size());
  for (size_t index = kernel.numInputs; index < kernel.arguments.size();
       ++index) {
    Element &element = facts->presets[index];
    if (index < tensors.size() && tensors[index]->preset != TbePresetNone)
      element = elementOf(tensors[index]->preset == TbePresetOne,
                          static_cast<DataType>(tensors[index]->dataType));
    if (!element.empty() && kernel.arguments[index].bytes != 0)
      TBE_RETURN_IF_ERROR(kernel.addPreset(index, element));
  }
  TBE_RETURN_IF_ERROR(
      context.resources.workspace(kernel.workspaceEnd).status());
  return std::make_unique<BinaryKernel>(std::move(kernel));
}

absl::Status BinaryKernel::preset(const Preset &output) const {
  auto *target = static_cast<char *>(arguments[output.argument].address);
  int64_t bytes = arguments[output.argument].bytes;
  for (size_t index = 0; index < numInputs; ++index)
    if (auto *input = static_cast<char *>(arguments[index].address);
        input < target + bytes && target < input + arguments[index].bytes)
      return invalid(
          "an output that must be preset shares its memory with input ", index);
  if (output.pattern)
    TBE_ACL_CALL(context.acl, aclrtMemcpyAsync, target, bytes, output.pattern,
                 bytes, acl::kDeviceToDevice, context.stream);
  else
    TBE_ACL_CALL(context.acl, aclrtMemsetAsync, target, bytes, 0, bytes,
                 context.stream);
  return absl::OkStatus();
}

absl::Status BinaryKernel::launch(void *const *addresses, const int64_t *) {
  TBE_ASSIGN_OR_RETURN(void *workspace,
                       context.resources.workspace(workspaceEnd));
  int64_t *dims = nullptr;
  for (Argument &argument : arguments) {
    if (numDims != 0 && &argument == &arguments[numInputs])
      dims = static_cast<int64_t *>(*addresses++);
    if (!argument.isConstant)
      argument.address = argument.offset
                             ? static_cast<char *>(workspace) + *argument.offset
                             : *addresses++;
  }
  for (const Preset &output : presets)
    TBE_RETURN_IF_ERROR(preset(output));

  const acl::Library &acl = context.acl;
  acl::Arguments *list = nullptr;
  TBE_ACL_CALL(acl, aclrtKernelArgsInit, function, &list);
  void *handle = nullptr;
  for (Argument &argument : arguments)
    TBE_ACL_CALL(acl, aclrtKernelArgsAppend, list,
                 static_cast<void *>(&argument.address), sizeof(void *),
                 &handle);
  for (int64_t i = 0; i < numDims; ++i)
    TBE_ACL_CALL(acl, aclrtKernelArgsAppend, list, dims + i, sizeof(int64_t),
                 &handle);
  TBE_ACL_CALL(acl, aclrtKernelArgsFinalize, list);
  constexpr int32_t kScheduleMode = 1;
  acl::LaunchAttribute schedule{kScheduleMode, {scheduleMode}};
  acl::LaunchConfig config{&schedule, 1};
  TBE_ACL_CALL(acl, aclrtLaunchKernelWithConfig, function, blockDim,
               context.stream, scheduleMode ? &config : nullptr, list, nullptr);
  return absl::OkStatus();
}
