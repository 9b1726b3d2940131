// report.html: one page, with no script and nothing to fetch.

#ifndef TBE_LIB_COMPILER_REPORT_HTMLREPORT_H
#define TBE_LIB_COMPILER_REPORT_HTMLREPORT_H

#include "Graphviz.h"
#include "tbe/Compiler/Report.h"

namespace tbe {

/// Warns at `loc` if the graph cannot be drawn, and writes the rest.
void writeHtmlReport(const Report &report, const Diagram &diagram,
                     Drawing &drawing, llvm::StringRef model,
                     mlir::Location loc, llvm::raw_ostream &os);

} // namespace tbe

#endif // TBE_LIB_COMPILER_REPORT_HTMLREPORT_H
