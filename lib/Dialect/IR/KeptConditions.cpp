#include "KeptConditions.h"

using namespace mlir;
using namespace tbe;

void tbe::eraseKeepingConditions(func::FuncOp function) {
  Builder builder(function);
  SmallVector<Attribute> kept;
  for (Operation &op :
       llvm::make_early_inc_range(llvm::reverse(function.front()))) {
    if (!isOpTriviallyDead(&op))
      continue;
    if (auto rule = dyn_cast<ShapeRuleOpInterface>(op))
      for (const auto &[left, right, isEquality] : conditionsOf(rule).open)
        kept.push_back(builder.getDictionaryAttr(
            {NamedAttribute("node",
                            builder.getStringAttr(sourceName(op.getLoc()))),
             NamedAttribute(isEquality ? "equal" : "at_most",
                            SizesAttr::get(op.getContext(), {left, right}))}));
    op.erase();
  }
  std::ranges::reverse(kept);
  if (!kept.empty())
    function->setAttr(kConditionsAttr, builder.getArrayAttr(kept));
}

std::optional<SmallVector<KeptCondition, 0>>
tbe::readConditions(Attribute list) {
  auto entries = dyn_cast_or_null<ArrayAttr>(list);
  if (!entries)
    return std::nullopt;
  SmallVector<KeptCondition, 0> conditions;
  for (Attribute entry : entries) {
    auto fields = dyn_cast<DictionaryAttr>(entry);
    if (!fields || fields.size() != 2)
      return std::nullopt;
    bool isEquality = fields.contains("equal");
    auto node = fields.getAs<StringAttr>("node");
    auto pair = fields.getAs<SizesAttr>(isEquality ? "equal" : "at_most");
    if (!node || !pair || pair.getValues().size() != 2 ||
        llvm::is_contained(pair.getValues(), Size::unknown()))
      return std::nullopt;
    conditions.push_back(
        {node, {pair.getValues()[0], pair.getValues()[1], isEquality}});
  }
  return conditions;
}
