// Tensors as CANN's aclnn operators take them. Link TbeAclnn and -lnnopbase.

#ifndef TBE_RUNTIME_ACLNN_H
#define TBE_RUNTIME_ACLNN_H

#include "tbe/Runtime/Tensor.h"

// NOLINTBEGIN(readability-identifier-naming): these are CANN's types.
struct aclScalar;
struct aclTensor;
// NOLINTEND(readability-identifier-naming)

namespace tbe {

/// Describes a tensor that is on a device, and keeps its memory alive.
absl::StatusOr<std::shared_ptr<aclTensor>> toAclTensor(const Tensor &tensor);

/// Copies the one element of a tensor.
absl::StatusOr<std::shared_ptr<aclScalar>> toAclScalar(const Tensor &tensor);

} // namespace tbe

#endif // TBE_RUNTIME_ACLNN_H
