#include "SourceKernel.h"

#include "VectorCore.h"

#include "nlohmann/json.hpp"

#include <dlfcn.h>
#include <filesystem>

using namespace tbe;
using namespace tbe::acl;
using nlohmann::json;

absl::StatusOr<SourceKernel> SourceKernel::load(const std::string &library,
                                                std::istream &facts) {
  SourceKernel kernel;
  try {
    json own = json::parse(facts), operators = json::array();
    kernel.name = own.at("kernelName");
    for (const json &type : own.value("operators", json::array()))
      operators.push_back({{"name", type}, {"type", type}});
    kernel.traceLine =
        json{{"fusion_op_name", kernel.name}, {"op_list", operators}}.dump();
  } catch (const json::exception &error) {
    return invalid(error.what());
  }
  void *handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle)
    return invalid(dlerror());
  kernel.library = {handle, dlclose};
  kernel.entry = static_cast<const model::Entry *>(
      dlsym(handle, (kernel.name + model::kEntrySuffix).c_str()));
  if (!kernel.entry)
    return invalid("the sources have no kernel '", kernel.name, "'");
  return kernel;
}

static absl::Status run(const model::Entry &entry, const Chip &chip,
                        uint32_t cores, const std::vector<long> &values,
                        const std::vector<Extent> &extents, Traffic &traffic) {
  std::vector<std::span<char>> arguments;
  arguments.reserve(extents.size());
  for (Extent extent : extents)
    arguments.emplace_back(reinterpret_cast<char *>(extent.data), extent.bytes);
  model::GlobalMemory memory(std::move(arguments));
  std::optional<model::VectorCore> core;
  try {
    for (uint32_t index = 0; index < cores; ++index) {
      entry.run(&core.emplace(chip, memory, index, cores), values.data());
      core->finish();
    }
    memory.checkRaces(core->place);
  } catch (const model::Fault &fault) {
    return invalid(std::filesystem::path(core->place.file).filename().string(),
                   ":", core->place.line, ": ", fault.what());
  }
  traffic = {memory.bytesRead, memory.bytesWritten, memory.coresUsed()};
  return absl::OkStatus();
}

Error SourceKernel::launch(Stream *stream, uint32_t cores,
                           const std::vector<std::byte *> &arguments) const {
  if (std::ssize(arguments) != entry->numArguments)
    return fail(kRuntimeInvalidParameter, name, " takes ", entry->numArguments,
                " arguments, not ", arguments.size());
  std::optional<Chip> chip;
  if (Error error = Device::get().withStream(stream, [&](Stream &own) {
        chip = own.chip;
        return kSuccess;
      }))
    return error;
  if (!chip || chip->family == ChipFamily::Ascend310 ||
      chip->family == ChipFamily::Ascend950)
    return fail(kNotSupported, name,
                ": Ascend C is not modelled for this chip");

  Task task{.name = name,
            .traceLine = traceLine,
            .route = "generated",
            .alignment = 1,
            .traffic = std::make_shared<Traffic>()};
  std::vector<long> values;
  for (int i = 0; i < entry->numArguments; ++i) {
    values.push_back(reinterpret_cast<long>(arguments[i]));
    // Only the kernel knows how much of it there is, and which it writes.
    if (entry->isAddress[i])
      task.inputs.push_back(Device::get().restOfAllocation(arguments[i]));
  }
  task.kernel = [=, kernel = *this, extents = task.inputs,
                 traffic = task.traffic](const KernelBuffers &) {
    return run(*kernel.entry, *chip, cores, values, extents, *traffic);
  };
  return Device::get().enqueue(stream, std::move(task));
}
