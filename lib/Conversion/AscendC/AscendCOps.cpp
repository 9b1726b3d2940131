#include "AscendCOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tbe::ascendc;

#include "tbe/AscendC/Dialect.cpp.inc"
#include "tbe/AscendC/Enums.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "tbe/AscendC/Types.cpp.inc"
#define GET_OP_CLASSES
#include "tbe/AscendC/Ops.cpp.inc"

void AscendCDialect::initialize() {
  addTypes<QueueType>();
  addOperations<
#define GET_OP_LIST
#include "tbe/AscendC/Ops.cpp.inc"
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
