#include "Specialize.h"

#include "Analysis/Stages.h"
#include "Dialect/IR/KeptConditions.h"

using namespace mlir;
using namespace tbe;

Size tbe::substitute(const Size &size, const SymbolValues &values) {
  return size.substitute([&](const Size::Atom &symbol) {
    auto found = values.find(symbol.spelling);
    return found != values.end() ? found->second
                                 : Size::symbol(symbol.spelling, symbol.range);
  });
}

void tbe::specialize(func::FuncOp function, const SymbolValues &values) {
  auto replace = [&](ArrayRef<Size> sizes) {
    return llvm::map_to_vector<4>(
        sizes, [&](const Size &size) { return substitute(size, values); });
  };
  DenseMap<Type, Type> types;
  auto retype = [&](Value value) {
    Type type = value.getType();
    if (!hasKnownSizes(type))
      return;
    Type &known = types[type];
    if (!known)
      known = getTensorType(replace(sizesOf(type)), getElementTypeOrSelf(type),
                            layoutOf(type));
    value.setType(known);
  };
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](SizesAttr sizes) {
    return SizesAttr::get(sizes.getContext(), replace(sizes.getValues()));
  });
  if (Attribute conditions = function->getAttr(kConditionsAttr))
    function->setAttr(kConditionsAttr, replacer.replace(conditions));
  llvm::for_each(function.getArguments(), retype);
  for (Operation &op : function.getOps()) {
    for (StringAttr name : op.getName().getAttributeNames())
      if (auto sizes = op.getAttrOfType<SizesAttr>(name))
        op.setAttr(name, replacer.replace(sizes));
    llvm::for_each(op.getResults(), retype);
  }
  retypeFunction(function);
}

FailureOr<func::FuncOp> tbe::onlyGraph(ModuleOp module, StringRef flag) {
  auto functions = module.getOps<func::FuncOp>();
  if (!llvm::hasSingleElement(functions) || !isGraph(*functions.begin()))
    return emitError(module.getLoc()) << flag << " needs a model of one graph";
  return *functions.begin();
}
