// What a kernel has to do, counted from what a device profile also shows of it.
// See docs/time.md.

#ifndef TBE_TARGET_WORK_H
#define TBE_TARGET_WORK_H

#include "tbe/Layout/Format.h"
#include "tbe/Layout/Shape.h"
#include "tbe/Target/Chip.h"

#include <vector>

namespace tbe {

/// Kernels of one class share their figures. A group has the first class that
/// one of its members has.
enum class KernelClass : uint8_t {
  AiCpu,
  Convolution,
  MatMul,
  Gather,
  Reduction,
  Transpose,
  TransData,
  Copy,
  Elementwise,
};
inline constexpr size_t kKernelClasses = 9;

std::string_view stringifyKernelClass(KernelClass kind);

/// Of a GE operator, an aclnn function or a kernel, by the words in its name.
KernelClass classOf(std::string_view type);

struct KernelOutline {
  /// As it is stored.
  struct Tensor {
    Shape shape;
    DataType dtype;
    Format format;

    double elements() const;
    double bytes() const;
    bool operator==(const Tensor &) const = default;
  };

  std::string type;
  absl::InlinedVector<Tensor, 3> inputs;
  absl::InlinedVector<Tensor, 1> outputs;
  bool isOnAiCpu = false;
  /// Those that CANN adds inside it.
  int64_t hiddenKernels = 0;
  /// The operators of a group after `type`, where their own shapes are unknown.
  std::vector<std::string> fused;

  bool operator==(const KernelOutline &) const = default;
};

struct Work {
  KernelClass kind = KernelClass::Elementwise;
  /// Read and written, with padding, and the part of those that is weights.
  double bytes = 0, weightBytes = 0;
  /// The cube's multiplications in whole tiles, counted as of float16, and the
  /// tiles of the result, which the cores share.
  double products = 0, tiles = 0;
  /// What passes through the vector unit, once for each instruction.
  double vectorBytes = 0;
  /// The kernels that CANN adds, and what they move in all.
  int64_t hiddenKernels = 0;
  double hiddenBytes = 0;

  /// Takes in a member of the same group, but for the bytes that it moves.
  void join(const Work &member);
};

Work workOf(const KernelOutline &kernel, const Chip &chip);

} // namespace tbe

#endif // TBE_TARGET_WORK_H
