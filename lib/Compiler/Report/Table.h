// Tables whose rows open without script, and the spelling of what is in them.

#ifndef TBE_LIB_COMPILER_REPORT_TABLE_H
#define TBE_LIB_COMPILER_REPORT_TABLE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/raw_ostream.h"

#include <vector>

namespace tbe {

/// Prints as HTML that reads as `text`, in valid UTF-8 and without control
/// characters.
struct Escaped {
  llvm::StringRef text;
};
llvm::raw_ostream &operator<<(llvm::raw_ostream &os, Escaped escaped);

/// Such as "12%".
std::string spellShare(double share);
/// Such as "1 kernel" and "2 kernels".
std::string spellCount(size_t count, llvm::StringRef noun);

struct TableRow {
  /// All are plain text. The note is a second line, below the label.
  std::string label, note;
  llvm::SmallVector<std::string, 4> figures;
  /// The length of its bar, from 0 to 1.
  double share = 0;
  /// What it points to in the graph.
  std::optional<size_t> step, layer;
  bool isOpen = false;
  std::vector<TableRow> children;
};

/// The first heading is that of the labels. All but the first rows of each
/// level are folded, and those of a huge table are only counted.
void writeTable(llvm::ArrayRef<llvm::StringRef> headings,
                llvm::ArrayRef<TableRow> rows, llvm::raw_ostream &os);

} // namespace tbe

#endif // TBE_LIB_COMPILER_REPORT_TABLE_H
