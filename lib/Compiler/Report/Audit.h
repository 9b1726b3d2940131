// Judges the plan that a GE graph came with.

#ifndef TBE_LIB_COMPILER_REPORT_AUDIT_H
#define TBE_LIB_COMPILER_REPORT_AUDIT_H

#include "tbe/Compiler/Report.h"

namespace tbe {

/// Changes nothing. A broken fusion rule is a finding, not an error. The module
/// needs a `tbe.target`.
mlir::FailureOr<Report::Audit> auditGePlan(mlir::func::FuncOp function,
                                           const GePlan &plan);

} // namespace tbe

#endif // TBE_LIB_COMPILER_REPORT_AUDIT_H
