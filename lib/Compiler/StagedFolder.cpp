#include "StagedFolder.h"

#include "tbe/Runtime/ModelFolder.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/FileSystem.h"

using namespace mlir;
using namespace tbe;
namespace fs = std::filesystem;

StagedFolder::~StagedFolder() {
  std::error_code ignored;
  if (!staging.empty())
    fs::remove_all(staging, ignored);
}

LogicalResult StagedFolder::check(std::error_code error,
                                  const fs::path &name) const {
  if (!error)
    return success();
  return emitError(loc) << "cannot write '"
                        << (name.empty() ? folder : folder / name).string()
                        << "': " << error.message();
}

LogicalResult StagedFolder::open() {
  // The nearest folder that exists is on the same file system, so a rename
  // works.
  std::error_code error;
  fs::path parent = fs::absolute(folder, error);
  while (!error && !fs::exists(parent, error))
    parent = parent.parent_path();
  SmallString<128> created;
  if (failed(check(error)) ||
      failed(check(llvm::sys::fs::createUniqueDirectory(
          (parent / ".tbe-staging").string(), created))))
    return failure();
  staging = created.c_str();
  return success();
}

LogicalResult StagedFolder::addFolder(StringRef name) {
  std::error_code error;
  fs::create_directory(staging / folders.emplace_back(name.str()), error);
  return check(error, folders.back());
}

LogicalResult StagedFolder::addFile(
    const Twine &name,
    function_ref<LogicalResult(llvm::raw_pwrite_stream &)> write) {
  std::error_code error;
  llvm::raw_fd_ostream stream(
      (staging / files.emplace_back(name.str())).string(), error);
  if (failed(check(error, files.back())))
    return failure();
  LogicalResult written = write(stream);
  stream.close();
  error = stream.error();
  stream.clear_error();
  return success(succeeded(written) && succeeded(check(error, files.back())));
}

LogicalResult StagedFolder::commit() {
  std::error_code error;
  // These are what could stop the renames halfway.
  for (const fs::path &name : files)
    if (fs::is_directory(folder / name, error))
      return check(std::make_error_code(std::errc::is_a_directory), name);
  fs::create_directories(folder, error);
  if (failed(check(error)))
    return failure();
  for (const fs::path &name : folders) {
    fs::create_directory(folder / name, error);
    if (failed(check(error, name)))
      return failure();
  }

  for (const fs::path &name : folders)
    for (const fs::directory_entry &entry :
         fs::directory_iterator(folder / name, error))
      if (entry.path().string().ends_with(folder::kKernelRequestSuffix))
        fs::remove(entry, error);
  for (const fs::path &name : files) {
    fs::rename(staging / name, folder / name, error);
    if (failed(check(error, name)))
      return failure();
  }
  return success();
}
