// Sets a device profile beside a report's estimates.

#ifndef TBE_LIB_COMPILER_REPORT_MEASURED_H
#define TBE_LIB_COMPILER_REPORT_MEASURED_H

#include "Target/Profile.h"
#include "tbe/Compiler/Report.h"

namespace tbe {

void addProfile(Report &report, llvm::ArrayRef<ProfiledKernel> profile,
                const Target &target);

} // namespace tbe

#endif // TBE_LIB_COMPILER_REPORT_MEASURED_H
