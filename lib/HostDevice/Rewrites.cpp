#include "Rewrites.h"

#include <algorithm>
#include <utility>

using namespace tbe;
using namespace tbe::acl;
using Member = FusedGroup::Member;

template <typename... Parts>
static absl::Status refusal(const Parts &...parts) {
  return absl::UnimplementedError(invalid(parts...).message());
}

absl::Status acl::addFixPipeUnits(const Member &fixPipe,
                                  const std::vector<std::string> &units,
                                  std::vector<Member> &members) {
  const auto &inputs = fixPipe.call.inputs;
  constexpr size_t kInputs = 10, kScales = 2;
  if (inputs.size() != kInputs || !inputs[0] || fixPipe.outputs.size() != 1 ||
      members.size() != 1)
    return refusal("FixPipe follows one cube operator, and lists ten inputs");
  for (size_t index = 1; index < kInputs; ++index)
    if (inputs[index] && index != kScales)
      return invalid("input ", index, " of FixPipe is not implemented");
  OperandInfo value = inputs[0].value_or(OperandInfo());
  const OperandInfo &result = fixPipe.call.outputs[0];
  if (isOriginFormat(value.layout.storage))
    return refusal("FixPipe reads only tiles");
  if (inputs[kScales] &&
      numElements(inputs[kScales].value_or(OperandInfo()).shape) == 1)
    return refusal("FixPipe takes a single scale only with its const_value");

  FusedGroup::Access edge = fixPipe.inputs[0];
  auto add = [&](const char *type, OperandInfo written) -> Member & {
    FusedGroup::Access next{{edge.names[0] + ">" + type}};
    members.push_back(
        {.call = {type, {std::exchange(value, written)}, {written}},
         .inputs = {std::exchange(edge, next)},
         .outputs = {next},
         .inFixPipe = true});
    return members.back();
  };
  // As in CANN, the types and formats say what is converted, and not the list.
  if (value.dtype != result.dtype) {
    OperandInfo converted = value;
    converted.dtype = result.dtype;
    Member &unit = add(inputs[kScales] ? "AscendDequant" : "Cast", converted);
    unit.call.attributes[inputs[kScales] ? "dtype" : "dst_type"] =
        static_cast<int64_t>(result.dtype);
    if (inputs[kScales]) {
      unit.call.inputs.push_back(inputs[kScales]);
      unit.inputs.push_back(fixPipe.inputs[kScales]);
    }
  }
  if (std::ranges::count(units, "pre_act") != 0)
    add("Relu", value);
  if (Format from = value.layout.storage; from != result.layout.storage)
    add("TransData", result).call.attributes = {
        {"src_format", std::string(stringifyFormat(from))},
        {"dst_format", std::string(stringifyFormat(result.layout.storage))}};
  if (members.size() == 1)
    return invalid("FixPipe does nothing");
  members.back().outputs = fixPipe.outputs;
  return absl::OkStatus();
}

absl::Status acl::reduceAsStored(Member &member) {
  KernelCall &call = member.call;
  auto *axes = call.attributes.contains("axes")
                   ? std::get_if<std::vector<int64_t>>(&call.attributes["axes"])
                   : nullptr;
  if (!call.type.starts_with("Reduce") || !axes || call.inputs.empty() ||
      call.outputs.empty())
    return absl::OkStatus();
  OperandInfo x = call.inputs[0].value_or(OperandInfo()), &y = call.outputs[0];
  if (isOriginFormat(x.layout.storage))
    return absl::OkStatus();
  Shape kept = x.storageShape;
  for (int64_t axis : *axes) {
    if (axis < -std::ssize(kept) || axis >= std::ssize(kept))
      return refusal(call.type, " has no axis ", axis);
    kept[axis < 0 ? axis + kept.size() : axis] = 1;
  }
  // CANN does not compare them, and would write past the result.
  if (isOriginFormat(y.layout.storage)
          ? kept.back() != 1 || numElements(kept) != numElements(y.storageShape)
          : kept != y.storageShape)
    return refusal("the axes of ", call.type, " make ", stringifyShape(kept),
                   " of the stored shape, but its result is ",
                   stringifyShape(y.storageShape));
  Layout plain{Format::ND, Format::ND};
  call.inputs[0] = OperandInfo{x.dtype, plain, x.storageShape, x.storageShape};
  y = {y.dtype, plain, kept, kept};
  call.attributes["keep_dims"] = true;
  return absl::OkStatus();
}

absl::Status acl::giveEachUseItsData(FusedGroup &group) {
  std::map<std::string, std::vector<std::string *>> nodes, reads;
  for (auto &[name, info] : group.data)
    nodes[name].push_back(&name);
  for (Member &member : group.members)
    for (FusedGroup::Access &input : member.inputs)
      if (nodes.contains(input.names[0]))
        reads[input.names[0]].push_back(input.names.data());
  for (const auto &[name, own] : nodes) {
    if (reads[name].size() != own.size())
      return refusal("'", name, "' has ", own.size(), " Data node(s) for ",
                     reads[name].size(), " read(s)");
    for (size_t use = 1; use < own.size(); ++use)
      *own[use] = *reads[name][use] = name + "___" + std::to_string(use);
  }
  return absl::OkStatus();
}
