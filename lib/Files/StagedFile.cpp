#include "StagedFile.h"

#include <algorithm>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace tbe;
namespace fs = std::filesystem;

static std::error_code lastError() { return {errno, std::generic_category()}; }

static absl::Status cannotWrite(const std::string &path,
                                const std::string &reason) {
  return absl::InvalidArgumentError("cannot write '" + path + "': " + reason);
}

std::error_code tbe::syncToDisk(const fs::path &path) {
  int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  // Some file systems cannot sync a folder.
  std::error_code error =
      descriptor < 0 || (fsync(descriptor) != 0 && errno != EINVAL)
          ? lastError()
          : std::error_code();
  close(descriptor);
  return error;
}

std::error_code tbe::prepareToReplace(const fs::path &old,
                                      const fs::path &next) {
  struct stat status;
  if (stat(old.c_str(), &status) == 0) {
    // What the old group could do must not pass to another.
    if (chown(next.c_str(), status.st_uid, status.st_gid) != 0 &&
        chown(next.c_str(), -1, status.st_gid) != 0)
      status.st_mode &= ~S_IRWXG;
    if (chmod(next.c_str(), status.st_mode & ACCESSPERMS) != 0)
      return lastError();
  }
  return syncToDisk(next);
}

bool tbe::isOneOf(const fs::path &file, absl::Span<const std::string> paths) {
  return std::ranges::any_of(paths, [&](const std::string &path) {
    std::error_code ignored;
    return fs::equivalent(file, path, ignored);
  });
}

absl::Status StagedFile::open(const std::string &target,
                              absl::Span<const std::string> inputs) {
  given = target;
  std::error_code error;
  fs::file_status status = fs::status(target, error);
  if (fs::is_other(status)) {
    staged = target;
    return absl::OkStatus();
  }
  if (isOneOf(target, inputs))
    return cannotWrite(given, "it is one of the inputs");
  if (fs::is_directory(status))
    return cannotWrite(given, "it is a folder");
  if (fs::exists(status) && access(target.c_str(), W_OK) != 0)
    return cannotWrite(given, lastError().message());
  resolved = fs::weakly_canonical(fs::absolute(target, error), error);
  if (!error)
    error = folder.create(resolved.parent_path(), kStagingPrefix);
  staged = folder.path() / "file";
  return error ? cannotWrite(given, error.message()) : absl::OkStatus();
}

absl::Status StagedFile::commit() {
  if (resolved.empty())
    return absl::OkStatus();
  std::error_code error;
  if (fs::exists(resolved, error))
    error = prepareToReplace(resolved, staged);
  if (!error)
    fs::rename(staged, resolved, error);
  return error ? cannotWrite(given, error.message()) : absl::OkStatus();
}
