// What `tbe-run --compare` prints.

#ifndef TBE_TOOLS_COMPARISON_H
#define TBE_TOOLS_COMPARISON_H

#include "tbe/Compiler/Compare.h"

namespace tbe {

/// True if there are outputs, and none of them drifts.
bool printComparison(const Comparison &comparison, double tolerance,
                     llvm::raw_ostream &os);

} // namespace tbe

#endif // TBE_TOOLS_COMPARISON_H
