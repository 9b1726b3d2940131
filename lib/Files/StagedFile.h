// Puts a file in place whole, or not at all.

#ifndef TBE_LIB_FILES_STAGEDFILE_H
#define TBE_LIB_FILES_STAGEDFILE_H

#include "TemporaryFolder.h"

#include "absl/status/status.h"
#include "absl/types/span.h"

namespace tbe {

/// Starts the name of a hidden folder in which outputs are written.
inline constexpr char kStagingPrefix[] = ".tbe-staging";

class StagedFile {
public:
  /// Refuses a `target` that is one of `inputs`. A link is followed.
  absl::Status open(const std::string &target,
                    absl::Span<const std::string> inputs = {});

  /// Where to write. For a pipe or a device, that is the target itself.
  const std::string &path() const { return staged; }

  absl::Status commit();

private:
  std::string given, staged;
  std::filesystem::path resolved;
  TemporaryFolder folder;
};

/// Readies `next` to take the place of `old`: it gets the same permissions, and
/// reaches the disk, so that a power cut cannot lose both.
std::error_code prepareToReplace(const std::filesystem::path &old,
                                 const std::filesystem::path &next);

/// Has a file, or the names in a folder, reach the disk.
std::error_code syncToDisk(const std::filesystem::path &path);

bool isOneOf(const std::filesystem::path &file,
             absl::Span<const std::string> paths);

} // namespace tbe

#endif // TBE_LIB_FILES_STAGEDFILE_H
