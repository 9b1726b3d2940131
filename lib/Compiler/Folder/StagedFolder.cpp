#include "StagedFolder.h"

#include "Files/StagedFile.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/FileSystem.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace mlir;
using namespace tbe;
namespace fs = std::filesystem;

/// -1 if it cannot be opened or, with LOCK_NB, is locked already.
static int lockFolder(const fs::path &path, int flags = 0) {
  int folder =
      ::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (folder >= 0 && flock(folder, LOCK_EX | flags) != 0 && flags != 0) {
    close(folder);
    return -1;
  }
  return folder;
}

static std::vector<fs::path> namesIn(const fs::path &folder,
                                     std::error_code &error) {
  std::vector<fs::path> names;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error))
    names.push_back(entry->path().filename());
  return names;
}

/// Removes what killed commands have left. A live one holds a lock from before
/// it makes its folder of files.
static void removeStaleScratch(const fs::path &parent) {
  std::error_code ignored;
  for (const fs::path &name : namesIn(parent, ignored)) {
    int stale = name.string().starts_with(kStagingPrefix)
                    ? lockFolder(parent / name, LOCK_NB)
                    : -1;
    if (stale < 0)
      continue;
    if (fs::is_directory(parent / name / "model", ignored))
      fs::remove_all(parent / name, ignored);
    close(stale);
  }
}

StagedFolder::~StagedFolder() { llvm::for_each(locks, close); }

LogicalResult StagedFolder::refuse(const fs::path &name,
                                   const Twine &reason) const {
  return emitError(loc) << "cannot write '"
                        << (name.empty() ? folder : folder / name).string()
                        << "': " << reason;
}

LogicalResult StagedFolder::check(std::error_code error,
                                  const fs::path &name) const {
  return error ? refuse(name, error.message()) : success();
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
  if (error)
    return check(error);
  // Another command may swap the folder, with all that is in it.
  if (home == target)
    lockTarget();
  error = scratch.create(home, kStagingPrefix);
  // It stays inside only if the folder is a mount point, or its parent is
  // closed to us.
  bool isBeside =
      !error && home == target && scratch.moveInto(home.parent_path());
  llvm::for_each(std::exchange(locks, {}), close);
  if (error)
    return check(error);
  removeStaleScratch(home);
  if (isBeside)
    removeStaleScratch(home.parent_path());
  locks.push_back(lockFolder(scratch.path()));
  staging = scratch.path() / "model";
  fs::create_directory(staging, error);
  return check(error);
}

LogicalResult StagedFolder::addFolder(StringRef name) {
  std::error_code error;
  const fs::path &path = *folders.insert(name.str()).first;
  fs::create_directory(staging / path, error);
  return check(error, path);
}

std::string StagedFolder::addFile(const Twine &name) {
  return staging / *files.insert(name.str()).first;
}

LogicalResult StagedFolder::addFile(
    const Twine &name,
    function_ref<LogicalResult(llvm::raw_pwrite_stream &)> write,
    int64_t bytes) {
  int file = -1;
  std::error_code error = llvm::sys::fs::openFileForWrite(addFile(name), file);
  if (failed(check(error, name.str())))
    return failure();
  // If this fails for lack of room, so will the writing.
  if (bytes > 0)
    (void)fallocate(file, FALLOC_FL_KEEP_SIZE, 0, bytes);
  llvm::raw_fd_ostream stream(file, /*shouldClose=*/true);
  LogicalResult written = write(stream);
  stream.close();
  error = stream.error();
  stream.clear_error();
  return success(succeeded(written) && succeeded(check(error, name.str())));
}

void StagedFolder::lockTarget() {
  // While we wait, the folder that we wait for may be swapped out.
  struct stat held, named;
  do
    locks.push_back(lockFolder(target));
  while (fstat(locks.back(), &held) == 0 && stat(target.c_str(), &named) == 0 &&
         held.st_ino != named.st_ino);
}

LogicalResult StagedFolder::checkRoom(ArrayRef<std::string> inputs) {
  std::error_code ignored;
  for (const fs::path &name : files) {
    fs::file_status status = fs::symlink_status(target / name, ignored);
    if (fs::is_directory(status))
      return check(std::make_error_code(std::errc::is_a_directory), name);
    if (fs::exists(status) && isOneOf(target / name, inputs))
      return refuse(name, "it is one of the inputs; choose another folder");
    if (fs::exists(status) && !old.contains(name))
      return refuse(name, "no earlier run of ours wrote what is there; move it "
                          "away, or choose another folder");
  }
  std::erase_if(old, [&](const fs::path &name) {
    return isOneOf(target / name, inputs);
  });
  return success();
}

LogicalResult StagedFolder::syncFiles() const {
  for (const fs::path &name : files)
    if (failed(check(prepareToReplace(target / name, staging / name), name)))
      return failure();
  for (const fs::path &name : folders)
    if (failed(check(syncToDisk(staging / name), name)))
      return failure();
  return success();
}

/// Gives `to` the files of `from` that stay. False if some cannot be linked.
bool StagedFolder::linkOtherFiles(const fs::path &from,
                                  const fs::path &to) const {
  std::vector<fs::path> parts = {""};
  llvm::append_range(parts, folders);
  for (const fs::path &part : parts) {
    struct stat status;
    if (lstat((from / part).c_str(), &status) != 0)
      continue;
    std::error_code error;
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
        chown((to / part).c_str(), status.st_uid, status.st_gid) != 0 ||
        chmod((to / part).c_str(), status.st_mode) != 0 ||
        access((from / part).c_str(), W_OK) != 0)
      return false;
    for (const fs::path &entry : namesIn(from / part, error))
      if (fs::path name = part / entry;
          !folders.contains(name) && !old.contains(name) &&
          link((from / name).c_str(), (to / name).c_str()) != 0 &&
          errno != EEXIST)
        return false;
    if (error || syncToDisk(to / part))
      return false;
  }
  return true;
}

/// Swaps the whole folder for the new one. That is only for one that holds no
/// other folder, and that is not the working directory.
bool StagedFolder::exchange() const {
  std::error_code error;
  if (scratch.path().parent_path() == target ||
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

/// The old files go out before the new ones come in, and the keys are there for
/// as long as any file that they vouch for.
LogicalResult StagedFolder::moveEachFile(ArrayRef<StringRef> keys) const {
  auto keysFirst = [&](const Names &names) {
    std::vector<fs::path> ordered(names.begin(), names.end());
    std::ranges::sort(ordered, {}, [&](const fs::path &name) {
      return std::pair(llvm::find(keys, name.string()), name);
    });
    return ordered;
  };
  std::vector<std::pair<fs::path, fs::path>> moves;
  for (const fs::path &name : keysFirst(old))
    moves.emplace_back(target / name,
                       scratch.path() / std::to_string(moves.size()));
  std::ranges::reverse(moves);
  for (const fs::path &name : keysFirst(files))
    moves.emplace_back(staging / name, target / name);

  std::error_code error, ignored;
  for (const fs::path &name : folders) {
    fs::create_directory(target / name, error);
    if (failed(check(error, name)))
      return failure();
  }
  for (size_t done = 0; done < moves.size(); ++done) {
    fs::rename(moves[done].first, moves[done].second, error);
    if (!error)
      continue;
    for (const auto &[from, to] :
         llvm::reverse(ArrayRef(moves).take_front(done)))
      fs::rename(to, from, ignored);
    return check(error);
  }
  if (old.empty())
    return success();
  for (const fs::path &name : folders)
    if (failed(check(syncToDisk(target / name))))
      return failure();
  return check(syncToDisk(target));
}

LogicalResult
StagedFolder::commit(function_ref<Names(const fs::path &)> findOld,
                     ArrayRef<std::string> inputs, ArrayRef<StringRef> keys) {
  std::error_code error;
  locks.push_back(lockFolder(staging));
  if (!fs::exists(target, error)) {
    fs::create_directories(target.parent_path(), error);
    if (!error)
      fs::rename(staging, target, error);
    // Another command may have made it by now.
    if (error != std::errc::directory_not_empty)
      return check(error);
  }
  lockTarget();
  old = findOld(target);
  if (failed(checkRoom(inputs)) || (!old.empty() && failed(syncFiles())))
    return failure();
  // Only SIGKILL can stop this halfway.
  TemporaryFolder::Hold hold;
  errno = 0;
  if (!keys.empty() && old.contains(keys.front().str()) && exchange())
    return check(syncToDisk(target.parent_path()));
  if (errno == ENOSPC || errno == EDQUOT)
    return check({errno, std::generic_category()});
  return moveEachFile(keys);
}
