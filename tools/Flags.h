// Refuses the flags that LLVM's parser would misread or ignore.

#ifndef TBE_TOOLS_FLAGS_H
#define TBE_TOOLS_FLAGS_H

#include "llvm/Support/CommandLine.h"

namespace tbe {

/// Prints an error and exits with 1 at the first flag that is not registered,
/// or that `takes` refuses. LLVM would read `--host=x` as `-h -o st=x`, and has
/// hundreds of flags of its own.
void refuseUnknownFlags(
    int argc, char **argv,
    llvm::function_ref<bool(const llvm::cl::Option &)> takes);

} // namespace tbe

#endif // TBE_TOOLS_FLAGS_H
