// What the page's script draws from. Page/model.js reads it.

#ifndef TBE_LIB_COMPILER_REPORT_PAGEDATA_H
#define TBE_LIB_COMPILER_REPORT_PAGEDATA_H

#include "Causes.h"
#include "Layers.h"

namespace tbe {

/// Writes JSON that is safe inside a <script>. Equal kernels and the shared
/// starts of names are written once, which keeps a large model small.
void writePageData(const Outline &outline, const Layers &layers,
                   const Causes &causes, llvm::raw_ostream &os);

} // namespace tbe

#endif // TBE_LIB_COMPILER_REPORT_PAGEDATA_H
