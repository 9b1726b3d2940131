// The launch route of a fused group whose binary has been built.

#ifndef TBE_LIB_RUNTIME_BINARYKERNEL_H
#define TBE_LIB_RUNTIME_BINARYKERNEL_H

#include "Context.h"
#include "KernelFacts.h"
#include "tbe/Runtime/Route.h"

namespace tbe::runtime {

class BinaryKernel : public Route {
public:
  /// Loads `stem` with `.o` and `.json`. The status is Unimplemented if they
  /// cannot serve for `entry`, which can then still run member by member.
  static absl::StatusOr<std::unique_ptr<Route>>
  load(Context &context, const std::string &stem, const TbeLaunchEntry &entry);

  explicit BinaryKernel(Context &context) : context(context) {}

  absl::Status launch(void *const *addresses, const int64_t *dims) override;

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

  absl::Status addPreset(size_t argument, const Element &element);
  absl::Status preset(const Preset &output) const;

  Context &context;
  acl::Function *function = nullptr;
  uint32_t blockDim = 1;
  uint8_t scheduleMode = 0;
  /// Inputs, outputs, and then workspaces.
  std::vector<Argument> arguments;
  size_t numInputs = 0;
  /// A generated kernel takes these last, as numbers. They are its launch's
  /// last input.
  int64_t numDims = 0;
  int64_t workspaceEnd = 0;
  std::vector<Preset> presets;
};

} // namespace tbe::runtime

#endif // TBE_LIB_RUNTIME_BINARYKERNEL_H
