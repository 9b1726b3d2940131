// Where the estimated time goes.

#ifndef TBE_LIB_COMPILER_REPORT_TIMETABLES_H
#define TBE_LIB_COMPILER_REPORT_TIMETABLES_H

#include "Layers.h"

namespace tbe {

/// By operator and by layer, the heaviest kernels, and those on the AI CPU.
void writeTimeTables(const Outline &outline, const Layers &layers,
                     llvm::raw_ostream &os);

} // namespace tbe

#endif // TBE_LIB_COMPILER_REPORT_TIMETABLES_H
