#include "AscendCOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tbe::ascendc;

#include "tbe/Conversion/AscendC/Dialect.cpp.inc"
#include "tbe/Conversion/AscendC/Enums.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "tbe/Conversion/AscendC/Types.cpp.inc"
#define GET_OP_CLASSES
#include "tbe/Conversion/AscendC/Ops.cpp.inc"

void AscendCDialect::initialize() {
  addTypes<QueueType>();
  addOperations<
#define GET_OP_LIST
#include "tbe/Conversion/AscendC/Ops.cpp.inc"
      >();
}

LogicalResult AscendCDialect::verifyOperationAttribute(Operation *op,
                                                       NamedAttribute given) {
  if (given.getName() == kBlockDimAttr
          ? isa<func::FuncOp>(op) && isa<IntegerAttr>(given.getValue())
          : given.getName() == kCommentAttr &&
                isa<StringAttr>(given.getValue()))
    return success();
  return op->emitOpError("cannot have ")
         << given.getName().getValue() << " = " << given.getValue();
}
