// The conversions and the refused fusions, folded by their cause.

#ifndef TBE_LIB_COMPILER_REPORT_CAUSES_H
#define TBE_LIB_COMPILER_REPORT_CAUSES_H

#include "Outline.h"
#include "Table.h"

namespace tbe {

struct Causes {
  explicit Causes(const Outline &outline);

  void writeConversions(llvm::raw_ostream &os) const;
  void writeRefusals(llvm::raw_ostream &os) const;

  std::vector<TableRow> conversions, refusals;
  /// By the name of a node, the first few causes of the conversions of its
  /// result, and of the refusals to fuse it with what it reads.
  llvm::StringMap<llvm::SmallVector<std::string, 1>> ofConversions, ofRefusals;
};

} // namespace tbe

#endif // TBE_LIB_COMPILER_REPORT_CAUSES_H
