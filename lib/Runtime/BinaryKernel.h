// The launch route of a fused group that the op compiler has built.

#ifndef TBE_LIB_RUNTIME_BINARYKERNEL_H
#define TBE_LIB_RUNTIME_BINARYKERNEL_H

#include "Context.h"

#include <optional>

namespace tbe::runtime {

class BinaryKernel {
public:
  /// Empty if `folder` has no binary for `entry`, or one that needs more than
  /// its tensors to run.
  static absl::StatusOr<std::optional<BinaryKernel>>
  load(Context &context, const std::string &folder,
       const TbeLaunchEntry &entry);

  absl::Status launch(Context &context, void *const *addresses) const;

private:
  /// An output that the kernel accumulates into.
  struct Preset {
    size_t argument;
    /// Its first contents, on the device. Null if they are zeros.
    void *pattern;
  };

  absl::Status addPreset(Context &context, size_t argument,
                         const std::vector<std::byte> &element);
  absl::Status preset(Context &context, const Preset &output,
                      void *const *addresses) const;

  acl::Function *function = nullptr;
  uint32_t blockDim = 1;
  /// The tensors that take an address: inputs, and then outputs.
  std::vector<const TbeTensorEntry *> arguments;
  size_t numInputs = 0;
  std::vector<Preset> presets;
};

} // namespace tbe::runtime

#endif // TBE_LIB_RUNTIME_BINARYKERNEL_H
