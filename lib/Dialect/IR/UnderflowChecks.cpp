#include "UnderflowChecks.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace tbe;

Attribute UnderflowCheck::toAttribute(MLIRContext *context) const {
  Builder builder(context);
  return builder.getDictionaryAttr({{"input", builder.getI64IntegerAttr(input)},
                                    {"least", builder.getF32FloatAttr(least)},
                                    {"node", builder.getStringAttr(node)}});
}

std::optional<std::vector<UnderflowCheck>>
tbe::readUnderflowChecks(Attribute list) {
  auto entries = dyn_cast_or_null<ArrayAttr>(list);
  if (!entries || !llvm::all_of(entries, llvm::IsaPred<DictionaryAttr>))
    return std::nullopt;
  std::vector<UnderflowCheck> checks;
  for (auto entry : entries.getAsRange<DictionaryAttr>()) {
    auto input = entry.getAs<IntegerAttr>("input");
    auto least = entry.getAs<FloatAttr>("least");
    auto node = entry.getAs<StringAttr>("node");
    if (!input || !least || !node)
      return std::nullopt;
    checks.push_back(
        {static_cast<unsigned>(input.getValue().getLimitedValue(UINT_MAX)),
         static_cast<float>(least.getValueAsDouble()), node.str()});
  }
  return checks;
}
