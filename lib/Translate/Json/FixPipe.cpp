#include "FixPipe.h"

#include "tbe/Target/FusionRules.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::op_json;

/// In the order that a result passes them.
static constexpr StringRef kUnits[] = {"pre_conv", "pre_act", "post_transform"};

static std::optional<size_t> unitOf(StringRef type) {
  if (type == "Cast" || type == "AscendDequant")
    return 0;
  if (type == "Relu")
    return 1;
  return type == "TransData" ? std::optional(2) : std::nullopt;
}

bool op_json::fitsFixPipe(ArrayRef<LaunchOp> members) {
  LaunchOp head = members.front();
  if (members.size() < 2 ||
      !llvm::is_contained({"Conv2D", "MatMulV2", "BatchMatMulV2"},
                          head.getOpType()))
    return false;
  std::optional<size_t> last;
  for (LaunchOp member : members.drop_front()) {
    std::optional<size_t> unit = unitOf(member.getOpType());
    // What was read from a request is written back as it was.
    if (!unit || unit <= last || member->hasAttr(TbeDialect::kImplAttr))
      return false;
    last = unit;
  }
  return true;
}

void op_json::mergeIntoFixPipe(SmallVectorImpl<json::Object> &ops,
                               json::Array &data) {
  json::Array types, units, sources;
  for (json::Object &op : llvm::drop_begin(ops)) {
    types.push_back(op["type"]);
    units.push_back(
        kUnits[unitOf(op.getString("type").value_or("")).value_or(0)]);
    for (const json::Value &source : *op.getArray("ori_name"))
      sources.push_back(source);
  }
  json::Object merged = ops.back();
  json::Array &read = *ops[1].getArray("input_desc"), inputs;
  constexpr size_t kInputs = 10, kScales = 2;
  inputs.push_back(read[0]);
  for (size_t index = 1; index < kInputs; ++index) {
    if (index == kScales && read.size() > 1) {
      inputs.push_back(read[1]);
      continue;
    }
    std::string name = merged.getString("name").value_or("").str() + "OPT";
    json::Object absent{{"name", name}, {"shape", "NULL"}, {"data_type", 0}};
    inputs.push_back(json::Object(absent));
    data.push_back(
        json::Object{{"type", "Data"},
                     {"name", name},
                     {"output_desc", json::Array{std::move(absent)}}});
  }
  auto attribute = [](StringRef name, StringRef type, json::Value value) {
    return json::Object{
        {"name", name}, {"dtype", type}, {"value", std::move(value)}};
  };
  merged["attr_desc"] = json::Array{json::Array(types), json::Array(units), ""};
  merged["attr_info_desc"] =
      json::Array{attribute("fusion_op_list", "list_str", std::move(types)),
                  attribute("unit_list", "list_str", std::move(units)),
                  attribute("eltwise_mode", "str", "")};
  merged["input_desc"] = std::move(inputs);
  merged["ori_name"] = std::move(sources);
  merged["id"] = 1;
  merged["type"] = kFixPipe;
  merged["pattern"] = "fixpipe";
  merged["func_name"] = "fix_pipe";
  merged["module_name"] = "impl.fix_pipe";
  ops.truncate(1);
  ops.push_back(std::move(merged));
}
