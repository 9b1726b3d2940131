// report.html: one page, with nothing to fetch.

#ifndef TBE_LIB_COMPILER_REPORT_HTMLREPORT_H
#define TBE_LIB_COMPILER_REPORT_HTMLREPORT_H

#include "Diagram.h"
#include "tbe/Compiler/Pipeline.h"
#include "tbe/Compiler/Report.h"

namespace tbe {

/// The files of Page/, which the build embeds.
extern const llvm::StringRef kPageStyle, kPageScript;

/// `diagrams` are by the name of the entry point. One may be missing.
void writeHtmlReport(const Report &report,
                     const llvm::StringMap<Diagram> &diagrams,
                     const PipelineOptions &options, llvm::StringRef model,
                     llvm::raw_ostream &os);

} // namespace tbe

#endif // TBE_LIB_COMPILER_REPORT_HTMLREPORT_H
