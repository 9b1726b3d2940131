// The version of the dialect in MLIR bytecode. See docs/compatibility.md.

#ifndef TBE_LIB_DIALECT_IR_BYTECODE_H
#define TBE_LIB_DIALECT_IR_BYTECODE_H

#include "mlir/Bytecode/BytecodeImplementation.h"

namespace tbe {

/// Attributes and types are stored as their text, as MLIR would by itself. But
/// MLIR would parse that text before it looks at the version.
struct BytecodeInterface : mlir::BytecodeDialectInterface {
  explicit BytecodeInterface(mlir::Dialect *dialect)
      : BytecodeDialectInterface(dialect) {}

  void writeVersion(mlir::DialectBytecodeWriter &writer) const override;
  std::unique_ptr<mlir::DialectVersion>
  readVersion(mlir::DialectBytecodeReader &reader) const override;

  llvm::LogicalResult
  writeAttribute(mlir::Attribute attribute,
                 mlir::DialectBytecodeWriter &writer) const override;
  mlir::Attribute
  readAttribute(mlir::DialectBytecodeReader &reader) const override;

  llvm::LogicalResult
  writeType(mlir::Type type,
            mlir::DialectBytecodeWriter &writer) const override;
  mlir::Type readType(mlir::DialectBytecodeReader &reader) const override;
};

} // namespace tbe

#endif // TBE_LIB_DIALECT_IR_BYTECODE_H
