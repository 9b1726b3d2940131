#include "tbe/Dialect/IR/CustomOperator.h"

#include "TargetCache.h"

using namespace mlir;
using namespace tbe;

static LogicalResult verifyChain(const FusionRule &chain, StringRef type,
                                 EmitErrorFn fail) {
  auto takesIt = [&](const FusionStep &step) {
    return llvm::is_contained(step.types, type);
  };
  if (chain.name.empty() || chain.steps.size() < 2 ||
      llvm::none_of(chain.steps, takesIt))
    return fail()
           << "has the chain '" << chain.name
           << "', which needs a name, two steps, and the operator in one";
  for (auto [index, step] : llvm::enumerate(chain.steps))
    if (step.least < 0 || step.most < std::max(step.least, 1))
      return fail() << "repeats step " << index << " of '" << chain.name
                    << "' from " << step.least << " to " << step.most
                    << " times";
  return success();
}

static LogicalResult verifyOperator(const CustomOperator &custom,
                                    EmitErrorFn fail) {
  if (custom.type.empty() || custom.inputs.empty() || custom.outputs.empty() ||
      custom.rows.empty())
    return fail() << "needs a type, an input, an output and a row";
  if (custom.selector == Selector::Rule)
    return fail() << "cannot have a rule of its own; list its rows";
  for (auto [index, row] : llvm::enumerate(custom.rows))
    if (row.inputs.size() != custom.inputs.size() ||
        row.outputs.size() != custom.outputs.size())
      return fail() << "has " << custom.inputs.size() << " input(s) and "
                    << custom.outputs.size() << " output(s), but row " << index
                    << " has " << row.inputs.size() << " and "
                    << row.outputs.size();
  return success(llvm::all_of(custom.chains, [&](const FusionRule &chain) {
    return succeeded(verifyChain(chain, custom.type, fail));
  }));
}

LogicalResult tbe::registerOperator(MLIRContext &context,
                                    const CustomOperator &custom) {
  auto fail = [&] {
    return emitError(UnknownLoc::get(&context))
           << "the operator '" << custom.type << "' ";
  };
  if (failed(verifyOperator(custom, fail)))
    return failure();
  if (builtinOpStore().contains(custom.type))
    return fail() << "is built in; give yours another type";
  TbeDialect::Targets &targets =
      *context.getOrLoadDialect<TbeDialect>()->targets;
  std::scoped_lock lock(targets.mutex);
  if (!targets.traits.insert({custom.type, {custom.pattern, custom.padding}})
           .second)
    return fail() << "is already registered";
  targets.registered.operators[custom.type] = {
      .pattern = custom.selector,
      .listsFormats = custom.selector == Selector::Table,
      .aiCoreKernels = custom.rows,
      .inputs = custom.inputs,
      .outputs = custom.outputs,
      .attributes = custom.attributes};
  llvm::append_range(targets.registered.fusionRules, custom.chains);
  targets.loaded.clear();
  return success();
}
