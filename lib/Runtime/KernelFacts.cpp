#include "KernelFacts.h"

#include "tbe/Runtime/Acl.h"

#include "tbe/Layout/Cast.h"

#include "nlohmann/json.hpp"

#include <filesystem>
#include <fstream>

using namespace tbe;
using namespace tbe::runtime;
using nlohmann::json;

template <typename T>
static Element castElement(T value, DataType from, DataType to) {
  Element element(byteWidth(to));
  castElements(from, &value, to, element.data(), 1);
  return element;
}

Element runtime::elementOf(int64_t value, DataType dtype) {
  return castElement(value, DataType::Int64, dtype);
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
    return castElement(value.get<uint64_t>(), DataType::UInt64, *dtype);
  return value.is_number_integer()
             ? elementOf(value.get<int64_t>(), *dtype)
             : castElement(value.get<double>(), DataType::Float64, *dtype);
}

/// An integer from `least` to `most`. JSON's own conversions would wrap.
static absl::StatusOr<int64_t> readInteger(const json &value, const char *key,
                                           int64_t least, int64_t most) {
  if (!value.is_number_integer() || value.get<double>() < least ||
      value.get<double>() > most)
    return invalid("\"", key, "\" is not a whole number from ", least, " to ",
                   most);
  return value.get<int64_t>();
}

static absl::StatusOr<KernelFacts> readFacts(const json &file) {
  auto field = [&](const char *key, int64_t otherwise, int64_t least,
                   int64_t most) {
    auto found = file.find(key);
    return found == file.end() ? otherwise
                               : readInteger(*found, key, least, most);
  };
  KernelFacts facts;
  // GE too launches a static kernel through the first of several entries.
  bool listed = file.contains("kernelList") && !file["kernelList"].empty();
  facts.symbol = (listed ? file["kernelList"].at(0) : file).at("kernelName");
  TBE_ASSIGN_OR_RETURN(int64_t blockDim, field("blockDim", 1, -1, 65535));
  if (blockDim > 0)
    facts.blockDim = blockDim;
  TBE_ASSIGN_OR_RETURN(facts.scheduleMode, field("schedule_mode", 0, 0, 255));
  TBE_ASSIGN_OR_RETURN(facts.takesTiling, field("opParaSize", 0, 0, INT32_MAX));
  TBE_ASSIGN_OR_RETURN(bool syncs, field("intercoreSync", 0, 0, 1));
  TBE_ASSIGN_OR_RETURN(bool syncsOld, field("modeInArgsFirstField", 0, 0, 1));
  facts.syncsThroughGe = syncsOld && !syncs;
  facts.onAiCore = !file.at("magic").get<std::string>().ends_with("AICPU");
  facts.takesOverflowBuffer = file.contains("globalworkspace_spec_workspace");
  facts.takesPlaceholders =
      file.value("optionalInputMode", "") == "gen_placeholder" ||
      file.value("optionalOutputMode", "") == "gen_placeholder";
  facts.foldsArguments =
      file.value("dynamicParamMode", "") == "folded_with_desc";

  if (auto workspace = file.find("workspace"); workspace != file.end()) {
    for (const json &size : workspace->at("size")) {
      TBE_ASSIGN_OR_RETURN(facts.workspaces.emplace_back(),
                           readInteger(size, "size", -1, int64_t{1} << 40));
    }
    if (workspace->at("num") != facts.workspaces.size())
      return invalid("\"workspace\" has ", facts.workspaces.size(),
                     " size(s), which is not its \"num\"");
  }
  if (auto parameters = file.find("parameters"); parameters != file.end())
    for (const json &parameter : *parameters) {
      TBE_ASSIGN_OR_RETURN(facts.presets.emplace_back(), readPreset(parameter));
    }
  return facts;
}

absl::StatusOr<KernelFacts> KernelFacts::read(const std::string &path) {
  if (std::error_code error; !std::filesystem::is_regular_file(path, error))
    return invalid("there is no file '", path, "'");
  try {
    return readFacts(json::parse(std::ifstream(path)));
  } catch (const std::exception &error) {
    return invalid(error.what());
  }
}

absl::Status KernelFacts::checkLaunch(size_t numInputs,
                                      size_t numOutputs) const {
  if (!blockDim || takesTiling || std::ranges::count(workspaces, -1) != 0)
    return invalid("it needs tiling, which only CANN can compute");
  if (!onAiCore)
    return invalid("it is for the AI CPU");
  if (foldsArguments)
    return invalid("it takes its operands folded into tables");
  if (syncsThroughGe)
    return invalid("it needs a sync address that only GE gives");
  size_t own = numInputs + numOutputs + workspaces.size();
  if (own > acl::kMostArguments)
    return invalid("it takes ", own, " arguments, but AscendCL at most ",
                   acl::kMostArguments);
  size_t most = own + takesOverflowBuffer;
  // Only a full list shows that no placeholder lies between the arguments.
  if (presets.size() > most || (takesPlaceholders && presets.size() != most))
    return invalid("it lists ", presets.size(),
                   " parameters, but the group has ", own);
  for (size_t index = 0; index < presets.size(); ++index)
    if (!presets[index].empty() && (index < numInputs || index >= own))
      return invalid("it presets argument ", index,
                     ", which is no output or workspace");
  return absl::OkStatus();
}
