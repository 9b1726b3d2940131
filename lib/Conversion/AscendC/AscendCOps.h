// The ascendc dialect.

#ifndef TBE_LIB_CONVERSION_ASCENDC_ASCENDCOPS_H
#define TBE_LIB_CONVERSION_ASCENDC_ASCENDCOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "tbe/Conversion/AscendC/Dialect.h.inc"
#include "tbe/Conversion/AscendC/Enums.h.inc"
#define GET_TYPEDEF_CLASSES
#include "tbe/Conversion/AscendC/Types.h.inc"
#define GET_OP_CLASSES
#include "tbe/Conversion/AscendC/Ops.h.inc"

#endif // TBE_LIB_CONVERSION_ASCENDC_ASCENDCOPS_H
