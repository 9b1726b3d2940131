#include "Bytecode.h"

#include "Limits.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/IR/BuiltinAttributes.h"

using namespace mlir;
using namespace tbe;

static constexpr uint64_t kVersion = 1;

void BytecodeInterface::writeVersion(DialectBytecodeWriter &writer) const {
  writer.writeVarInt(kVersion);
}

std::unique_ptr<DialectVersion>
BytecodeInterface::readVersion(DialectBytecodeReader &reader) const {
  uint64_t version = 0;
  if (failed(reader.readVarInt(version)))
    return nullptr;
  if (version > kVersion) {
    reader.emitError("this bytecode has version ")
        << version
        << " of the tbe dialect, but this release reads up to version "
        << kVersion << "; use a newer tbe-mlir";
    return nullptr;
  }
  return std::make_unique<DialectVersion>();
}

template <typename T>
static LogicalResult writeText(T value, DialectBytecodeWriter &writer) {
  std::string text;
  llvm::raw_string_ostream(text) << value;
  // The writer keeps no copy.
  writer.writeOwnedString(StringAttr::get(value.getContext(), text));
  return success();
}

static FailureOr<StringRef> readText(DialectBytecodeReader &reader) {
  StringRef text;
  if (failed(reader.readString(text)))
    return failure();
  if (findExcessNesting(text))
    return reader.emitError("an attribute nests more than ")
           << kMaxMlirNesting << " levels deep";
  return text;
}

LogicalResult
BytecodeInterface::writeAttribute(Attribute attribute,
                                  DialectBytecodeWriter &writer) const {
  return writeText(attribute, writer);
}

Attribute
BytecodeInterface::readAttribute(DialectBytecodeReader &reader) const {
  FailureOr<StringRef> text = readText(reader);
  return succeeded(text) ? parseAttribute(*text, getContext()) : Attribute();
}

LogicalResult
BytecodeInterface::writeType(Type type, DialectBytecodeWriter &writer) const {
  return writeText(type, writer);
}

Type BytecodeInterface::readType(DialectBytecodeReader &reader) const {
  FailureOr<StringRef> text = readText(reader);
  return succeeded(text) ? parseType(*text, getContext()) : Type();
}
