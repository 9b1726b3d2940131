// Reads the operator stores that concern one chip.

#ifndef TBE_LIB_TARGET_CHIPSTORE_H
#define TBE_LIB_TARGET_CHIPSTORE_H

#include "tbe/Target/OpStore.h"

namespace tbe {

/// Like `readOpStore`, but skips a folder's files that are named for the store
/// of another chip.
absl::StatusOr<OpStore> readOpStoreFor(const Chip &chip,
                                       const std::string &path);

} // namespace tbe

#endif // TBE_LIB_TARGET_CHIPSTORE_H
