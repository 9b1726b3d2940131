#include "Runnable.h"

#include "Analysis/States.h"

#include "mlir/IR/Remarks.h"

using namespace mlir;
using namespace tbe;

bool tbe::prefersCapture(func::FuncOp function, const Target &target) {
  return target.backend().empty() && target.chip().cubeReadsRowMajor() &&
         hasState(function);
}

bool Runnable::operator()(KernelOpInterface op) const {
  using enum DataType;
  auto has = [&](DataType dtype) { return !rowsOf(op, target, dtype).empty(); };
  DataType own = dataTypeOf(op->getResult(0));
  return lastResortOf(op, target) || has(own) ||
         (own == Float32 && (narrows || op.isProduct()) && has(Float16)) ||
         ((own == Float16 || own == BFloat16) && has(Float32));
}

void Runnable::explain(KernelOpInterface op) {
  std::string why = whyNoKernel(op, target);
  remark::missed(op.getLoc(),
                 remark::RemarkOpts::name("Spelled").category("tbe-decompose"))
      << remark::reason("{0}", why);
  if (op.isComposite() && said.insert(why).second)
    emitRemark(op.getLoc()) << op->getName().stripDialect()
                            << " is spelled out in several launches: " << why;
}
