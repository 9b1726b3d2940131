// The values of attributes and constants in CANN's JSON files.

#ifndef TBE_LIB_TRANSLATE_JSON_ATTRIBUTES_H
#define TBE_LIB_TRANSLATE_JSON_ATTRIBUTES_H

#include "Fields.h"
#include "tbe/Dialect/IR/TbeOps.h"

namespace tbe::op_json {

/// JSON has no NaN or infinity. CANN writes null for them, and says which it
/// was at the same place in a second value.
struct Encoded {
  json::Value value;
  /// Absent if there is no such number.
  std::optional<json::Value> nulls;
};

/// A data type is its number, and "any value" is null.
Encoded encode(mlir::Attribute value);
Encoded encodeElements(mlir::DenseElementsAttr elements);

/// The op compiler's name for the type of `value`, such as list_int64.
std::string attributeTypeName(mlir::Attribute value);

/// Null unless `value` fits the type that the op compiler calls `typeName`.
mlir::Attribute decode(mlir::MLIRContext *context, llvm::StringRef typeName,
                       const json::Value &value,
                       const json::Value *nulls = nullptr);

/// For a value that comes without a type.
std::string guessTypeName(const json::Value &value);

/// Reads the flat list at `key`. Null after an error.
mlir::DenseElementsAttr decodeElements(Fields &fields, llvm::StringRef key,
                                       DataType dtype);

/// The inputs that the operator's Python function takes.
llvm::SmallVector<LaunchParam> pythonInputs(LaunchOp launch);

/// The attributes that the operator's Python function takes, by position.
mlir::ArrayAttr pythonAttributes(LaunchOp launch);

} // namespace tbe::op_json

#endif // TBE_LIB_TRANSLATE_JSON_ATTRIBUTES_H
