// How kernels read, write and index their operands.

#ifndef TBE_LIB_KERNELS_OPERANDS_H
#define TBE_LIB_KERNELS_OPERANDS_H

#include "Registry.h"
#include "tbe/Layout/Cast.h"
#include "tbe/Layout/Pack.h"

namespace tbe::kernels {

/// Kernels compute in one of three types, and round once when they store.
template <typename T>
inline constexpr DataType kComputeType =
    std::is_same_v<T, float>    ? DataType::Float32
    : std::is_same_v<T, double> ? DataType::Float64
                                : DataType::Int64;

/// Calls `body` with a value of the type to compute `dtype` in.
template <typename Body>
auto withComputeType(DataType dtype, Body body) {
  if (dtype == DataType::Float64)
    return body(double{});
  return isFloat(dtype) ? body(float{}) : body(int64_t{});
}

template <typename T>
const std::byte *bytesOf(const std::vector<T> &values) {
  return reinterpret_cast<const std::byte *>(values.data());
}

template <typename T>
std::byte *bytesOf(std::vector<T> &values) {
  return reinterpret_cast<std::byte *>(values.data());
}

/// All elements in storage order, padding included.
template <typename T>
std::vector<T> loadStored(const OperandInfo &info, const std::byte *data) {
  std::vector<T> values(numElements(info.storageShape));
  castElements(info.dtype, data, kComputeType<T>, values.data(),
               std::ssize(values));
  return values;
}

template <typename T>
void storeStored(const OperandInfo &info, const std::vector<T> &values,
                 std::byte *data) {
  castElements(kComputeType<T>, values.data(), info.dtype, data,
               std::ssize(values));
}

template <typename T>
absl::StatusOr<std::vector<T>> toOriginOrder(const OperandInfo &info,
                                             const std::vector<T> &stored) {
  std::vector<T> values(numElements(info.shape));
  TBE_RETURN_IF_ERROR(unpack(info.layout, info.shape, kComputeType<T>,
                             bytesOf(stored), bytesOf(values)));
  return values;
}

/// Stores elements given in origin order, with zeros as padding.
template <typename T>
absl::Status storeOrigin(const OperandInfo &info, const std::vector<T> &values,
                         std::byte *data) {
  std::vector<T> stored(numElements(info.storageShape));
  TBE_RETURN_IF_ERROR(pack(info.layout, info.shape, kComputeType<T>,
                           bytesOf(values), bytesOf(stored)));
  storeStored(info, stored, data);
  return absl::OkStatus();
}

/// `axis`, counted from the front.
absl::StatusOr<size_t> normalizeAxis(int64_t axis, size_t rank);

/// The storage dim that holds origin dim `axis`, or its tiles.
absl::StatusOr<size_t> storageAxis(const OperandInfo &info, size_t axis);

/// The element counts before, on and after one axis.
struct AxisSplit {
  int64_t outer, size, inner;
  AxisSplit(ShapeRef shape, size_t axis);
};

absl::StatusOr<Shape> broadcastShapes(ShapeRef a, ShapeRef b);

/// The strides that read `shape` as if it were broadcast to rank `rank`.
Shape broadcastStrides(ShapeRef shape, size_t rank);

void broadcastBytes(ShapeRef from, ShapeRef to, int64_t width,
                    const std::byte *source, std::byte *target);

template <typename T>
std::vector<T> broadcast(std::vector<T> values, ShapeRef from, ShapeRef to) {
  if (numElements(from) == numElements(to))
    return values;
  std::vector<T> result(numElements(to));
  broadcastBytes(from, to, sizeof(T), bytesOf(values), bytesOf(result));
  return result;
}

/// Steps `index` through `shape` in row-major order; false after the last.
bool nextIndex(Shape &index, ShapeRef shape);

} // namespace tbe::kernels

#endif // TBE_LIB_KERNELS_OPERANDS_H
