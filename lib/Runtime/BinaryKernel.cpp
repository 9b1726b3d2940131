#include "BinaryKernel.h"

#include "nlohmann/json.hpp"

#include <filesystem>
#include <fstream>

using namespace tbe;
using namespace tbe::runtime;
using nlohmann::json;

namespace {
/// What the op compiler wrote beside a binary.
struct KernelFacts {
  std::string symbol;
  int64_t blockDim;
  /// Whether it needs no tiling data, workspace or preset output.
  bool selfContained;
};
} // namespace

static absl::StatusOr<KernelFacts> readFacts(const std::string &path,
                                             int64_t numArguments) {
  try {
    json facts = json::parse(std::ifstream(path));
    json parameters = facts.value("parameters", json::array());
    bool plainParameters = std::ssize(parameters) <= numArguments &&
                           std::all_of(parameters.begin(), parameters.end(),
                                       [](const json &preset) {
                                         return preset.is_null() || preset == 0;
                                       });
    const json &entry = facts.value("kernelList", json()).empty()
                            ? facts
                            : facts["kernelList"][0];
    return KernelFacts{entry.at("kernelName"),
                       facts.value("blockDim", int64_t{1}),
                       plainParameters && facts.value("opParaSize", 0) == 0 &&
                           facts.value("/workspace/num"_json_pointer, 0) == 0};
  } catch (const json::exception &error) {
    return invalid("cannot read '", path, "': ", error.what());
  }
}

absl::StatusOr<std::optional<BinaryKernel>>
BinaryKernel::load(Context &context, const std::string &folder,
                   const std::string &name, int64_t numArguments) {
  std::error_code error;
  std::string stem = std::filesystem::absolute(folder, error) / name;
  if (folder.empty() || !std::filesystem::exists(stem + ".o", error) ||
      !std::filesystem::exists(stem + ".json", error))
    return std::nullopt;
  TBE_ASSIGN_OR_RETURN(KernelFacts facts,
                       readFacts(stem + ".json", numArguments));
  if (!facts.selfContained || facts.blockDim < 1)
    return std::nullopt;

  acl::Binary *binary = nullptr;
  TBE_ACL_CALL(context, aclrtBinaryLoadFromFile, (stem + ".o").c_str(), nullptr,
               &binary);
  context.own(binary, context.acl.aclrtBinaryUnLoad);
  BinaryKernel kernel;
  kernel.blockDim = facts.blockDim;
  kernel.numArguments = numArguments;
  TBE_ACL_CALL(context, aclrtBinaryGetFunction, binary, facts.symbol.c_str(),
               &kernel.function);
  return kernel;
}

absl::Status BinaryKernel::launch(Context &context,
                                  void *const *addresses) const {
  acl::Arguments *arguments = nullptr;
  TBE_ACL_CALL(context, aclrtKernelArgsInit, function, &arguments);
  for (void *address : absl::MakeConstSpan(addresses, numArguments)) {
    void *handle = nullptr;
    TBE_ACL_CALL(context, aclrtKernelArgsAppend, arguments,
                 static_cast<void *>(&address), sizeof address, &handle);
  }
  TBE_ACL_CALL(context, aclrtKernelArgsFinalize, arguments);
  TBE_ACL_CALL(context, aclrtLaunchKernelWithConfig, function, blockDim,
               context.stream, nullptr, arguments, nullptr);
  return absl::OkStatus();
}
