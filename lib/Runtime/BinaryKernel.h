// The launch route of a fused group that the op compiler has built.

#ifndef TBE_LIB_RUNTIME_BINARYKERNEL_H
#define TBE_LIB_RUNTIME_BINARYKERNEL_H

#include "Context.h"
#include "KernelFacts.h"

namespace tbe::runtime {

class BinaryKernel {
public:
  /// Loads `stem` with `.o` and `.json`. The status is Unimplemented if they
  /// cannot serve for `entry`, which can then still run member by member.
  static absl::StatusOr<BinaryKernel>
  load(Context &context, const std::string &stem, const TbeLaunchEntry &entry);

  int64_t workspaceBytes() const { return workspaceEnd; }

  absl::Status launch(Context &context, void *const *addresses,
                      void *workspace);

private:
  struct Argument {
    int64_t bytes;
    /// Where it lies in the workspace, unless it is a tensor.
    std::optional<int64_t> offset;
    void *address = nullptr;
    bool isConstant = false;
  };

  /// An argument that the kernel accumulates into.
  struct Preset {
    size_t argument;
    /// Its first contents, on the device. Null if they are zeros.
    void *pattern;
  };

  absl::Status addPreset(Context &context, size_t argument,
                         const Element &element);
  absl::Status preset(Context &context, const Preset &output) const;

  acl::Function *function = nullptr;
  uint32_t blockDim = 1;
  uint8_t scheduleMode = 0;
  /// Inputs, outputs, and then workspaces.
  std::vector<Argument> arguments;
  size_t numInputs = 0;
  int64_t workspaceEnd = 0;
  std::vector<Preset> presets;
};

} // namespace tbe::runtime

#endif // TBE_LIB_RUNTIME_BINARYKERNEL_H
