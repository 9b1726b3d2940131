// How large the elements of a tensor are, in one pass over them.

#ifndef TBE_LIB_LAYOUT_SUMMARY_H
#define TBE_LIB_LAYOUT_SUMMARY_H

#include "tbe/Layout/DataType.h"

namespace tbe {

/// Of the elements as float32, without their signs. NaN is the largest.
struct ElementSummary {
  float largest, smallest;
  double sumOfSquares;
};

/// `elements` may have any alignment. Every CPU gives the same result.
ElementSummary summarizeElements(DataType dtype, const void *elements,
                                 int64_t count);

} // namespace tbe

#endif // TBE_LIB_LAYOUT_SUMMARY_H
