// Tells the files that an earlier compile wrote from the user's own.

#ifndef TBE_LIB_COMPILER_FOLDER_OWNFILES_H
#define TBE_LIB_COMPILER_FOLDER_OWNFILES_H

#include "StagedFolder.h"

namespace tbe {

/// By how each starts.
StagedFolder::Names findOwnReports(const std::filesystem::path &folder);

/// Those, and the files of the program, by the digests in the manifest.
StagedFolder::Names findOwnFiles(const std::filesystem::path &folder);

} // namespace tbe

#endif // TBE_LIB_COMPILER_FOLDER_OWNFILES_H
