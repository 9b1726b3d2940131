// The tbe dialect, with its attributes and types.

#ifndef TBE_DIALECT_IR_TBEATTRIBUTES_H
#define TBE_DIALECT_IR_TBEATTRIBUTES_H

#include "tbe/Dialect/IR/Size.h"
#include "tbe/Layout/Layout.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/TensorEncoding.h"

namespace tbe {

using EmitErrorFn = llvm::function_ref<mlir::InFlightDiagnostic()>;

// NOLINTBEGIN(readability-identifier-naming): LLVM's hashing fixes the name.
llvm::hash_code hash_value(const Interval &interval);
llvm::hash_code hash_value(const Layout &layout);
llvm::hash_code hash_value(const Sizes &sizes);
// NOLINTEND(readability-identifier-naming)

} // namespace tbe

#include "tbe/Dialect/IR/TbeDialect.h.inc"
#include "tbe/Dialect/IR/TbeEnums.h.inc"

#define GET_TYPEDEF_CLASSES
#include "tbe/Dialect/IR/TbeTypes.h.inc"

#define GET_ATTRDEF_CLASSES
#include "tbe/Dialect/IR/TbeAttributes.h.inc"

namespace tbe {

/// The memory space that one of the runtime's RT_MEMORY_* codes stands for. As
/// in CANN, every code that is not on-chip memory means DDR.
MemorySpace memorySpaceFromRuntimeCode(int64_t code);

/// Empty for `Reserved`, which has no code.
std::optional<int64_t> runtimeCodeOf(MemorySpace space);

} // namespace tbe

#endif // TBE_DIALECT_IR_TBEATTRIBUTES_H
