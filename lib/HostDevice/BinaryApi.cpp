// AscendCL's binary launch, and the stand-in op compiler that feeds it.

#include "AscendC/SourceKernel.h"
#include "FusedKernel.h"
#include "Refusals.h"
#include "tbe/HostDevice/HostDevice.h"

#include <cstring>
#include <filesystem>

using namespace tbe;
using namespace tbe::acl;

/// A "binary" is this line, and then the JSON that asked for it.
static constexpr std::string_view kMagic = "tbe host device kernel";
/// Or this line, the path of a library, a NUL, and the kernel's `.json`.
static constexpr std::string_view kBuiltMagic = "tbe host device library";

struct acl::Function {
  std::string symbol;
  FusedKernel kernel;
  /// If set, it is the kernel.
  std::optional<SourceKernel> source;
};

struct acl::Binary {
  Function function;
  Counted counted;
};

struct acl::Arguments {
  const Function *function = nullptr;
  std::vector<std::byte *> addresses;
  bool finalized = false;
};

static absl::StatusOr<Function> compile(std::istream &request) {
  TBE_ASSIGN_OR_RETURN(FusedGroup group, FusedGroup::parse(request));
  if (group.name.empty() || group.name.find('/') != std::string::npos)
    return invalid("'", group.name, "' cannot name a file");
  if (absl::StatusOr<Chip> chip = Chip::find(group.socVersion); chip.ok())
    TBE_RETURN_IF_ERROR(checkGroup(group, *chip));
  TBE_ASSIGN_OR_RETURN(FusedKernel kernel,
                       FusedKernel::build(std::move(group)));
  return Function{kernel.task.name + "__kernel0", std::move(kernel)};
}

int tbeHostDeviceBuildKernel(const char *requestPath, const char *folder) {
  std::ifstream request(requestPath);
  absl::StatusOr<Function> function = compile(request);
  if (!function.ok())
    return fail(
        absl::IsUnimplemented(function.status()) ? kNotSupported : kInvalidFile,
        "cannot build '", requestPath, "': ", function.status().message());
  const Task &task = function->kernel.task;
  std::string stem = std::filesystem::path(folder) / task.name;
  std::ofstream binary(stem + ".o"), facts(stem + ".json");
  binary << kMagic << '\n' << task.traceLine << std::flush;
  facts << describeBinary(task.name, function->symbol, function->kernel.zeroed)
        << std::flush;
  if (!binary || !facts)
    return fail(kInvalidFile, "cannot write '", stem,
                ".o': ", std::strerror(errno));
  return kSuccess;
}

int tbeHostDeviceAdoptKernel(const char *library, const char *factsPath,
                             const char *folder) {
  std::filesystem::path facts = factsPath, own = folder / facts.filename();
  std::error_code error;
  if (!std::filesystem::copy_file(facts, own, error))
    return fail(kInvalidFile, "cannot read '", factsPath,
                "': ", error.message());
  std::ofstream binary(own.replace_extension(".o"));
  binary << kBuiltMagic << '\n'
         << library << '\0' << std::ifstream(facts).rdbuf() << std::flush;
  return binary ? kSuccess
                : fail(kInvalidFile, "cannot copy '", factsPath, "'");
}

int tbeHostDeviceJoinKernels(void *stream, const char *name) {
  auto *own = static_cast<Stream *>(stream);
  Error error = Device::get().withStream(own, [&](Stream &state) {
    state.joinsKernels = !name;
    return kSuccess;
  });
  if (error || !name)
    return error;
  return Device::get().enqueue(
      own, {.name = name,
            .kernel = [](const KernelBuffers &) { return absl::OkStatus(); },
            .traceLine = emptyTraceLine(name),
            .route = "binary"});
}

static absl::StatusOr<Function> adopt(std::istream &file) {
  std::string library;
  std::getline(file, library, '\0');
  TBE_ASSIGN_OR_RETURN(SourceKernel kernel, SourceKernel::load(library, file));
  return Function{kernel.name, {}, kernel};
}

Error acl::aclrtBinaryLoadFromFile(const char *path, void *, Binary **binary) {
  TBE_FAIL_IF_TOLD();
  std::ifstream file(path);
  std::string magic;
  if (!std::getline(file, magic) || (magic != kMagic && magic != kBuiltMagic))
    return fail(kRuntimeInvalidParameter, "'", path,
                "' is not a kernel for the host device");
  absl::StatusOr<Function> function =
      magic == kMagic ? compile(file) : adopt(file);
  if (!function.ok())
    return fail(kRuntimeInvalidParameter, "'", path,
                "': ", function.status().message());
  *binary = new Binary{*std::move(function)};
  return kSuccess;
}

Error acl::aclrtBinaryUnLoad(Binary *binary) {
  delete binary;
  return injectedFault();
}

Error acl::aclrtBinaryGetFunction(Binary *binary, const char *symbol,
                                  Function **function) {
  TBE_FAIL_IF_TOLD();
  if (binary->function.symbol != symbol)
    return fail(kRuntimeInvalidParameter, "the binary has no kernel '", symbol,
                "'");
  *function = &binary->function;
  return kSuccess;
}

Error acl::aclrtKernelArgsInit(Function *function, Arguments **arguments) {
  TBE_FAIL_IF_TOLD();
  // As in CANN, each call overwrites the thread's one object.
  static thread_local Arguments current;
  current = {function};
  *arguments = &current;
  return kSuccess;
}

Error acl::aclrtKernelArgsAppend(Arguments *arguments, void *value,
                                 size_t bytes, void **handle) {
  TBE_FAIL_IF_TOLD();
  if (bytes != sizeof(void *) || arguments->addresses.size() == kMostArguments)
    return fail(kRuntimeInvalidParameter, "a kernel takes at most ",
                kMostArguments, " arguments, each of 8 bytes");
  arguments->addresses.push_back(*static_cast<std::byte **>(value));
  arguments->finalized = false;
  *handle = arguments;
  return kSuccess;
}

Error acl::aclrtKernelArgsFinalize(Arguments *arguments) {
  TBE_FAIL_IF_TOLD();
  arguments->finalized = true;
  return kSuccess;
}

Error acl::aclrtLaunchKernelWithConfig(Function *function, uint32_t blockDim,
                                       Stream *stream, LaunchConfig *,
                                       Arguments *arguments, void *reserved) {
  TBE_FAIL_IF_TOLD();
  if (blockDim == 0 || reserved || arguments->function != function ||
      !arguments->finalized)
    return fail(kRuntimeInvalidParameter,
                "a launch needs a block and this kernel's finalized arguments");
  if (function->source)
    return function->source->launch(stream, blockDim, arguments->addresses);
  Task task = function->kernel.task;
  size_t expected = task.inputs.size() + task.outputs.size();
  if (arguments->addresses.size() != expected)
    return fail(kRuntimeInvalidParameter, task.name, " takes ", expected,
                " arguments, not ", arguments->addresses.size());
  auto address = arguments->addresses.begin();
  for (std::vector<Extent> *extents : {&task.inputs, &task.outputs})
    for (Extent &extent : *extents)
      extent.data = *address++;
  return Device::get().enqueue(stream, std::move(task));
}
