// The shape at which bytes and times are counted.

#ifndef TBE_LIB_DIALECT_IR_LARGESTSHAPE_H
#define TBE_LIB_DIALECT_IR_LARGESTSHAPE_H

#include "tbe/Dialect/IR/Size.h"

namespace tbe {

/// At the upper bounds of `sizes`, or a typical size where there is none.
inline Shape largestShape(llvm::ArrayRef<Size> sizes) {
  Shape largest;
  for (const Size &size : sizes) {
    std::optional<int64_t> most = size.bounds().max;
    if (!most && size.isKnown())
      most = std::max<int64_t>(
          size.bounds(Size::Assume::Typical).max.value_or(INT64_MAX), 1);
    largest.push_back(most.value_or(kUnknownDim));
  }
  return largest;
}

} // namespace tbe

#endif // TBE_LIB_DIALECT_IR_LARGESTSHAPE_H
