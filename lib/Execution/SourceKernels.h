// Builds a folder's generated kernels for the host device.

#ifndef TBE_LIB_EXECUTION_SOURCEKERNELS_H
#define TBE_LIB_EXECUTION_SOURCEKERNELS_H

#include "tbe/Layout/Status.h"

#include <filesystem>
#include <vector>

namespace tbe {

/// The files of our model of the API, which the build embeds.
extern const char kModelInstructions[], kModelApi[];

/// Has `$CXX`, or `c++`, make one library of `sources`, unless the user's cache
/// has it. Gives its path. `scratch` is an empty folder.
absl::StatusOr<std::string>
buildSources(const std::vector<std::filesystem::path> &sources,
             const std::filesystem::path &scratch);

} // namespace tbe

#endif // TBE_LIB_EXECUTION_SOURCEKERNELS_H
