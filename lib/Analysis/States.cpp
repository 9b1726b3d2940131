#include "States.h"

#include "tbe/Dialect/IR/TbeOps.h"

#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace tbe;

StringAttr tbe::stateOf(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  auto function = dyn_cast_or_null<func::FuncOp>(
      argument ? argument.getOwner()->getParentOp() : nullptr);
  return function ? function.getArgAttrOfType<StringAttr>(
                        argument.getArgNumber(), TbeDialect::kStateAttr)
                  : nullptr;
}

StringAttr tbe::stateOf(OpOperand &returned) {
  auto exit = dyn_cast<func::ReturnOp>(returned.getOwner());
  return exit ? exit.getParentOp().getResultAttrOfType<StringAttr>(
                    returned.getOperandNumber(), TbeDialect::kStateAttr)
              : nullptr;
}

bool tbe::hasState(func::FuncOp function) {
  return llvm::any_of(function.getArguments(),
                      [](Value argument) { return !!stateOf(argument); });
}

OpOperand *tbe::nextValueOf(Value argument) {
  if (StringAttr name = stateOf(argument))
    for (OpOperand &returned :
         argument.getParentBlock()->back().getOpOperands())
      if (stateOf(returned) == name)
        return &returned;
  return nullptr;
}

OpOperand *tbe::overwrittenFor(Value result) {
  if (auto group = result.getDefiningOp<FusedOp>())
    result = group.getBody()->back().getOperand(
        cast<OpResult>(result).getResultNumber());
  return tiedOperand(result.getDefiningOp());
}

Value tbe::storageOf(Value value) {
  value = viewSource(value);
  while (OpOperand *tied = overwrittenFor(value))
    value = viewSource(tied->get());
  return value;
}

LogicalResult tbe::verifyStates(func::FuncOp function) {
  DenseMap<StringAttr, Type> types;
  for (BlockArgument argument : function.getArguments()) {
    StringAttr name = stateOf(argument);
    if (!name && !types.empty())
      return emitError(argument.getLoc(),
                       "an input cannot come after a tbe.state");
    if (name && (!types.try_emplace(name, argument.getType()).second ||
                 !isStatic(sizesOf(argument)) || layoutOf(argument.getType())))
      return emitError(argument.getLoc())
             << "the state " << name
             << " needs a name of its own, and a static row-major type";
  }
  for (OpOperand &returned : function.front().back().getOpOperands())
    if (StringAttr name = stateOf(returned);
        name && std::exchange(types[name], {}) != returned.get().getType())
      return returned.getOwner()->emitOpError("gives the state ")
             << name << ", but not once, and in the type of an argument";
  return success();
}
