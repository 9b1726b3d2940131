// What a launch has to do.

#ifndef TBE_LIB_COMPILER_REPORT_LAUNCHWORK_H
#define TBE_LIB_COMPILER_REPORT_LAUNCHWORK_H

#include "tbe/Dialect/IR/TbeOps.h"
#include "tbe/Target/Work.h"

namespace tbe {

/// At the upper bounds of its range, or a typical size where there is none.
int64_t largestBytes(TensorDescAttr desc);

/// What it reads and writes in DDR, each operand once.
int64_t ddrBytesOf(LaunchOp launch);

/// `launch` is no group.
KernelOutline outlineOf(LaunchOp launch, const Chip &chip);

/// The same with float16 for float32.
KernelOutline narrowed(KernelOutline kernel);

} // namespace tbe

#endif // TBE_LIB_COMPILER_REPORT_LAUNCHWORK_H
