// The Ascend chips and their figures.

#ifndef TBE_TARGET_CHIP_H
#define TBE_TARGET_CHIP_H

#include "tbe/Layout/DataType.h"
#include "tbe/Layout/Status.h"

#include <string>

namespace tbe {

/// Chips of one family have the same operators.
enum class ChipFamily : uint8_t {
  Ascend310,
  Ascend310B,
  Ascend310P,
  Ascend910A,
  Ascend910B,
  Ascend950,
};

/// How a program learns that float16 has overflowed.
enum class OverflowStatus : uint8_t {
  /// From aclrtGetOverflowStatus.
  ByCall,
  /// From the operator NPUGetFloatStatusV2.
  ByOperator,
  /// By the call, on a stream that was made to saturate. Others give
  /// infinities.
  OnRequest,
};

struct Chip {
  /// As CANN spells it.
  std::string name;
  ChipFamily family;
  /// The folder of its operator store in CANN, such as "ascend310p".
  std::string storeName;
  int64_t aiCores;
  /// The on-chip buffers of one core.
  int64_t l1Bytes;
  int64_t unifiedBufferBytes;

  /// Looks up a `--soc-version`, in any letter case.
  static absl::StatusOr<Chip> find(std::string_view socVersion);

  /// The first chip that has this `storeName`.
  static absl::StatusOr<Chip> ofStore(std::string_view storeName);

  /// Reads one of CANN's platform files, such as Ascend310P3.ini.
  static absl::StatusOr<Chip> read(const std::string &path);

  /// The tile width of `dtype` unless a layout states another.
  int64_t c0(DataType dtype) const;
  /// Stands for every chip before the 950, whose tiles are the same.
  static Chip withUsualTiles() { return {.family = ChipFamily::Ascend910B}; }
  static int64_t usualC0(DataType dtype) { return withUsualTiles().c0(dtype); }

  /// Whether a convolution of `dtype` needs another tile width. No launch can
  /// state one, so CANN converts the operands itself.
  bool retilesConvolutions(DataType dtype) const {
    return family == ChipFamily::Ascend910B && dtype == DataType::Float32;
  }

  bool hasFloat32Cube() const { return family >= ChipFamily::Ascend910B; }

  /// Whether the cube tiles a row-major operand as it loads it.
  bool cubeReadsRowMajor() const { return family >= ChipFamily::Ascend910B; }

  /// Whether aclopCompileAndExecute exists.
  bool hasGeOperators() const { return family != ChipFamily::Ascend950; }

  /// Whether the op compiler has kernels for any shape, and prefers them.
  bool hasDynamicKernels() const { return family != ChipFamily::Ascend310; }

  /// Whether a kernel's result can stay in L1 for the next one.
  bool hasL1Fusion() const {
    return family == ChipFamily::Ascend310P || family == ChipFamily::Ascend910A;
  }

  /// Whether launches can be captured, and replayed in one call.
  bool canCapture() const {
    return family == ChipFamily::Ascend310P || family >= ChipFamily::Ascend910B;
  }
  OverflowStatus overflowStatus() const;
  /// Whether float16 arithmetic gives 65504 for an infinity, and 0 for NaN.
  bool saturates() const {
    return overflowStatus() != OverflowStatus::OnRequest;
  }
};

} // namespace tbe

#endif // TBE_TARGET_CHIP_H
