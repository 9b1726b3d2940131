#include "OpJson.h"

#include "Device.h"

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
                             absl::Span<const std::string> names) {
  json op = {{"name", call.type}, {"type", call.type}};
  const std::string *name = names.begin();
  for (const std::optional<OperandInfo> &input : call.inputs)
    op["input_desc"].push_back(toJson(input, *name++));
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

static absl::StatusOr<OperandInfo> parseOperand(const json &desc) {
  auto shape = [&](const char *key) {
    auto dims = desc.at(key).get<std::vector<int64_t>>();
    return Shape(dims.begin(), dims.end());
  };
  auto text = [&](const char *key) { return desc.at(key).get<std::string>(); };
  TBE_ASSIGN_OR_RETURN(
      OperandInfo info,
      describeOperand(parseDataType(text("data_type")),
                      parseFormat(text("ori_format")), shape("ori_shape"),
                      parseFormat(text("format")), shape("shape")));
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

static absl::StatusOr<FusedGroup::Member> parseMember(const json &op) {
  FusedGroup::Member member{{op.at("type")}};
  for (const json &desc : op.at("input_desc")) {
    member.inputs.push_back(desc.at("name"));
    std::optional<OperandInfo> &input = member.call.inputs.emplace_back();
    if (desc.at("shape") != "NULL") {
      TBE_ASSIGN_OR_RETURN(input, parseOperand(desc));
    }
  }
  for (const json &desc : op.at("output_desc")) {
    if (desc.at("output_index") == member.outputs.size()) {
      member.outputs.emplace_back();
      TBE_ASSIGN_OR_RETURN(member.call.outputs.emplace_back(),
                           parseOperand(desc));
    }
    if (desc.at("output_index") != std::ssize(member.outputs) - 1 ||
        member.outputs.empty())
      return invalid("the outputs of ", op.at("name"), " are out of order");
    member.outputs.back().push_back(desc.at("name"));
  }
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
    group.traceLine = oneLine(
        {{"fusion_op_name", group.name}, {"op_list", request.at("op_list")}});
    for (const json &op : request.at("op_list")) {
      if (op.at("type") != "Data") {
        TBE_ASSIGN_OR_RETURN(group.members.emplace_back(), parseMember(op));
      } else if (const json &desc = op.at("output_desc").at(0);
                 desc.at("shape") != "NULL") {
        TBE_ASSIGN_OR_RETURN(OperandInfo info, parseOperand(desc));
        group.data.emplace_back(desc.at("name"), info);
      }
    }
    return group;
  } catch (const json::exception &error) {
    return invalid(error.what());
  }
}

std::string acl::describeBinary(const std::string &name,
                                const std::string &symbol,
                                size_t numArguments) {
  return oneLine({{"binFileName", name},
                  {"binFileSuffix", ".o"},
                  {"blockDim", 1},
                  {"kernelName", symbol},
                  {"magic", "RT_DEV_BINARY_MAGIC_ELF"},
                  {"opParaSize", 0},
                  {"parameters", std::vector<int>(numArguments)}});
}
