#include "RowBuilder.h"

using namespace mlir;
using namespace tbe;

Row tbe::currentRow(Operation *op, Engine engine, StringRef type) {
  Row row{engine, type};
  for (OpOperand *operand : outsideOperands(op))
    row.operands.push_back(
        {dataTypeOf(operand->get()), blockingOf(operand->get())});
  for (Value result : op->getResults())
    row.results.push_back({dataTypeOf(result), blockingOf(result)});
  return row;
}

LayoutAttr RowBuilder::layout(Format origin, Format storage,
                              std::optional<int64_t> c0, int64_t groups) const {
  return LayoutAttr::get(
      op->getContext(),
      Layout{origin, storage, c0.value_or(target.chip().c0(dtype)), groups});
}

Row &RowBuilder::append(Engine engine, StringRef type,
                        ArrayRef<LayoutAttr> operands, LayoutAttr result) {
  Row &row = rows.emplace_back(Row{engine, type, {}, {{dtype, result}}});
  Type computed = getElementTypeOrSelf(op->getResult(0));
  for (auto [i, operand] : llvm::enumerate(op->getOperands()))
    row.operands.push_back({getElementTypeOrSelf(operand) == computed
                                ? dtype
                                : dataTypeOf(operand),
                            i < operands.size() ? operands[i] : LayoutAttr()});
  return row;
}

Row *RowBuilder::add(StringRef type, ArrayRef<LayoutAttr> operands,
                     LayoutAttr result) {
  if (!target.hasKernel(type, dtype,
                        result ? result.getValue().storage : Format::ND))
    return nullptr;
  return &append(Engine::AiCore, type, operands, result);
}

Row &RowBuilder::addView(LayoutAttr operand, LayoutAttr result) {
  return append(Engine::View, "", operand, result);
}

void RowBuilder::addLanewise(StringRef type, LayoutAttr blocking) {
  SmallVector<LayoutAttr> operands(op->getNumOperands(), blocking);
  for (Padding padding : kPaddings) {
    Row *row = add(type, operands, blocking);
    if (!row)
      return;
    for (Form &form : llvm::concat<Form>(row->operands, row->results))
      form.padding = padding;
  }
}
