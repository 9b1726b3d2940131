// Writes the files of the tools.

#ifndef TBE_TOOLS_OUTPUTS_H
#define TBE_TOOLS_OUTPUTS_H

#include "Compiler/Folder/StagedFolder.h"
#include "tbe/Layout/Array.h"

#include "mlir/IR/Location.h"
#include "llvm/Support/raw_ostream.h"

namespace tbe {

/// Replaces `path`, which is "-" for standard output, only if all went well. It
/// must be none of `inputs`. Errors are printed.
llvm::LogicalResult
writeOutput(const std::string &path, llvm::ArrayRef<std::string> inputs,
            llvm::function_ref<llvm::LogicalResult(llvm::raw_ostream &)> write);

/// A folder of `.npy` files, which are put in place together.
class ArrayFolder {
public:
  ArrayFolder(llvm::StringRef folder, mlir::Location loc)
      : staged(folder, loc), loc(loc) {}

  llvm::LogicalResult open() { return staged.open(); }
  llvm::LogicalResult add(const llvm::Twine &name, const Array &array);
  /// They supersede all that an earlier run wrote under names like `pattern`.
  llvm::LogicalResult commit(llvm::StringRef pattern,
                             llvm::ArrayRef<std::string> inputs);

private:
  StagedFolder staged;
  mlir::Location loc;
};

} // namespace tbe

#endif // TBE_TOOLS_OUTPUTS_H
