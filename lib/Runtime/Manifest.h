// What a compiled folder says about itself.

#ifndef TBE_LIB_RUNTIME_MANIFEST_H
#define TBE_LIB_RUNTIME_MANIFEST_H

#include "tbe/Layout/Status.h"

#include <map>

namespace tbe {

/// The digest of each file, by its path within the folder. Fails for a folder
/// of a version that this library does not read.
absl::StatusOr<std::map<std::string, uint64_t>>
readManifest(const std::string &path);

} // namespace tbe

#endif // TBE_LIB_RUNTIME_MANIFEST_H
