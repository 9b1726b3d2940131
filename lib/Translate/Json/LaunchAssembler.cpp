#include "LaunchAssembler.h"

#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::op_json;

LaunchAssembler::LaunchAssembler(ModuleOp module, StringRef name)
    : builder(
          ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), module.getBody())) {
  function =
      func::FuncOp::create(builder, name, builder.getFunctionType({}, {}));
  builder.setInsertionPointToEnd(function.addEntryBlock());
  builder.setInsertionPoint(func::ReturnOp::create(builder));
}

Value LaunchAssembler::addArgument(Type type) {
  return function.front().addArgument(type, function.getLoc());
}

LaunchTensor LaunchAssembler::newTensor(TensorDescAttr desc) {
  if (desc.hasValue())
    return {desc};
  return {desc, addArgument(builder.getType<BufferType>()),
          builder.getIndexAttr(0)};
}

LaunchOp LaunchAssembler::createLaunch(StringRef type,
                                       ArrayRef<LaunchParam> inputs,
                                       ArrayRef<LaunchParam> outputs,
                                       ArrayRef<CallAttribute> attributes) {
  SmallVector<Value> dims;
  for (const LaunchParam &param :
       llvm::concat<const LaunchParam>(inputs, outputs))
    for (const LaunchTensor &tensor : param.tensors)
      for (int64_t dim : tensor.desc.getOriginShape().value_or(Shape()))
        if (dim == kUnknownDim)
          dims.push_back(addArgument(builder.getIndexType()));
  function.setType(
      builder.getFunctionType(function.front().getArgumentTypes(), {}));
  return LaunchOp::create(builder, type, inputs, outputs, attributes, dims);
}

std::optional<RnnSizes>
op_json::findRnnSizes(ArrayRef<CallAttribute> attributes) {
  std::optional<RnnSizes> sizes;
  for (auto [name, value] : attributes) {
    auto number = dyn_cast<IntegerAttr>(value);
    if (!number ||
        !llvm::is_contained({"input_size", "hidden_size", "state_size"},
                            name.getValue()))
      continue;
    int64_t size = number.getValue().getSExtValue();
    RnnSizes &known = sizes ? *sizes : sizes.emplace();
    if (name != "state_size")
      (name == "input_size" ? known.input : known.hidden) = size;
    else if (size != -1)
      known.state = size;
  }
  return sizes;
}

std::optional<Chip> op_json::findChip(ModuleOp module) {
  if (!module->hasAttr(TbeDialect::kTargetAttr))
    return std::nullopt;
  return lookupChip(module);
}

static void addKeys(Diagnostic &diagnostic, ArrayRef<RuleKeys> ruleKeys) {
  std::string message = " " + diagnostic.str();
  for (auto [rules, keys] : ruleKeys)
    for (StringRef rule : llvm::split(rules, ' '))
      if (StringRef(message).contains((" " + rule + ": ").str()))
        diagnostic << " (see " << keys << ")";
}

OwningOpRef<ModuleOp> op_json::importEntries(
    llvm::MemoryBufferRef file, MLIRContext &context,
    const std::optional<Chip> &chip, ArrayRef<RuleKeys> ruleKeys,
    function_ref<LogicalResult(Fields &, ModuleOp)> importEntry) {
  context.loadDialect<TbeDialect, func::FuncDialect>();
  Location loc =
      FileLineColLoc::get(&context, file.getBufferIdentifier(), 0, 0);
  FailureOr<json::Array> entries = parseEntries(file, loc);
  if (failed(entries))
    return nullptr;
  OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
  if (chip)
    (*module)->setAttr(TbeDialect::kTargetAttr,
                       TargetAttr::get(&context, chip->name));
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    addKeys(diagnostic, ruleKeys);
    return failure(); // Passes it on to the caller's handler.
  });
  bool valid = true;
  for (auto [index, entry] : llvm::enumerate(*entries)) {
    Fields fields(entry, loc,
                  entries->size() == 1 ? "" : "entry " + std::to_string(index));
    valid &= !fields.failed && succeeded(importEntry(fields, *module));
  }
  llvm::StringMap<int> uses;
  for (auto function : module->getOps<func::FuncOp>())
    while (int earlier = uses[function.getName()]++)
      function.setName((function.getName() + "_" + Twine(earlier)).str());
  if (valid && uses.empty())
    emitError(loc, "the file describes no operator");
  if (!valid || uses.empty() || failed(verify(*module)))
    return nullptr;
  return module;
}
