// A row-major array in host memory, and NumPy's file format for it.

#ifndef TBE_LAYOUT_ARRAY_H
#define TBE_LAYOUT_ARRAY_H

#include "tbe/Layout/Shape.h"

#include <cstddef>
#include <vector>

namespace tbe {

struct Array {
  DataType dtype = DataType::Float32;
  Shape shape;
  std::vector<std::byte> bytes;

  static absl::StatusOr<Array> zeros(DataType dtype, ShapeRef shape);
};

/// Reads a `.npy` file of any version, byte order and element order.
absl::StatusOr<Array> readNpy(const std::string &path);

/// Replaces `path` only once the whole file is written. NumPy has no bfloat16,
/// which is therefore stored as two raw bytes, as ml_dtypes does.
absl::Status writeNpy(const std::string &path, const Array &array);

} // namespace tbe

#endif // TBE_LAYOUT_ARRAY_H
