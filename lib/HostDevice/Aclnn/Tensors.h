// The objects that aclnn functions take.

#ifndef TBE_LIB_HOSTDEVICE_ACLNN_TENSORS_H
#define TBE_LIB_HOSTDEVICE_ACLNN_TENSORS_H

#include "HostDevice/Device.h"

namespace tbe::acl {

struct View {
  int32_t type;
  int32_t format;
  Shape shape, strides, storage;
  int64_t offset;
  std::byte *base;

  /// These need a view that `check` has passed.
  DataType dtype() const { return static_cast<DataType>(type); }
  bool isTiled() const {
    return format == static_cast<int32_t>(Format::FRACTAL_NZ);
  }
  bool isContiguous() const;
  /// From its first element to its last.
  Extent extent() const;
  View transposed() const;
  /// A contiguous view as another shape of as many elements.
  View reshaped(ShapeRef dims) const;

  absl::Status check() const;
};

struct NnTensor {
  View view;
  Counted counted;
};

struct NnScalar {
  DataType dtype;
  std::vector<std::byte> bytes;
  Counted counted;
};

struct NnInts {
  std::vector<int64_t> values;
  Counted counted;
};

struct NnList {
  std::vector<std::unique_ptr<const NnTensor>> tensors;
  Counted counted;
};

} // namespace tbe::acl

#endif // TBE_LIB_HOSTDEVICE_ACLNN_TENSORS_H
