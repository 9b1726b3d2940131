#include "BinaryKernel.h"

#include "tbe/Layout/Cast.h"

#include "nlohmann/json.hpp"

#include <filesystem>
#include <fstream>

using namespace tbe;
using namespace tbe::runtime;
using nlohmann::json;

/// The bytes of one element, or none.
using Element = std::vector<std::byte>;

namespace {
/// What the op compiler wrote beside a binary.
struct KernelFacts {
  std::string symbol;
  int64_t blockDim;
  /// Whether it needs no tiling data or workspace.
  bool selfContained;
  /// What each argument must be filled with first.
  std::vector<Element> presets;
};
} // namespace

template <typename T>
static Element elementOf(T value, DataType from, DataType to) {
  Element element(byteWidth(to));
  castElements(from, &value, to, element.data(), 1);
  return element;
}

/// Older files have 1 for "zero it", and newer ones a type and a value.
static absl::StatusOr<Element> readPreset(const json &entry) {
  if (!entry.is_object())
    return Element(entry.is_null() || entry.get<int64_t>() == 0 ? 0 : 1);
  std::optional<DataType> dtype =
      parseDataType(entry.at("dtype").get<std::string>());
  if (!dtype || !isCastable(*dtype))
    return invalid("\"parameters\" has the dtype ", entry.at("dtype"));
  const json &value = entry.at("init_value");
  if (value.is_number_unsigned())
    return elementOf(value.get<uint64_t>(), DataType::UInt64, *dtype);
  return value.is_number_integer()
             ? elementOf(value.get<int64_t>(), DataType::Int64, *dtype)
             : elementOf(value.get<double>(), DataType::Float64, *dtype);
}

static absl::StatusOr<KernelFacts> readFacts(const std::string &path) {
  try {
    json facts = json::parse(std::ifstream(path));
    const json &entry = facts.value("kernelList", json()).empty()
                            ? facts
                            : facts["kernelList"][0];
    KernelFacts result{entry.at("kernelName"),
                       facts.value("blockDim", int64_t{1}),
                       facts.value("opParaSize", 0) == 0 &&
                           facts.value("/workspace/num"_json_pointer, 0) == 0};
    for (const json &parameter : facts.value("parameters", json::array())) {
      TBE_ASSIGN_OR_RETURN(result.presets.emplace_back(),
                           readPreset(parameter));
    }
    return result;
  } catch (const json::exception &error) {
    return invalid(error.what());
  }
}

absl::Status BinaryKernel::addPreset(Context &context, size_t argument,
                                     const Element &element) {
  Preset &output = presets.emplace_back(Preset{argument, nullptr});
  if (std::ranges::count(element, std::byte{0}) == std::ssize(element))
    return absl::OkStatus();
  std::vector<std::byte> pattern(arguments[argument]->bytes);
  for (size_t i = 0; i < pattern.size(); ++i)
    pattern[i] = element[i % element.size()];
  TBE_ACL_CALL(context, aclrtMalloc, &output.pattern, pattern.size(), 0);
  context.own(output.pattern, context.acl.aclrtFree);
  TBE_ACL_CALL(context, aclrtMemcpy, output.pattern, pattern.size(),
               pattern.data(), pattern.size(), acl::kHostToDevice);
  return absl::OkStatus();
}

absl::StatusOr<std::optional<BinaryKernel>>
BinaryKernel::load(Context &context, const std::string &folder,
                   const TbeLaunchEntry &entry) {
  std::error_code error;
  std::string stem =
      std::filesystem::absolute(folder, error) / context.text(entry.type);
  if (folder.empty() || !std::filesystem::exists(stem + ".o", error) ||
      !std::filesystem::exists(stem + ".json", error))
    return std::nullopt;
  absl::StatusOr<KernelFacts> facts = readFacts(stem + ".json");
  if (!facts.ok())
    return invalid("cannot read '", stem, ".json': ", facts.status().message());

  BinaryKernel kernel;
  for (TbeSpan tensors : {entry.inputs, entry.outputs}) {
    kernel.numInputs = kernel.arguments.size();
    for (const TbeTensorEntry &tensor : slice(context.model.tensors, tensors))
      if (tensor.kind == TbeTensorInBuffer)
        kernel.arguments.push_back(&tensor);
  }
  if (!facts->selfContained || facts->blockDim < 1 ||
      facts->presets.size() > kernel.arguments.size())
    return std::nullopt;
  facts->presets.resize(kernel.arguments.size());
  for (size_t index = 0; index < kernel.arguments.size(); ++index) {
    const TbeTensorEntry &tensor = *kernel.arguments[index];
    Element &element = facts->presets[index];
    if (tensor.preset != TbePresetNone)
      element =
          elementOf(int64_t{tensor.preset == TbePresetOne}, DataType::Int64,
                    static_cast<DataType>(tensor.dataType));
    if (!element.empty() && index < kernel.numInputs)
      return invalid("'", stem, ".json' presets argument ", index,
                     ", which is an input");
    if (!element.empty() && tensor.bytes != 0)
      TBE_RETURN_IF_ERROR(kernel.addPreset(context, index, element));
  }

  acl::Binary *binary = nullptr;
  TBE_ACL_CALL(context, aclrtBinaryLoadFromFile, (stem + ".o").c_str(), nullptr,
               &binary);
  context.own(binary, context.acl.aclrtBinaryUnLoad);
  kernel.blockDim = facts->blockDim;
  TBE_ACL_CALL(context, aclrtBinaryGetFunction, binary, facts->symbol.c_str(),
               &kernel.function);
  return kernel;
}

absl::Status BinaryKernel::preset(Context &context, const Preset &output,
                                  void *const *addresses) const {
  auto *target = static_cast<char *>(addresses[output.argument]);
  int64_t bytes = arguments[output.argument]->bytes;
  for (size_t index = 0; index < numInputs; ++index)
    if (auto *input = static_cast<char *>(addresses[index]);
        input < target + bytes && target < input + arguments[index]->bytes)
      return invalid(
          "an output that must be preset shares its memory with input ", index);
  if (output.pattern)
    TBE_ACL_CALL(context, aclrtMemcpyAsync, target, bytes, output.pattern,
                 bytes, acl::kDeviceToDevice, context.stream);
  else
    TBE_ACL_CALL(context, aclrtMemsetAsync, target, bytes, 0, bytes,
                 context.stream);
  return absl::OkStatus();
}

absl::Status BinaryKernel::launch(Context &context,
                                  void *const *addresses) const {
  for (const Preset &output : presets)
    TBE_RETURN_IF_ERROR(preset(context, output, addresses));
  acl::Arguments *list = nullptr;
  TBE_ACL_CALL(context, aclrtKernelArgsInit, function, &list);
  for (void *address : absl::MakeConstSpan(addresses, arguments.size())) {
    void *handle = nullptr;
    TBE_ACL_CALL(context, aclrtKernelArgsAppend, list,
                 static_cast<void *>(&address), sizeof address, &handle);
  }
  TBE_ACL_CALL(context, aclrtKernelArgsFinalize, list);
  TBE_ACL_CALL(context, aclrtLaunchKernelWithConfig, function, blockDim,
               context.stream, nullptr, list, nullptr);
  return absl::OkStatus();
}
