// GE operators on the CPU, for the host device and for constant folding.

#ifndef TBE_KERNELS_KERNEL_H
#define TBE_KERNELS_KERNEL_H

#include "tbe/Layout/Layout.h"

#include <functional>
#include <map>
#include <variant>

namespace tbe {

/// What a kernel is told about one operand.
struct OperandInfo {
  DataType dtype = DataType::Float32;
  Layout layout;
  Shape shape;
  Shape storageShape;
  /// The bytes of an operand whose value is given with the call.
  std::optional<std::vector<std::byte>> constant;

  int64_t bytes() const { return numElements(storageShape) * byteWidth(dtype); }
};

using KernelAttribute =
    std::variant<bool, int64_t, float, std::string, std::vector<int64_t>>;

/// One call of a GE operator, with operands in the order of its prototype.
struct KernelCall {
  std::string type;
  /// An optional input that is absent is empty or left off the end.
  std::vector<std::optional<OperandInfo>> inputs;
  std::vector<OperandInfo> outputs;
  std::map<std::string, KernelAttribute, std::less<>> attributes;
};

/// The data of each input and output. An absent input's is null.
struct KernelBuffers {
  std::vector<const std::byte *> inputs;
  std::vector<std::byte *> outputs;
};

using Kernel = std::function<absl::Status(const KernelBuffers &)>;

/// Whether the output of `type` may have the very address of an input of its
/// size.
bool worksInPlace(std::string_view type);

/// Checks the whole call, so that the kernel can fail only on its data. The
/// status is NotFound for an unknown operator.
absl::StatusOr<Kernel> buildKernel(KernelCall call);

} // namespace tbe

#endif // TBE_KERNELS_KERNEL_H
