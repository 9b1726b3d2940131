// Writes files beside their folder, and moves them in once all are whole.

#ifndef TBE_LIB_COMPILER_FOLDER_STAGEDFOLDER_H
#define TBE_LIB_COMPILER_FOLDER_STAGEDFOLDER_H

#include "Files/TemporaryFolder.h"

#include "mlir/IR/Location.h"
#include "llvm/Support/raw_ostream.h"

#include <set>

namespace tbe {

class StagedFolder {
public:
  /// Paths within the folder.
  using Names = std::set<std::filesystem::path>;

  /// Errors are reported at `loc`.
  StagedFolder(llvm::StringRef folder, mlir::Location loc)
      : folder(folder.str()), loc(loc) {}
  StagedFolder(const StagedFolder &) = delete;
  ~StagedFolder();

  llvm::LogicalResult open();
  llvm::LogicalResult addFolder(llvm::StringRef name);
  /// A large file is written faster if `bytes` gives its size.
  llvm::LogicalResult addFile(
      const llvm::Twine &name,
      llvm::function_ref<llvm::LogicalResult(llvm::raw_pwrite_stream &)> write,
      int64_t bytes = 0);
  /// Where the caller is to write the file itself.
  std::string addFile(const llvm::Twine &name);

  /// Moves the files in, one commit at a time. `findOld` gives those in a
  /// folder that an earlier command wrote, and that the new ones supersede. If
  /// any other, or one of `inputs`, is in the way, nothing changes.
  ///
  /// `keys` are the files by which `findOld` knows the others. If the folder
  /// has the first, all happens in one step where that can be, so that a kill
  /// leaves the old files or the new. It never leaves some of each.
  llvm::LogicalResult
  commit(llvm::function_ref<Names(const std::filesystem::path &)> findOld,
         llvm::ArrayRef<std::string> inputs,
         llvm::ArrayRef<llvm::StringRef> keys = {});

private:
  llvm::LogicalResult refuse(const std::filesystem::path &name,
                             const llvm::Twine &reason) const;
  llvm::LogicalResult check(std::error_code error,
                            const std::filesystem::path &name = {}) const;
  void lockTarget();
  llvm::LogicalResult checkRoom(llvm::ArrayRef<std::string> inputs);
  llvm::LogicalResult syncFiles() const;
  bool linkOtherFiles(const std::filesystem::path &from,
                      const std::filesystem::path &to) const;
  bool exchange() const;
  llvm::LogicalResult moveEachFile(llvm::ArrayRef<llvm::StringRef> keys) const;

  /// As it was given, and with its links followed.
  std::filesystem::path folder, target;
  TemporaryFolder scratch;
  /// The new files, in `scratch`.
  std::filesystem::path staging;
  /// Held on `scratch`, to tell it from those of commands that were killed, and
  /// on the folders that are or become the target.
  std::vector<int> locks;
  Names folders, files, old;
  mlir::Location loc;
};

} // namespace tbe

#endif // TBE_LIB_COMPILER_FOLDER_STAGEDFOLDER_H
