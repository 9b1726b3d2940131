#include "OpJson.h"

#include "tbe/Layout/Cast.h"
#include "tbe/Target/Chip.h"

#include "Device.h"
#include "Rewrites.h"

#include "nlohmann/json.hpp"

using namespace tbe;
using namespace tbe::acl;
using nlohmann::json;

/// In the order of KernelAttribute's alternatives.
static constexpr const char *kAttributeTypes[] = {"bool", "int64", "float32",
                                                  "str", "list_int64"};

static std::string oneLine(const json &value) {
  return value.dump(-1, ' ', false, json::error_handler_t::replace);
}

static json toJson(const std::optional<OperandInfo> &info,
                   const std::string &name) {
  if (!info)
    return {{"name", name}, {"shape", "NULL"}, {"data_type", 0}};
  return {{"name", name},
          {"data_type", info->dtype == DataType::Float64
                            ? "float64"
                            : stringifyDataType(info->dtype)},
          {"shape", info->storageShape.empty() ? Shape{1} : info->storageShape},
          {"format", stringifyFormat(info->layout.storage)},
          {"sub_format", 0},
          {"ori_shape", info->shape},
          {"ori_format", stringifyFormat(info->layout.origin)}};
}

std::string acl::traceLineOf(const KernelCall &call,
                             absl::Span<const std::string> names,
                             absl::Span<const std::string> placements) {
  json op = {{"name", call.type}, {"type", call.type}};
  const std::string *name = names.begin();
  for (const std::optional<OperandInfo> &input : call.inputs)
    op["input_desc"].push_back(toJson(input, *name++));
  for (size_t i = 0; i < call.inputs.size(); ++i)
    if (!placements[i].empty())
      op["input_desc"][i]["placement"] = placements[i];
  for (const OperandInfo &output : call.outputs)
    op["output_desc"].push_back(toJson(output, *name++));
  for (const auto &[key, value] : call.attributes)
    op["attr_info_desc"].push_back(
        {{"name", key},
         {"dtype", kAttributeTypes[value.index()]},
         {"value",
          std::visit([](const auto &held) { return json(held); }, value)}});
  return oneLine({{"op_list", json::array({op})}});
}

std::string acl::emptyTraceLine(const std::string &name) {
  return oneLine({{"fusion_op_name", name}, {"op_list", json::array()}});
}

std::string acl::completeLine(const Task &task,
                              absl::Span<const std::string> joined) {
  json whole = json::parse(task.traceLine);
  for (const std::string &line : joined)
    for (json member = json::parse(line); const json &op : member["op_list"])
      whole["op_list"].push_back(op);
  whole["route"] = task.route;
  if (!task.call.empty())
    whole["call"] = task.call;
  if (task.traffic)
    whole.update({{"bytes_read", task.traffic->bytesRead},
                  {"bytes_written", task.traffic->bytesWritten},
                  {"cores", task.traffic->cores}});
  return oneLine(whole);
}

static Shape parseDims(const json &desc, const char *key) {
  auto dims = desc.value(key, std::vector<int64_t>());
  return {dims.begin(), dims.end()};
}

static absl::StatusOr<OperandInfo> parseOperand(const json &desc,
                                                bool isOutput = false) {
  Shape origin = parseDims(desc, "ori_shape"),
        storage = parseDims(desc, "shape"),
        whole = parseDims(desc, "total_shape");
  // The origin shape of a window that is read is that of the whole tensor.
  if (!isOutput && !parseDims(desc, "valid_shape").empty()) {
    bool isImage =
        desc.at("format") == "NC1HWC0" && desc.at("ori_format") == "NCHW";
    for (size_t dim = 0;
         dim < std::min({origin.size(), storage.size(), whole.size()}); ++dim)
      if (storage[dim] != whole[dim] && (!isImage || dim != 1))
        origin[dim] = storage[dim];
  }
  auto text = [&](const char *key) { return desc.at(key).get<std::string>(); };
  TBE_ASSIGN_OR_RETURN(OperandInfo info,
                       describeOperand(parseDataType(text("data_type")),
                                       parseFormat(text("ori_format")), origin,
                                       parseFormat(text("format")), storage));
  info.layout.groups =
      std::max(desc.at("sub_format").get<int64_t>(), int64_t{1});
  TBE_RETURN_IF_ERROR(byteSize(info.storageShape, info.dtype).status());
  return info;
}

static absl::StatusOr<KernelAttribute> parseAttribute(const json &attribute) {
  const json &value = attribute.at("value");
  KernelAttribute kinds[] = {false, int64_t{}, float{}, "",
                             std::vector<int64_t>{}};
  for (KernelAttribute &kind : kinds) {
    if (attribute.at("dtype") != kAttributeTypes[kind.index()])
      continue;
    std::visit([&](auto &held) { value.get_to(held); }, kind);
    return kind;
  }
  return invalid("no kernel takes an attribute of type ",
                 attribute.at("dtype"));
}

/// Members take only axes as constants.
static absl::StatusOr<std::vector<std::byte>> parseConstant(const json &desc,
                                                            DataType dtype) {
  if (kindOf(dtype) != DataTypeKind::Signed || !isCastable(dtype))
    return invalid("no member takes a constant of ", dtype);
  auto values = desc.at("const_value").get<std::vector<int64_t>>();
  std::vector<std::byte> bytes(values.size() * byteWidth(dtype));
  castElements(DataType::Int64, values.data(), dtype, bytes.data(),
               std::ssize(values));
  return bytes;
}

static absl::StatusOr<FusedGroup::Access> parseAccess(const json &desc) {
  FusedGroup::Access access{{desc.at("name")}};
  if (!parseDims(desc, "valid_shape").empty()) {
    access.whole = parseDims(desc, "total_shape");
    access.offset = parseDims(desc, "slice_offset");
    access.offset.resize(access.whole.size());
  }
  access.inL1 = desc.value("addr_type", 0) == 1;
  if (access.inL1 || desc.value("L1_addr_flag", -1) == 1)
    access.l1Offset = desc.at("L1_addr_offset");
  static const std::map<std::string, std::string> operators = {
      {"", ""}, {"add", "Add"}, {"sub", "Sub"}, {"mul", "Mul"}, {"div", "Div"}};
  std::string atomic = desc.value("atomic_type", "");
  auto found = operators.find(atomic.substr(0, atomic.find('.')));
  if (found == operators.end())
    return invalid("unknown atomic_type '", atomic, "'");
  access.atomic = found->second;
  return access;
}

static absl::StatusOr<FusedGroup::Member> parseMember(const json &op) {
  FusedGroup::Member member{.call = {op.at("type")},
                            .pattern = op.value("pattern", ""),
                            .isDynamicImpl =
                                op.value("is_dynamic_impl", false)};
  for (const json &desc : op.at("input_desc")) {
    TBE_ASSIGN_OR_RETURN(member.inputs.emplace_back(), parseAccess(desc));
    std::optional<OperandInfo> &input = member.call.inputs.emplace_back();
    if (desc.at("shape") == "NULL")
      continue;
    TBE_ASSIGN_OR_RETURN(input, parseOperand(desc));
    if (desc.contains("const_value")) {
      TBE_ASSIGN_OR_RETURN(input->constant, parseConstant(desc, input->dtype));
    }
  }
  if (op.at("type") == "AvgPoolV2") {
    if (member.inputs.size() != 3 || member.call.inputs[1] ||
        member.call.inputs[2])
      return invalid("AvgPoolV2 needs its filter and bias listed as absent");
    member.inputs.resize(1);
    member.call.inputs.resize(1);
  }
  for (const json &desc : op.at("output_desc")) {
    if (desc.at("output_index") == member.outputs.size()) {
      TBE_ASSIGN_OR_RETURN(member.outputs.emplace_back(), parseAccess(desc));
      TBE_ASSIGN_OR_RETURN(member.call.outputs.emplace_back(),
                           parseOperand(desc, /*isOutput=*/true));
    } else if (desc.at("output_index") == std::ssize(member.outputs) - 1 &&
               !member.outputs.empty()) {
      member.outputs.back().names.push_back(desc.at("name"));
    } else {
      return invalid("the outputs of ", op.at("name"), " are out of order");
    }
  }
  if (op.at("type") == "FixPipe")
    return member;
  for (const json &attribute : op.value("attr_info_desc", json::array())) {
    TBE_ASSIGN_OR_RETURN(member.call.attributes[attribute.at("name")],
                         parseAttribute(attribute));
  }
  return member;
}

absl::StatusOr<FusedGroup> FusedGroup::parse(std::istream &text) {
  try {
    json request = json::parse(text);
    FusedGroup group{request.at("fusion_op_name")};
    group.traceLine =
        oneLine({{"fusion_op_name", group.name},
                 {"SocInfo", request.value("SocInfo", json::object())},
                 {"op_list", request.at("op_list")}});
    group.socVersion = request.value("/SocInfo/socVersion"_json_pointer, "");
    // A chip that is not known has the most that any has.
    absl::StatusOr<Chip> chip = Chip::find(group.socVersion);
    group.l1Bytes = chip.ok() ? chip->l1Bytes : 1 << 20;
    for (const json &op : request.at("op_list")) {
      if (op.at("type") == "Data") {
        if (const json &desc = op.at("output_desc").at(0);
            desc.at("shape") != "NULL") {
          TBE_ASSIGN_OR_RETURN(OperandInfo info, parseOperand(desc));
          group.data.emplace_back(desc.at("name"), info);
        }
        continue;
      }
      TBE_ASSIGN_OR_RETURN(FusedGroup::Member member, parseMember(op));
      if (op.at("type") == "FixPipe") {
        TBE_RETURN_IF_ERROR(addFixPipeUnits(
            member, op.at("attr_desc").at(1).get<std::vector<std::string>>(),
            group.members));
      } else {
        TBE_RETURN_IF_ERROR(reduceAsStored(member));
        group.members.push_back(std::move(member));
      }
    }
    TBE_RETURN_IF_ERROR(giveEachUseItsData(group));
    return group;
  } catch (const json::exception &error) {
    return invalid(error.what());
  }
}

std::string acl::describeBinary(const std::string &name,
                                const std::string &symbol,
                                const std::vector<int> &zeroed) {
  return oneLine({{"binFileName", name},
                  {"binFileSuffix", ".o"},
                  {"blockDim", 1},
                  {"kernelName", symbol},
                  {"magic", "RT_DEV_BINARY_MAGIC_ELF"},
                  {"opParaSize", 0},
                  {"parameters", zeroed}});
}
