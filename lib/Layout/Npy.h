// The header of the `.npy` files that we write.

#ifndef TBE_LIB_LAYOUT_NPY_H
#define TBE_LIB_LAYOUT_NPY_H

#include "tbe/Layout/Array.h"

namespace tbe {

/// All that comes before the elements.
absl::StatusOr<std::string> npyHeader(const Array &array);

/// Whether the file has such a header. NumPy's own has a last comma.
bool isOwnNpy(const std::string &path);

} // namespace tbe

#endif // TBE_LIB_LAYOUT_NPY_H
