#include "Attributes.h"
#include "DescFields.h"
#include "FixPipe.h"
#include "ReducedAxes.h"
#include "tbe/Target/FusionRules.h"
#include "tbe/Translate/OpJson.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/SHA256.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::op_json;

/// The Python function that builds `type`, which is mostly its snake case.
static std::string functionName(StringRef type) {
  if (type == "MatMulV2")
    return "mat_mul";
  if (type == "BatchMatMulV2")
    return "batch_matmul_v2";
  if (type == "TopKV2")
    return "top_k_v2";
  std::string name;
  for (auto [i, letter] : llvm::enumerate(type)) {
    bool endsAcronym = i > 0 && llvm::isUpper(type[i - 1]) &&
                       i + 1 < type.size() && llvm::isLower(type[i + 1]);
    if (i > 0 && llvm::isUpper(letter) &&
        (llvm::isLower(type[i - 1]) || endsAcronym))
      name += '_';
    name += llvm::toLower(letter);
  }
  return name;
}

static void writeAttributes(LaunchOp launch, json::Object &op) {
  if (launch.getAttrValues().empty())
    return;
  Encoded all = encode(pythonAttributes(launch));
  op["attr_desc"] = std::move(all.value);
  if (all.nulls)
    op["attr_desc_null_desc"] = std::move(*all.nulls);
  json::Array infos;
  for (auto [name, value] : storageAttributes(launch)) {
    // Older files give only the values.
    if (name.empty())
      return;
    Encoded encoded = encode(value);
    json::Object info{{"name", text(name)},
                      {"dtype", attributeTypeName(value)},
                      {"value", std::move(encoded.value)}};
    if (encoded.nulls)
      info["value_null_desc"] = std::move(*encoded.nulls);
    infos.push_back(std::move(info));
  }
  op["attr_info_desc"] = std::move(infos);
}

static json::Object describeOperator(LaunchOp launch, StringRef name, size_t id,
                                     bool needsDynamicImpl) {
  bool dynamic =
      llvm::any_of(llvm::concat<LaunchTensor>(launch.getInputTensors(),
                                              launch.getOutputTensors()),
                   [](const LaunchTensor &tensor) {
                     return !tensor.desc.getTensor().hasStaticShape();
                   });
  bool dynamicImpl = dynamic || needsDynamicImpl;
  std::string function = functionName(launch.getOpType());
  json::Object op{
      {"name", text(name)},
      {"type", text(launch.getOpType())},
      {"id", id},
      {"ori_name",
       json::Array(llvm::map_range(sourceNames(launch.getLoc()), text))},
      {"pattern", stringifyFusionPattern(
                      launch.getPattern().value_or(FusionPattern::Opaque))},
      {"func_name", text(function)},
      {"module_name",
       text((dynamicImpl ? "impl.dynamic." : "impl.") + function)},
      {"py_module_path", ""},
      {"is_dynamic_impl", dynamicImpl},
      {"dyn_flag", dynamic},
      {"_is_custom_op", false},
      {"int64mode", false},
      // As AscendCL asks for a single operator, so that both routes agree.
      {"op_impl_mode", "high_precision"},
      {"extra_params", ""}};
  if (auto stated =
          launch->getAttrOfType<DictionaryAttr>(TbeDialect::kImplAttr))
    for (NamedAttribute entry : stated)
      if (op.get(entry.getName().getValue()))
        op[entry.getName().getValue()] = encode(entry.getValue()).value;
  writeAttributes(launch, op);
  return op;
}

namespace {
/// Builds `op_list`. Edges are matched by name, and each use of an output has a
/// name of its own.
class OpListWriter {
public:
  OpListWriter(LaunchOp launch, const Chip &chip);

  json::Array take();

private:
  bool isSliced() { return !launch.getSlices().empty(); }
  std::string edgeName(MemberOutput source, const Twine &use) const;
  void addData(const std::string &name, json::Object desc,
               bool besideConvolution);
  json::Object writeInput(LaunchOp member, const LaunchTensor &tensor);
  json::Array writeInputs(size_t index);
  json::Array writeOutputs(size_t index);

  LaunchOp launch;
  const Chip &chip;
  SmallVector<LaunchOp> members;
  SmallVector<std::string> names;
  SmallVector<LaunchTensor> arguments;
  SmallVector<std::optional<MemberOutput>> sources;
  /// How far `arguments` and `sources` have been read.
  size_t nextArgument = 0, nextSource = 0;
  /// For each member, the uses so far of each output.
  SmallVector<SmallVector<int>> uses;
  json::Array data;
};
} // namespace

/// The edge of an argument that slices read or write parts of. No operator's
/// edge is called this, since those end in a number.
static std::string argumentName(StringRef side, size_t index) {
  return (side + Twine(index) + "__whole").str();
}

static size_t positionOf(const LaunchTensor &tensor,
                         ArrayRef<LaunchTensor> results) {
  return llvm::find_if(results,
                       [&](const LaunchTensor &result) {
                         return result.hasAddressOf(tensor);
                       }) -
         results.begin();
}

OpListWriter::OpListWriter(LaunchOp launch, const Chip &chip)
    : launch(launch), chip(chip), members(launch.getMemberLaunches()),
      arguments(launch.getKernelInputs()),
      sources(LaunchOp::traceInputs(isSliced() ? launch.getSlices()
                                               : launch.getMembers())) {
  size_t perSlice = members.size();
  if (isSliced())
    members = llvm::to_vector(launch.getSliceLaunches());
  if (!launch.isGroup()) {
    members = {launch};
    sources.resize(arguments.size());
  }
  llvm::StringSet<> taken;
  for (LaunchOp member : members) {
    SmallVector<std::string> nodes = sourceNames(member.getLoc());
    std::string name = nodes.empty() ? member.getOpType().str() : nodes.front();
    name = json::isUTF8(name) ? name : json::fixUTF8(name);
    if (isSliced())
      name += "_slice" + std::to_string(names.size() / perSlice);
    while (!taken.insert(name).second)
      name += "_" + member.getOpType().str();
    names.push_back(name);
    uses.emplace_back(member.getOutputTensors().size());
  }
}

std::string OpListWriter::edgeName(MemberOutput source,
                                   const Twine &use) const {
  return (names[source.member] + "__" + Twine(source.output) +
          (use.str() == "0" ? "" : ":" + use))
      .str();
}

void OpListWriter::addData(const std::string &name, json::Object desc,
                           bool besideConvolution) {
  if (desc["data_type"] == "bool" || desc["data_type"] == "float64")
    desc["data_type"] = desc["data_type"] == "bool" ? "int8" : "double";
  desc["name"] = name;
  if (desc.get("sgt_slice_shape"))
    desc["sgt_slice_shape"] = json::Array();
  // A convolution's result has H and W merged, and what meets it must match.
  if (json::Array *shape = desc.getArray("shape");
      besideConvolution && desc["format"] == "NC1HWC0" && shape->size() == 5) {
    int64_t height = (*shape)[2].getAsInteger().value_or(0),
            width = (*shape)[3].getAsInteger().value_or(0);
    (*shape)[2] = height < 0 || width < 0 ? kUnknownDim : height * width;
    shape->erase(shape->begin() + 3);
  }
  data.push_back(json::Object{{"type", "Data"},
                              {"name", name},
                              {"output_desc", json::Array{std::move(desc)}}});
}

json::Object OpListWriter::writeInput(LaunchOp member,
                                      const LaunchTensor &tensor) {
  if (std::optional<MemberOutput> source = sources[nextSource++]) {
    json::Object desc = writeDesc(tensor.desc, /*isOutput=*/false);
    desc["name"] =
        edgeName(*source, Twine(uses[source->member][source->output]++));
    return desc;
  }
  if (isSliced()) {
    json::Object desc = writeDesc(tensor.desc, /*isOutput=*/false);
    std::string name = argumentName("input", nextArgument);
    desc["name"] = name;
    addData(name, writeDesc(arguments[nextArgument++].desc, /*isOutput=*/false),
            /*besideConvolution=*/false);
    return desc;
  }
  // The kernel's own argument may be stored better than the member's.
  json::Object desc =
      writeDesc(arguments[nextArgument].desc, /*isOutput=*/false);
  std::string name = "input" + std::to_string(nextArgument++);
  while (llvm::is_contained(names, name))
    name += "_";
  desc["name"] = name += "__0";
  if (launch.isGroup())
    addData(name, desc,
            member != members.front() &&
                members.front().getPattern() == FusionPattern::Convolution);
  return desc;
}

json::Array OpListWriter::writeInputs(size_t index) {
  json::Array descs;
  for (auto [position, param] : llvm::enumerate(pythonInputs(members[index]))) {
    if (param.tensors.empty()) {
      json::Object absent{
          {"name", names[index] + "OPT"}, {"shape", "NULL"}, {"data_type", 0}};
      if (launch.isGroup())
        addData(names[index] + "OPT", absent, /*besideConvolution=*/false);
      descs.push_back(std::move(absent));
    }
    for (const LaunchTensor &tensor : param.tensors) {
      json::Object desc = writeInput(members[index], tensor);
      if (param.kind == ParamKind::Variadic)
        desc["dyn_index"] = position;
      descs.push_back(std::move(desc));
    }
  }
  return descs;
}

json::Array OpListWriter::writeOutputs(size_t index) {
  json::Array descs;
  size_t output = 0;
  for (const LaunchParam &param : members[index].getOutputParams()) {
    if (param.tensors.empty())
      descs.push_back(json::Object{{"is_null_output", true}});
    for (const LaunchTensor &tensor : param.tensors) {
      auto add = [&](const Twine &use) {
        json::Object desc = writeDesc(tensor.desc, /*isOutput=*/true);
        SmallVector<LaunchTensor> results = launch.getOutputTensors();
        size_t result =
            isSliced() ? positionOf(tensor, results) : results.size();
        desc["name"] = result < results.size() ? argumentName("output", result)
                                               : edgeName({index, output}, use);
        desc["output_index"] = output;
        descs.push_back(std::move(desc));
      };
      int inside = uses[index][output];
      for (int use = 0; use < std::max(inside, 1); ++use)
        add(Twine(use));
      if (inside > 0 && llvm::any_of(launch.getOutputTensors(),
                                     [&](const LaunchTensor &result) {
                                       return result.hasAddressOf(tensor);
                                     }))
        add("out");
      ++output;
    }
  }
  return descs;
}

/// The op compiler passes these to the operator, before its attributes.
static json::Array pythonOutputs(LaunchOp launch) {
  json::Array outputs;
  for (const LaunchParam &param : launch.getOutputParams()) {
    json::Array tensors;
    for (const LaunchTensor &tensor : param.tensors)
      tensors.push_back(pythonFields(tensor.desc, /*isOutput=*/true));
    if (param.kind == ParamKind::Variadic)
      outputs.push_back(std::move(tensors));
    else
      outputs.push_back(tensors.empty() ? nullptr : std::move(tensors.front()));
  }
  return outputs;
}

static bool isVectorOperator(LaunchOp member) {
  using enum FusionPattern;
  return llvm::is_contained({ElemWise, Broadcast, CommReduce, Quant},
                            member.getPattern().value_or(Opaque));
}

json::Array OpListWriter::take() {
  SmallVector<json::Object, 0> ops;
  // One kernel cannot mix the two kinds of implementation. After the 310, GE
  // takes the dynamic ones of vector operators.
  bool needsDynamicImpl =
      llvm::any_of(members,
                   [](LaunchOp member) {
                     return hasOnlyDynamicImpl(member.getOpType());
                   }) ||
      (chip.hasDynamicKernels() && llvm::all_of(members, isVectorOperator));
  for (auto [index, member] : llvm::enumerate(members)) {
    ops.push_back(
        describeOperator(member, names[index], index, needsDynamicImpl));
    ops.back()["input_desc"] = writeInputs(index);
  }
  for (auto [index, op] : llvm::enumerate(ops)) {
    op["output_desc"] = writeOutputs(index);
    op["output_data_desc"] = pythonOutputs(members[index]);
  }
  if (hasFixPipe(chip.family) && !isSliced() && fitsFixPipe(members))
    mergeIntoFixPipe(ops, data);
  for (json::Object &op : ops)
    data.push_back(std::move(op));
  return std::move(data);
}

static bool usesL1Fusion(LaunchOp launch) {
  bool found = false;
  launch->walk([&](LaunchOp each) {
    for (const LaunchTensor &tensor : llvm::concat<LaunchTensor>(
             each.getInputTensors(), each.getOutputTensors()))
      found |= tensor.desc.getL1() && tensor.desc.getL1().getFusion();
  });
  return found;
}

/// The JSON spells "unbounded" as -1, which is a bound if the lower one is
/// negative.
static LogicalResult checkValueRanges(LaunchOp launch) {
  for (const LaunchTensor &tensor : launch.getInputTensors()) {
    ConstAttr constant = tensor.desc.getConstant();
    for (RangeAttr range : {tensor.desc.getValueRange(),
                            constant ? constant.getRange() : RangeAttr()})
      for (const Interval &bounds :
           range ? range.getIntervals() : ArrayRef<Interval>())
        if (bounds.min < 0 && !bounds.max)
          return emitError(launch.getLoc(),
                           "op-compiler JSON cannot tell the range ")
                 << bounds.min << ":? from " << bounds.min
                 << ":-1; give an upper bound";
  }
  return success();
}

/// As in CANN, a digest keeps the binaries of different kernels apart.
static std::string kernelName(LaunchOp launch, const Chip &chip) {
  std::string contents = chip.name;
  llvm::raw_string_ostream(contents)
      << launch.getInputs() << launch.getOutputs() << launch.getAttrNames()
      << launch.getAttrValues() << launch->getAttr(TbeDialect::kImplAttr);
  std::array<uint8_t, 32> digest =
      llvm::SHA256::hash(llvm::arrayRefFromStringRef(contents));
  return "te_" + launch.getOpType().lower() + "_" +
         llvm::toHex(ArrayRef(digest).take_front(8), /*LowerCase=*/true);
}

FailureOr<std::string> tbe::exportOpJson(LaunchOp launch) {
  if (launch.getBackendName() != kGeBackend)
    return launch.emitOpError("is no GE operator; plan with backend=ge");
  FailureOr<Chip> chip = lookupChip(launch);
  if (failed(chip) || failed(checkValueRanges(launch)) ||
      !llvm::all_of(launch.getMemberLaunches(), [](LaunchOp member) {
        return succeeded(checkValueRanges(member));
      }))
    return failure();
  std::string name =
      launch.isGroup() ? launch.getOpType().str() : kernelName(launch, *chip);
  if (auto stated =
          launch->getAttrOfType<DictionaryAttr>(TbeDialect::kImplAttr))
    if (auto own = stated.getAs<StringAttr>("fusion_op_name"))
      name = own.str();
  json::Object request{
      {"SocInfo",
       json::Object{{"socVersion", chip->name},
                    {"coreType", "AiCore"},
                    {"coreNum", std::to_string(chip->aiCores)},
                    {"l1Fusion", usesL1Fusion(launch) ? "true" : "false"},
                    {"l2Fusion", "false"},
                    {"l2Mode", "0"},
                    {"op_debug_level", "0"}}},
      {"fusion_op_name", text(name)},
      {"graph_name", ""},
      {"scope_id", -1},
      {"l1_size", -1},
      {"op_list", OpListWriter(launch, *chip).take()}};
  return toText(std::move(request), /*indent=*/2);
}
