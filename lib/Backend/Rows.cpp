#include "tbe/Backend/Backend.h"

using namespace mlir;
using namespace tbe;

std::string tbe::describe(const Form &form) {
  std::string text = std::string(stringifyDataType(form.dtype)) + " ";
  if (!form.layout)
    return text + "row-major";
  const Layout &layout = form.layout.getValue();
  text += stringifyFormat(layout.storage);
  if (layout.c0 && layout.c0 != 16)
    text += " (C0 = " + std::to_string(*layout.c0) + ")";
  return text;
}

Row tbe::currentRow(Operation *op, Engine engine, StringRef type) {
  Row row{engine, type};
  for (OpOperand *operand : outsideOperands(op))
    row.operands.push_back(
        {dataTypeOf(operand->get()), blockingOf(operand->get())});
  for (Value result : op->getResults())
    row.results.push_back({dataTypeOf(result), blockingOf(result)});
  return row;
}
