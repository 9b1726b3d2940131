// The launch route of a fused group that the op compiler has built.

#ifndef TBE_LIB_RUNTIME_BINARYKERNEL_H
#define TBE_LIB_RUNTIME_BINARYKERNEL_H

#include "Context.h"

#include <optional>

namespace tbe::runtime {

class BinaryKernel {
public:
  /// Empty if `folder` has no binary called `name`, or one that needs more than
  /// `numArguments` addresses to run.
  static absl::StatusOr<std::optional<BinaryKernel>>
  load(Context &context, const std::string &folder, const std::string &name,
       int64_t numArguments);

  absl::Status launch(Context &context, void *const *addresses) const;

private:
  acl::Function *function = nullptr;
  uint32_t blockDim = 1;
  int64_t numArguments = 0;
};

} // namespace tbe::runtime

#endif // TBE_LIB_RUNTIME_BINARYKERNEL_H
