// Writes a compiled model beside its folder, and moves it in once it is whole.

#ifndef TBE_LIB_COMPILER_STAGEDFOLDER_H
#define TBE_LIB_COMPILER_STAGEDFOLDER_H

#include "mlir/IR/Location.h"
#include "llvm/Support/raw_ostream.h"

#include <filesystem>
#include <set>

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
  /// requests of an earlier model. If it can, it does so in one step, so that a
  /// kill leaves the old model or the new one.
  llvm::LogicalResult commit();

private:
  llvm::LogicalResult check(std::error_code error,
                            const std::filesystem::path &name = {}) const;

  bool replaces(const std::filesystem::path &name) const;
  bool linkOtherFiles(const std::filesystem::path &from,
                      const std::filesystem::path &to) const;
  bool exchange() const;
  llvm::LogicalResult moveEachFile() const;

  /// As it was given, and with its links followed.
  std::filesystem::path folder, target;
  /// A hidden folder, and the new model in it.
  std::filesystem::path scratch, staging;
  /// Held on `scratch`, to tell it from those of compiles that were killed.
  int lock = -1;
  std::set<std::filesystem::path> folders, files;
  mlir::Location loc;
};

} // namespace tbe

#endif // TBE_LIB_COMPILER_STAGEDFOLDER_H
