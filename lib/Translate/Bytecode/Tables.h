// The tables of a bytecode file, which its operations refer to.

#ifndef TBE_LIB_TRANSLATE_BYTECODE_TABLES_H
#define TBE_LIB_TRANSLATE_BYTECODE_TABLES_H

#include "Cursor.h"

#include <vector>

namespace tbe::bytecode {

/// An attribute or a type.
struct Entry {
  enum class Form : uint8_t { Text, Builtin, OtherDialect };

  llvm::StringRef bytes;
  Form form;
};

struct Tables {
  std::vector<llvm::StringRef> strings;
  std::vector<Entry> attributes, types;
};

/// Checks the counts and references in each entry, and that none refers to
/// itself or nests too deeply.
void checkEntries(const Tables &tables);

} // namespace tbe::bytecode

#endif // TBE_LIB_TRANSLATE_BYTECODE_TABLES_H
