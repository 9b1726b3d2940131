// How kernels read, write and index their operands.

#ifndef TBE_LIB_KERNELS_OPERANDS_H
#define TBE_LIB_KERNELS_OPERANDS_H

#include "Layout/Parallel.h"
#include "Registry.h"
#include "tbe/Layout/Cast.h"
#include "tbe/Layout/Pack.h"

#include <memory>

namespace tbe::kernels {

/// Kernels compute in one of a few types, and round once when they store.
template <typename T>
inline constexpr DataType kComputeType =
    std::is_same_v<T, float>      ? DataType::Float32
    : std::is_same_v<T, double>   ? DataType::Float64
    : std::is_same_v<T, uint32_t> ? DataType::UInt32
    : std::is_same_v<T, uint64_t> ? DataType::UInt64
                                  : DataType::Int64;

/// Calls `body` with a value of the widest type of `dtype`'s kind.
template <typename Body>
auto withWideType(DataType dtype, Body body) {
  if (dtype == DataType::UInt64)
    return body(uint64_t{});
  return isFloat(dtype) ? body(double{}) : body(int64_t{});
}

/// Calls `body` with a value of the type to compute `dtype` in.
template <typename Body>
auto withComputeType(DataType dtype, Body body) {
  return isFloat(dtype) && dtype != DataType::Float64
             ? body(float{})
             : withWideType(dtype, body);
}

template <typename T>
const std::byte *bytesOf(const std::vector<T> &values) {
  return reinterpret_cast<const std::byte *>(values.data());
}

template <typename T>
std::byte *bytesOf(std::vector<T> &values) {
  return reinterpret_cast<std::byte *>(values.data());
}

/// Memory that is written before it is read. Clearing it, as a vector would,
/// takes as long as many a kernel.
template <typename T = std::byte>
class Scratch {
public:
  explicit Scratch(int64_t count)
      : values(std::make_unique_for_overwrite<T[]>(count)) {}
  T *data() const { return values.get(); }
  std::byte *bytes() const { return reinterpret_cast<std::byte *>(data()); }

private:
  std::unique_ptr<T[]> values;
};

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

/// Reads the elements in origin order.
template <typename T>
absl::Status loadOrigin(const OperandInfo &info, const std::byte *data,
                        T *values) {
  int64_t count = numElements(info.shape);
  if (info.dtype == kComputeType<T>)
    return unpack(info.layout, info.shape, info.dtype, data,
                  reinterpret_cast<std::byte *>(values));
  Scratch narrow(count * byteWidth(info.dtype));
  TBE_RETURN_IF_ERROR(
      unpack(info.layout, info.shape, info.dtype, data, narrow.data()));
  castElements(info.dtype, narrow.data(), kComputeType<T>, values, count);
  return absl::OkStatus();
}

template <typename T>
absl::StatusOr<std::vector<T>> loadOrigin(const OperandInfo &info,
                                          const std::byte *data) {
  std::vector<T> values(numElements(info.shape));
  TBE_RETURN_IF_ERROR(loadOrigin(info, data, values.data()));
  return values;
}

/// Stores elements given in origin order, with zeros as padding.
template <typename T>
absl::Status storeOrigin(const OperandInfo &info, const T *values,
                         std::byte *data) {
  int64_t count = numElements(info.shape);
  Scratch narrow(count * byteWidth(info.dtype));
  castElements(kComputeType<T>, values, info.dtype, narrow.data(), count);
  return pack(info.layout, info.shape, info.dtype, narrow.data(), data);
}

/// `axis`, counted from the front.
absl::StatusOr<size_t> normalizeAxis(int64_t axis, size_t rank);

/// The storage dim that holds origin dim `axis`, or its tiles.
absl::StatusOr<size_t> storageAxis(const OperandInfo &info, size_t axis);

/// The element counts before, on and after one axis.
struct AxisSplit {
  int64_t outer, size, inner;
  AxisSplit(ShapeRef shape, size_t axis);

  /// How many lines run along the axis.
  int64_t lines() const { return outer * inner; }
  /// The offset of element `i` of a line.
  int64_t at(int64_t line, int64_t i) const {
    return (line / inner * size + i) * inner + line % inner;
  }
};

absl::StatusOr<Shape> broadcastShapes(ShapeRef a, ShapeRef b);

/// The strides that read `shape` as if it were broadcast to rank `rank`.
Shape broadcastStrides(ShapeRef shape, size_t rank);

void broadcastBytes(ShapeRef from, ShapeRef to, int64_t width,
                    const std::byte *source, std::byte *target);

/// Steps `index` through `shape` in row-major order; false after the last.
bool nextIndex(Shape &index, ShapeRef shape);

} // namespace tbe::kernels

#endif // TBE_LIB_KERNELS_OPERANDS_H
