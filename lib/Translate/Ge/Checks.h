// Keeps a plan's checks of float16 in a GE graph, which has none of its own.

#ifndef TBE_LIB_TRANSLATE_GE_CHECKS_H
#define TBE_LIB_TRANSLATE_GE_CHECKS_H

#include "Descriptor.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tbe::ge {

void exportChecks(mlir::func::FuncOp function, GraphDef &graph);
void importChecks(const GraphDef &graph, mlir::func::FuncOp function);

} // namespace tbe::ge

#endif // TBE_LIB_TRANSLATE_GE_CHECKS_H
