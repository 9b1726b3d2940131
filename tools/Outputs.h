// Writes the files of the tools.

#ifndef TBE_TOOLS_OUTPUTS_H
#define TBE_TOOLS_OUTPUTS_H

#include "tbe/Layout/Array.h"

#include "mlir/IR/Location.h"
#include "llvm/Support/raw_ostream.h"

namespace tbe {

/// Replaces `path`, which is "-" for standard output, only if all went well. It
/// must be none of `inputs`. Errors are printed.
llvm::LogicalResult
writeOutput(const std::string &path, llvm::ArrayRef<std::string> inputs,
            llvm::function_ref<llvm::LogicalResult(llvm::raw_ostream &)> write);

/// Puts `output_0.npy` and so on in the place of all that an earlier run wrote.
llvm::LogicalResult writeArrays(const std::string &folder,
                                llvm::ArrayRef<Array> arrays,
                                llvm::ArrayRef<std::string> inputs,
                                mlir::Location loc);

} // namespace tbe

#endif // TBE_TOOLS_OUTPUTS_H
