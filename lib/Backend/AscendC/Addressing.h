// Where the elements of a tensor lie.

#ifndef TBE_LIB_BACKEND_ASCENDC_ADDRESSING_H
#define TBE_LIB_BACKEND_ASCENDC_ADDRESSING_H

#include "Domain.h"
#include "tbe/Dialect/IR/Tensors.h"

namespace tbe::ascendc {

struct Addressing {
  static constexpr char kOtherLayout[] =
      "a tensor is neither row-major, NC1HWC0 nor FRACTAL_NZ";
  /// Empty for such a tensor.
  static std::optional<Addressing> of(mlir::Value tensor);

  /// In elements.
  Linear addressOf(const Index &index, Domain &domain) const;

  Sizes sizes, strides;
  /// The dim that is cut into runs of `lanes`. Its stride is between those.
  std::optional<size_t> laneAxis;
  int64_t lanes = 1;
  /// The dim that is padded to a multiple of 16.
  std::optional<size_t> rowAxis;
};

/// The place in a tensor of `to` of the element at `index` in one of `from`.
Index reshape(const Index &index, llvm::ArrayRef<Size> from,
              llvm::ArrayRef<Size> to, Domain &domain);

} // namespace tbe::ascendc

#endif // TBE_LIB_BACKEND_ASCENDC_ADDRESSING_H
