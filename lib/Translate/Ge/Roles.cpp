#include "Roles.h"

#include "llvm/ADT/StringExtras.h"

#include <set>

using namespace mlir;
using namespace tbe;
using namespace tbe::ge;

static bool isOneOf(StringRef name, std::initializer_list<StringRef> names) {
  return llvm::is_contained(names, name);
}

Role ge::roleOf(const OpDef &node) {
  StringRef type = node.type();
  bool reads = llvm::any_of(node.input(), [](StringRef edge) {
    return !edge.empty() && !edge.ends_with(":-1");
  });
  if (isOneOf(type, {"NetOutput", "End"}))
    return Role::Output;
  if (node.output_desc().empty())
    return reads ? Role::Output : Role::Control;
  if (type == "PlaceHolder")
    type = lookup(node.attr(), "parentOpType").s();
  if (isOneOf(type, {"Const", "Constant", "FileConstant"}))
    return Role::Constant;
  if (!reads)
    return Role::Input;
  return isOneOf(type, {"ExpandDims", "Flatten", "FlattenV2", "ReFormat",
                        "Reshape", "Squeeze", "Unsqueeze"})
             ? Role::View
             : Role::Operator;
}

bool ge::isMerged(const OpDef &node) {
  const auto &ports = lookup(node.attr(), "_input_name_key").list().s();
  return lookup(node.attr(), kScopeKey).i() > 0 &&
         (lookup(node.attr(), kMergedKey).b() ||
          llvm::is_contained(ports, "__input0"));
}

std::optional<Engine> ge::engineOf(const OpDef &node) {
  StringRef library = lookup(node.attr(), kEngineKey).s();
  if (library.empty())
    library = lookup(node.attr(), "_lxfusion_op_kernel_lib_name").s();
  if (library == kNoKernel)
    return Engine::View;
  if (library.contains_insensitive("aicpu"))
    return Engine::AiCpu;
  constexpr int64_t kImplementedInTvm = 1;
  if (library == kAiCore || isMerged(node) ||
      lookup(node.attr(), "imply_type").i() == kImplementedInTvm)
    return Engine::AiCore;
  return std::nullopt;
}

std::optional<int64_t> ge::scopeOf(const OpDef &node) {
  // GE numbers the operators that stand alone downwards from -1.
  const AttrDef &scope = lookup(node.attr(), kScopeKey);
  if (!scope.has_i() || scope.i() < 0 || isMerged(node))
    return std::nullopt;
  return scope.i();
}

bool ge::isBookkeeping(const OpDef &node, StringRef key) {
  // Compressed names start with a zero byte, and TensorFlow's type parameters
  // with a capital.
  if (key.empty() || (!llvm::isLower(key.front()) && key != "N") ||
      key == node.name() + "_pattern" || key == node.name() + "_kernelname")
    return true;
  return llvm::any_of(
      std::initializer_list<StringRef>{
          "async_flag",     "continuous_",    "core_type_value",
          "funcName",       "fusion_",        "has_infered",
          "imply_type",     "isCheck",        "is_atomic_node",
          "is_first_node",  "is_input_const", "is_last_node",
          "kernelSo",       "opKernelLib",    "op_para_size",
          "paramLen",       "pass_name",      "output_alignment",
          "output_memsize", "tbe_op_",        "topic_type",
          "tvm_",           "ub_atomic",      "workspace"},
      [&](StringRef prefix) { return key.starts_with(prefix); });
}

static int64_t bytesOf(const TensorDescriptor &desc) {
  Shape shape(desc.shape().dim().begin(), desc.shape().dim().end());
  return byteSize(shape, elementsOf(desc).value_or(DataType::Undefined))
      .value_or(0);
}

void ge::countKernels(const GraphDef &graph, const Topology &topology,
                      GePlan &plan) {
  std::vector<bool> folds(graph.op_size());
  std::set<int64_t> scopes;
  for (int index : topology.order) {
    const OpDef &node = graph.op(index);
    Role role = roleOf(node);
    folds[index] =
        role == Role::Constant ||
        (role != Role::Input && role != Role::Control &&
         engineOf(node) != Engine::AiCpu &&
         llvm::all_of(topology.edges[index].data, [&](const auto &port) {
           return !port || folds[port->node];
         }));
    bool launches =
        role == Role::Operator
            ? node.subgraph_name().empty() && engineOf(node) != Engine::View
            : role == Role::Control && engineOf(node) == Engine::AiCore;
    std::optional<int64_t> scope = scopeOf(node);
    if (!launches || folds[index] || (scope && !scopes.insert(*scope).second))
      continue;
    ++plan.kernels;
    plan.mergedKernels += isMerged(node);
    if (node.type() != "TransData" || scope || isMerged(node))
      continue;
    ++plan.transData;
    for (const auto *side : {&node.input_desc(), &node.output_desc()})
      for (const TensorDescriptor &desc : *side)
        plan.conversionBytes = static_cast<int64_t>(
            llvm::SaturatingAdd<uint64_t>(plan.conversionBytes, bytesOf(desc)));
  }
}

static constexpr StringRef kPlanAttr = "ge.plan";
static constexpr std::pair<StringRef, int64_t GePlan::*> kFigures[] = {
    {"kernels", &GePlan::kernels},
    {"trans_data", &GePlan::transData},
    {"conversion_bytes", &GePlan::conversionBytes},
    {"merged_kernels", &GePlan::mergedKernels},
    {"memory_bytes", &GePlan::memoryBytes}};

std::optional<GePlan> GePlan::lookup(ModuleOp module) {
  auto figures = module->getAttrOfType<DictionaryAttr>(kPlanAttr);
  if (!figures)
    return std::nullopt;
  GePlan plan;
  for (auto [name, field] : kFigures)
    if (auto figure = figures.getAs<IntegerAttr>(name))
      plan.*field = figure.getValue().trySExtValue().value_or(0);
  return plan;
}

void GePlan::attachTo(ModuleOp module) const {
  Builder builder(module);
  NamedAttrList figures;
  for (auto [name, field] : kFigures)
    figures.set(name, builder.getI64IntegerAttr(this->*field));
  module->setAttr(kPlanAttr, figures.getDictionary(module.getContext()));
}
