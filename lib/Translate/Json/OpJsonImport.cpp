#include "Attributes.h"
#include "LaunchAssembler.h"
#include "ReducedAxes.h"
#include "tbe/Translate/OpJson.h"

#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::op_json;

static constexpr RuleKeys kRuleKeys[] = {
    {"L1 L2 L3 L14", R"("format" and "ori_format")"},
    {"L4 L10", R"("sub_format")"},
    {"L6 L12", R"("ori_shape" and "attr_info_desc")"},
    {"L7 L9 L11 L13 L16", R"("ori_shape" and the formats)"},
    {"L15", R"("ori_range")"},
    {"D1", R"("data_type")"},
    {"D2", R"("ori_shape", "ori_range" and "range")"},
    {"D3", R"("shape")"},
    {"D4", R"("range")"},
    {"D6 D7", R"("const_value")"},
    {"D8", R"("value_range" and "const_value_range")"},
    {"D10 D11", R"("valid_shape", "slice_offset" and "sgt_slice_shape")"},
    {"D12", R"("L1_addr_flag" and "L1_valid_size")"},
    {"D13 D18", R"("L1_fusion_type")"},
    {"D14", R"("addr_type" and "format")"},
    {"D15", R"("atomic_type", "is_null_output", "const_value", )"
            R"("const_value_range", "is_first_layer" and "L1_addr_flag")"}};

namespace {

struct Member {
  std::string type;
  Location loc;
  std::optional<FusionPattern> pattern;
  NamedAttrList impl;
  SmallVector<CallAttribute> attributes;
  SmallVector<LaunchParam> inputs, outputs;
};

/// Reads one request: a single operator, or a fused group.
class RequestReader {
public:
  RequestReader(Fields &request, ModuleOp module)
      : request(request), module(module),
        name(request.string("fusion_op_name").value_or("").str()),
        assembler(module, name.empty() ? "kernel" : name),
        chip(findChip(module)) {}

  LogicalResult run();

private:
  void readSocInfo();
  void readAttributes(Fields &op, Member &member);
  FailureOr<TensorDescAttr> read(Fields &entry, bool isOutput,
                                 const Member &member);
  void readInputs(Fields &op, Member &member);
  void readOutputs(Fields &op, Member &member);
  void readOperator(const json::Value &value, size_t index);
  LaunchOp create(Member &member);
  void createGroup();

  Fields &request;
  ModuleOp module;
  std::string name;
  LaunchAssembler assembler;
  std::optional<Chip> chip;
  bool allowsL1 = true, valid = true;
  SmallVector<Member, 0> members;
  /// The outputs of members by the name of each use, and the buffers of those
  /// that are read inside and outside the group.
  llvm::StringMap<LaunchTensor> edges;
  DenseSet<Value> readInside, readOutside;
  /// The edges that were read before any member wrote them.
  llvm::StringSet<> outerEdges;
};

} // namespace

void RequestReader::readSocInfo() {
  const json::Value *value = request.find("SocInfo");
  if (!value)
    return;
  Fields info = request.nested(*value, "SocInfo");
  allowsL1 = info.flag("l1Fusion").value_or(true) &&
             !info.flag("l2Fusion").value_or(false);
  if (std::optional<StringRef> version = info.string("socVersion");
      version && !version->empty()) {
    absl::StatusOr<Chip> found = Chip::find(*version);
    if (!found.ok()) {
      info.emitError() << messageOf(found.status());
    } else if (chip && chip->name != found->name) {
      info.expect("socVersion",
                  chip->name + ", which soc-version or an earlier entry chose");
    } else {
      module->setAttr(TbeDialect::kTargetAttr,
                      TargetAttr::get(module.getContext(), found->name));
      chip = *found;
    }
  }
  valid &= !info.failed;
}

void RequestReader::readAttributes(Fields &op, Member &member) {
  MLIRContext *context = module.getContext();
  auto add = [&](StringRef key, StringRef type, const json::Value *value,
                 const json::Value *nulls) {
    if (nulls && nulls->getAsNull())
      nulls = nullptr;
    bool any = !nulls && (!value || value->getAsNull());
    Attribute decoded =
        any ? UnitAttr::get(context)
            : decode(context, type, value ? *value : nullptr, nulls);
    member.attributes.push_back({StringAttr::get(context, key),
                                 decoded ? decoded : UnitAttr::get(context)});
    return static_cast<bool>(decoded);
  };
  for (auto [index, entry] : llvm::enumerate(op.list("attr_info_desc"))) {
    Fields info = op.nested(entry, "attribute " + Twine(index));
    info.require({"name", "dtype"});
    std::string type = info.string("dtype").value_or("").trim().lower();
    if (!add(info.string("name").value_or(""), type, info.find("value"),
             info.find("value_null_desc")))
      info.expect("value", "a " + type);
    valid &= !info.failed;
  }
  if (!member.attributes.empty())
    return;
  ArrayRef<json::Value> nulls = op.list("attr_desc_null_desc");
  for (auto [index, value] : llvm::enumerate(op.list("attr_desc")))
    if (!add("", guessTypeName(value), &value,
             index < nulls.size() ? &nulls[index] : nullptr))
      op.expect("attr_desc",
                "numbers, strings, flags and lists of one of them");
}

FailureOr<TensorDescAttr> RequestReader::read(Fields &entry, bool isOutput,
                                              const Member &member) {
  FailureOr<TensorDescAttr> desc = readDesc(
      entry, isOutput, {member.type, findRnnSizes(member.attributes), chip});
  if (succeeded(desc) && !allowsL1 && desc->getL1() &&
      desc->getL1().getFusion())
    entry.expect("L1_fusion_type",
                 "-1, since SocInfo has l1Fusion off or l2Fusion on (D19)");
  valid &= !entry.failed;
  if (entry.failed)
    return failure();
  return desc;
}

static bool hasNullShape(const Fields &entry) {
  const json::Value *shape = entry.find("shape");
  return shape && *shape == "NULL";
}

static bool isRowMajor(TensorDescAttr desc) {
  return isOriginFormat(desc.getStorageFormat()) &&
         keepsOrder(desc.getLayout().getValue());
}

/// A reshape may lie between the ends of an edge, so their shapes and the names
/// of their axes may differ.
static void checkEdge(Fields &entry, StringRef edge, TensorDescAttr written,
                      TensorDescAttr read) {
  auto expect = [&](StringRef key, const Twine &value) {
    entry.expect(key, value + ", as '" + edge + "' is written");
  };
  if (written.getDataType() != read.getDataType())
    expect("data_type", stringifyDataType(written.getDataType()));
  if (written.getStorageFormat() != read.getStorageFormat() &&
      !(isRowMajor(written) && isRowMajor(read)))
    expect("format", stringifyFormat(written.getStorageFormat()));
  // A windowed write and a strided read each cover only a part of the other
  // end.
  if ((written.getSlice() && written.getSlice().getValid()) ||
      read.getIrregularStorage())
    return;
  if (std::optional<int64_t> bytes = written.getByteSize();
      bytes && read.getByteSize() && read.getByteSize() != bytes)
    expect("shape", "one of " + Twine(*bytes) + " bytes");
}

void RequestReader::readInputs(Fields &op, Member &member) {
  std::optional<int64_t> variadic;
  for (auto [index, value] : llvm::enumerate(op.list("input_desc"))) {
    Fields entry = op.nested(value, "input " + Twine(index));
    std::optional<int64_t> previous =
        std::exchange(variadic, entry.integer("dyn_index"));
    if (hasNullShape(entry)) {
      if (std::exchange(variadic, std::nullopt))
        entry.expect(
            "dyn_index",
            "none, since only an optional input may be \"NULL\" (D16)");
      valid &= !entry.failed;
      member.inputs.push_back({ParamKind::Optional});
      continue;
    }
    StringRef edge = entry.string("name").value_or("");
    FailureOr<TensorDescAttr> desc = read(entry, /*isOutput=*/false, member);
    if (failed(desc))
      continue;
    if (!variadic || variadic != previous || member.inputs.empty())
      member.inputs.push_back(
          {variadic ? ParamKind::Variadic : ParamKind::Required});
    auto source = edges.find(edge);
    if (source == edges.end() && !edge.empty())
      outerEdges.insert(edge);
    if (source == edges.end() || desc->hasValue()) {
      member.inputs.back().tensors.push_back(assembler.newTensor(*desc));
      continue;
    }
    checkEdge(entry, edge, source->second.desc, *desc);
    valid &= !entry.failed;
    readInside.insert(source->second.buffer);
    member.inputs.back().tensors.push_back(
        {*desc, source->second.buffer, source->second.offset});
  }
}

void RequestReader::readOutputs(Fields &op, Member &member) {
  std::optional<int64_t> position;
  for (auto [index, value] : llvm::enumerate(op.list("output_desc"))) {
    Fields entry = op.nested(value, "output " + Twine(index));
    std::optional<int64_t> previous =
        std::exchange(position, entry.integer("output_index"));
    if (hasNullShape(entry) ||
        (!entry.find("shape") && entry.flag("is_null_output") == true)) {
      valid &= !entry.failed;
      member.outputs.push_back({ParamKind::Optional});
      position.reset();
      continue;
    }
    StringRef edge = entry.string("name").value_or("");
    if (outerEdges.contains(edge))
      entry.expect("name", "an edge that is not yet read; list each operator "
                           "before its consumers");
    FailureOr<TensorDescAttr> desc = read(entry, /*isOutput=*/true, member);
    if (failed(desc)) {
      position.reset();
      continue;
    }
    // An output is listed once for each use.
    if (!position || position != previous)
      member.outputs.push_back(
          {desc->getNullOutput() ? ParamKind::Optional : ParamKind::Required,
           {assembler.newTensor(*desc)}});
    const LaunchTensor &tensor = member.outputs.back().tensors.front();
    if (!edge.empty())
      edges[edge] = tensor;
    if (edge.ends_with(":out"))
      readOutside.insert(tensor.buffer);
  }
}

void RequestReader::readOperator(const json::Value &value, size_t index) {
  const json::Value *given = value.getAsObject() && !asFloat(value)
                                 ? request.nested(value, "").find("name")
                                 : nullptr;
  StringRef node = given ? given->getAsString().value_or("") : "";
  Fields op = request.nested(value, node.empty() ? "op " + std::to_string(index)
                                                 : ("op '" + node + "'").str());
  op.require({"type"});
  StringRef type = op.string("type").value_or("").trim();
  // The members describe their inputs more exactly than these entries do.
  if (type.equals_insensitive("Data"))
    return;
  op.require({"input_desc", "output_desc"});
  Builder &builder = assembler.builder;
  Member member{type.str(),
                node.empty()
                    ? request.loc
                    : NameLoc::get(builder.getStringAttr(node), request.loc)};
  StringRef pattern = op.string("pattern").value_or("").trim();
  for (uint32_t i = 0; i <= getMaxEnumValForFusionPattern(); ++i)
    if (std::optional<FusionPattern> known = symbolizeFusionPattern(i);
        known && pattern.equals_insensitive(stringifyFusionPattern(*known)))
      member.pattern = known;
  if (!member.pattern && !pattern.empty())
    member.impl.set("pattern", builder.getStringAttr(pattern));
  for (StringRef key : {"func_name", "module_name", "py_module_path",
                        "op_impl_mode", "extra_params"})
    if (StringRef stated = op.string(key).value_or(""); !stated.empty())
      member.impl.set(key, builder.getStringAttr(stated));
  for (StringRef key :
       {"is_dynamic_impl", "dyn_flag", "_is_custom_op", "int64mode"})
    if (std::optional<bool> stated = op.flag(key))
      member.impl.set(key, builder.getBoolAttr(*stated));
  readAttributes(op, member);
  readInputs(op, member);
  readOutputs(op, member);
  restoreOriginAxes(member.type, member.inputs, member.attributes);
  valid &= !op.failed;
  members.push_back(std::move(member));
}

LaunchOp RequestReader::create(Member &member) {
  assembler.builder.setLoc(member.loc);
  LaunchOp launch = assembler.createLaunch(member.type, member.inputs,
                                           member.outputs, member.attributes);
  launch.setPattern(member.pattern);
  if (!member.impl.empty())
    launch->setAttr(TbeDialect::kImplAttr,
                    member.impl.getDictionary(module.getContext()));
  return launch;
}

void RequestReader::createGroup() {
  SmallVector<LaunchParam> inputs, outputs;
  for (const Member &member : members) {
    for (const LaunchParam &param : member.inputs)
      for (const LaunchTensor &tensor : param.tensors)
        if (!readInside.contains(tensor.buffer))
          inputs.push_back({ParamKind::Required, {tensor}});
    for (const LaunchParam &param : member.outputs)
      for (const LaunchTensor &tensor : param.tensors)
        if (!readInside.contains(tensor.buffer) ||
            readOutside.contains(tensor.buffer))
          outputs.push_back({ParamKind::Required, {tensor}});
  }
  LaunchOp group = assembler.createLaunch(name, inputs, outputs);
  assembler.builder.createBlock(&group.getMembers());
  for (Member &member : members)
    create(member);
}

LogicalResult RequestReader::run() {
  request.require({"op_list"});
  readSocInfo();
  for (auto [index, op] : llvm::enumerate(request.list("op_list")))
    readOperator(op, index);
  if (members.empty())
    request.expect("op_list", "at least one operator");
  if (!valid || request.failed)
    return failure();
  if (members.size() > 1) {
    createGroup();
    return success();
  }
  if (!name.empty())
    members.front().impl.set("fusion_op_name",
                             assembler.builder.getStringAttr(name));
  create(members.front());
  return success();
}

OwningOpRef<ModuleOp> tbe::importOpJson(llvm::MemoryBufferRef file,
                                        MLIRContext &context,
                                        const std::optional<Chip> &chip) {
  return importEntries(file, context, chip, kRuleKeys,
                       [](Fields &request, ModuleOp module) {
                         return RequestReader(request, module).run();
                       });
}
