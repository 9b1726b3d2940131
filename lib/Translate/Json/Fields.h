// JSON text in and out, with errors that name the place and the key.

#ifndef TBE_LIB_TRANSLATE_JSON_FIELDS_H
#define TBE_LIB_TRANSLATE_JSON_FIELDS_H

#include "tbe/Dialect/IR/Tensors.h"

#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace tbe::op_json {

namespace json = llvm::json;

/// llvm::json cannot tell 2.0 from 2, but Python can. So between `parseEntries`
/// and `toText`, a float is held as the object {"float": 2.0}.
json::Value fromFloat(double number);
std::optional<double> asFloat(const json::Value &value);

/// With sorted keys, and on one line if `indent` is 0.
std::string toText(const json::Value &value, unsigned indent = 0);

/// The entries of a file that holds one object, or an array of them.
mlir::FailureOr<json::Array> parseEntries(llvm::MemoryBufferRef file,
                                          mlir::Location loc);

/// JSON strings must be UTF-8, which node names need not be.
inline json::Value text(llvm::StringRef value) {
  return json::isUTF8(value) ? value.str() : json::fixUTF8(value);
}

/// The keys of one object. Only its first error is reported; after one, getters
/// give defaults. A key that is null counts as absent. Neither its letter case
/// nor blanks around it matter.
class Fields {
public:
  /// `place` starts each message, as in "op 'relu', input 0".
  Fields(const json::Value &value, mlir::Location loc, std::string place);

  /// The same for an object inside this one.
  Fields nested(const json::Value &value, const llvm::Twine &name) const {
    return {value, loc, (place.empty() ? name : place + ", " + name).str()};
  }

  const json::Value *find(llvm::StringRef key) const;
  bool hasKey(llvm::StringRef key) const { return get(key) != nullptr; }

  /// Fails unless all these keys are there.
  void require(llvm::ArrayRef<llvm::StringRef> keys);

  std::optional<int64_t> integer(llvm::StringRef key, int64_t least = INT64_MIN,
                                 int64_t most = INT64_MAX);
  /// Older files spell a flag as "true" or "false".
  std::optional<bool> flag(llvm::StringRef key);
  std::optional<llvm::StringRef> string(llvm::StringRef key);
  llvm::ArrayRef<json::Value> list(llvm::StringRef key);
  std::optional<Shape> shape(llvm::StringRef key);
  /// An upper bound of -1 below the lower one, or of null, is unbounded.
  std::optional<ShapeRange> range(llvm::StringRef key);
  std::optional<Format> format(llvm::StringRef key);
  std::optional<DataType> dataType(llvm::StringRef key);

  /// Reports that `key` is not `expected`.
  void expect(llvm::StringRef key, const llvm::Twine &expected);
  mlir::InFlightDiagnostic emitError();

  bool failed = false;
  const mlir::Location loc;

private:
  const json::Value *get(llvm::StringRef key) const;

  const json::Object *object;
  std::string place;
};

} // namespace tbe::op_json

#endif // TBE_LIB_TRANSLATE_JSON_FIELDS_H
