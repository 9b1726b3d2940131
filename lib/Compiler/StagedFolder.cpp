#include "StagedFolder.h"

#include "Runtime/ModelFolder.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"

#include <csignal>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace mlir;
using namespace tbe;
namespace fs = std::filesystem;

static constexpr char kScratchPrefix[] = ".tbe-staging";

static int openFolder(const fs::path &path) {
  return ::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static std::vector<fs::path> namesIn(const fs::path &folder,
                                     std::error_code &error) {
  std::vector<fs::path> names;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error))
    names.push_back(entry->path().filename());
  return names;
}

/// Removes what killed compiles have left. A live one holds a lock from before
/// it puts anything in its folder.
static void removeStaleScratch(const fs::path &parent) {
  std::error_code ignored;
  for (const fs::path &name : namesIn(parent, ignored)) {
    int stale = name.string().starts_with(kScratchPrefix)
                    ? openFolder(parent / name)
                    : -1;
    if (stale < 0)
      continue;
    if (flock(stale, LOCK_EX | LOCK_NB) == 0 &&
        !fs::is_empty(parent / name, ignored))
      fs::remove_all(parent / name, ignored);
    close(stale);
  }
}

StagedFolder::~StagedFolder() {
  std::error_code ignored;
  if (!scratch.empty())
    fs::remove_all(scratch, ignored);
  if (lock >= 0)
    close(lock);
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
  std::error_code error;
  target = fs::absolute(folder, error);
  if (!error)
    target = fs::weakly_canonical(target, error);
  if (!target.has_filename())
    target = target.parent_path();
  // The nearest folder that exists is on the same file system, so a rename
  // works.
  fs::path home = target;
  while (!error && !fs::exists(home, error))
    home = home.parent_path();
  // LLVM's functions would also fill in any '%' of the user's path.
  std::string created = (home / kScratchPrefix).string() + "-XXXXXX";
  if (!error && !mkdtemp(created.data()))
    error.assign(errno, std::generic_category());
  if (error)
    return check(error);
  scratch = created;
  removeStaleScratch(home);
  // It stays inside only if the folder is a mount point, or its parent is
  // closed to us.
  if (fs::path beside = home.parent_path() / scratch.filename();
      home == target && rename(scratch.c_str(), beside.c_str()) == 0) {
    scratch = beside;
    removeStaleScratch(home.parent_path());
  }
  lock = openFolder(scratch);
  flock(lock, LOCK_EX);
  staging = scratch / "model";
  fs::create_directory(staging, error);
  return check(error);
}

LogicalResult StagedFolder::addFolder(StringRef name) {
  std::error_code error;
  const fs::path &path = *folders.insert(name.str()).first;
  fs::create_directory(staging / path, error);
  return check(error, path);
}

LogicalResult StagedFolder::addFile(
    const Twine &name,
    function_ref<LogicalResult(llvm::raw_pwrite_stream &)> write) {
  std::error_code error;
  const fs::path &path = *files.insert(name.str()).first;
  llvm::raw_fd_ostream stream((staging / path).string(), error);
  if (failed(check(error, path)))
    return failure();
  LogicalResult written = write(stream);
  stream.close();
  error = stream.error();
  stream.clear_error();
  return success(succeeded(written) && succeeded(check(error, path)));
}

/// Whether a file of that name in the folder belongs to an earlier model.
bool StagedFolder::replaces(const fs::path &name) const {
  return files.contains(name) ||
         (folders.contains(name.parent_path()) &&
          name.string().ends_with(folder::kKernelRequestSuffix));
}

/// Gives `to` the files of `from` that stay. False if some cannot be linked.
bool StagedFolder::linkOtherFiles(const fs::path &from,
                                  const fs::path &to) const {
  std::vector<fs::path> parts = {""};
  llvm::append_range(parts, folders);
  for (const fs::path &part : parts) {
    struct stat old;
    if (lstat((from / part).c_str(), &old) != 0)
      continue;
    std::error_code error;
    if (!S_ISDIR(old.st_mode) || old.st_uid != geteuid() ||
        chown((to / part).c_str(), old.st_uid, old.st_gid) != 0 ||
        chmod((to / part).c_str(), old.st_mode) != 0 ||
        access((from / part).c_str(), W_OK) != 0)
      return false;
    for (const fs::path &entry : namesIn(from / part, error))
      if (fs::path name = part / entry;
          !folders.contains(name) && !replaces(name) &&
          link((from / name).c_str(), (to / name).c_str()) != 0 &&
          errno != EEXIST)
        return false;
    if (error)
      return false;
  }
  return true;
}

/// Swaps the whole folder for the new one. That is only for one that holds a
/// model and no other folder, and that is not the working directory.
bool StagedFolder::exchange() const {
  std::error_code error;
  if (scratch.parent_path() == target ||
      !fs::exists(target / folder::kReport, error) ||
      (fs::current_path(error) / "")
          .string()
          .starts_with((target / "").string()) ||
      !linkOtherFiles(target, staging) ||
      renameat2(AT_FDCWD, staging.c_str(), AT_FDCWD, target.c_str(),
                RENAME_EXCHANGE) != 0)
    return false;
  // Those that appeared in the meantime.
  linkOtherFiles(staging, target);
  return true;
}

LogicalResult StagedFolder::moveEachFile() const {
  std::error_code error;
  for (const fs::path &name : folders) {
    fs::create_directory(target / name, error);
    if (failed(check(error, name)))
      return failure();
  }
  // Only SIGKILL can stop this thread halfway.
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  llvm::scope_exit unblock(
      [&] { pthread_sigmask(SIG_SETMASK, &before, nullptr); });
  for (const fs::path &name : files) {
    fs::rename(staging / name, target / name, error);
    if (failed(check(error, name)))
      return failure();
  }
  for (const fs::path &part : folders)
    for (const fs::path &entry : namesIn(target / part, error))
      if (fs::path name = part / entry; replaces(name) && !files.contains(name))
        fs::remove(target / name, error);
  return success();
}

LogicalResult StagedFolder::commit() {
  std::error_code error;
  if (!fs::exists(target, error)) {
    fs::create_directories(target.parent_path(), error);
    if (!error)
      fs::rename(staging, target, error);
    // Another compile may have made it by now.
    if (error != std::errc::directory_not_empty)
      return check(error);
  }
  // These are what could stop the renames halfway.
  for (const fs::path &name : files)
    if (fs::is_directory(target / name, error))
      return check(std::make_error_code(std::errc::is_a_directory), name);
  errno = 0;
  if (exchange())
    return success();
  if (errno == ENOSPC || errno == EDQUOT)
    return check({errno, std::generic_category()});
  return moveEachFile();
}
