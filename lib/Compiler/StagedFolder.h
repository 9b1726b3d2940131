// Writes a compiled model beside its folder, and moves it in once it is whole.

#ifndef TBE_LIB_COMPILER_STAGEDFOLDER_H
#define TBE_LIB_COMPILER_STAGEDFOLDER_H

#include "mlir/IR/Location.h"
#include "llvm/Support/raw_ostream.h"

#include <filesystem>

namespace tbe {

class StagedFolder {
public:
  /// Errors are reported at `loc`.
  StagedFolder(llvm::StringRef folder, mlir::Location loc)
      : folder(folder.str()), loc(loc) {}
  StagedFolder(const StagedFolder &) = delete;
  ~StagedFolder();

  llvm::LogicalResult open();
  llvm::LogicalResult addFolder(llvm::StringRef name);
  llvm::LogicalResult addFile(
      const llvm::Twine &name,
      llvm::function_ref<llvm::LogicalResult(llvm::raw_pwrite_stream &)> write);

  /// Moves the files in. Of the others there, it removes only the op-compiler
  /// requests of an earlier model.
  llvm::LogicalResult commit();

private:
  llvm::LogicalResult check(std::error_code error,
                            const std::filesystem::path &name = {}) const;

  std::filesystem::path folder, staging;
  std::vector<std::filesystem::path> folders, files;
  mlir::Location loc;
};

} // namespace tbe

#endif // TBE_LIB_COMPILER_STAGEDFOLDER_H
