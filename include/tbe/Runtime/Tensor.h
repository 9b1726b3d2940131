// The one tensor type of the runtime. See docs/tensors.md.

#ifndef TBE_RUNTIME_TENSOR_H
#define TBE_RUNTIME_TENSOR_H

#include "tbe/Layout/Array.h"
#include "tbe/Layout/Layout.h"
#include "tbe/Runtime/Device.h"

#include <map>

namespace tbe {

enum class TensorPlacement : uint8_t {
  Host,
  Device,
  /// In host memory, in one block with the tensor's own description.
  Inline,
};

/// A fixed description, and memory that fits it. Copies share both, and keep
/// them alive. Make one with TensorBuilder.
class Tensor {
public:
  /// An ND tensor that takes over the array's memory.
  static absl::StatusOr<Tensor> fromArray(Array array, std::string name = {});

  /// Does what the destructor does, but reports a failure to free.
  absl::Status close() &&;

  const std::string &name() const { return header->name; }
  DataType dtype() const { return header->dtype; }
  /// Has the origin and the storage format.
  const Layout &layout() const { return header->layout; }
  ShapeRef shape() const { return header->shape; }
  ShapeRef storageShape() const { return header->storageShape; }
  TensorPlacement placement() const { return header->placement; }
  /// Null unless the tensor is on one.
  const Device *device() const {
    return header->device ? &*header->device : nullptr;
  }

  int64_t byteSize() const { return header->bytes; }
  /// Of the storage shape. Fails for strings, and types narrower than a byte.
  absl::StatusOr<Shape> byteStrides() const;

  /// A device address if the tensor is on a device.
  void *data() const { return header->data; }
  /// Fails if the tensor is on a device.
  absl::StatusOr<absl::Span<std::byte>> hostBytes() const;
  /// The elements of a string tensor on the host, valid as long as it is.
  absl::StatusOr<std::vector<std::string_view>> strings() const;

  /// These three copy into new memory. They do not wait for any stream.
  absl::StatusOr<Tensor> clone() const;
  absl::StatusOr<Tensor> upload(const Device &device) const;
  absl::StatusOr<Tensor> download() const;
  /// Copies the stored bytes to host memory of exactly their size.
  absl::Status copyTo(absl::Span<std::byte> target) const;
  /// A copy that has the storage shape.
  absl::StatusOr<Array> toArray() const;

  /// A copy, in the same place and formats, of the first `count` entries along
  /// an axis of the origin shape. A negative axis counts from the end.
  absl::StatusOr<Tensor> truncate(int64_t axis, int64_t count) const;

private:
  friend class TensorBuilder;

  struct Header {
    std::string name;
    DataType dtype = DataType::Float32;
    Layout layout;
    Shape shape, storageShape;
    TensorPlacement placement = TensorPlacement::Host;
    std::optional<Device> device;
    void *data = nullptr;
    int64_t bytes = 0;
    /// Whether `owner` is a DeviceMemory.
    bool allocatedOnDevice = false;
    /// After `device`, so that it is released first.
    std::shared_ptr<void> owner;
  };

  explicit Tensor(std::shared_ptr<const Header> header)
      : header(std::move(header)) {}

  std::shared_ptr<const Header> header;
};

using TensorMap = std::map<std::string, Tensor, std::less<>>;

/// Fails unless each tensor has a name of its own.
absl::StatusOr<TensorMap> mapByName(absl::Span<const Tensor> tensors);

/// Describes a tensor, by default a float32 ND scalar on the host, and then
/// gives it memory.
class TensorBuilder {
public:
  TensorBuilder() = default;
  /// Starts from the description and the placement of `like`.
  explicit TensorBuilder(const Tensor &like);

  TensorBuilder &name(std::string value);
  TensorBuilder &dtype(DataType value);
  /// The storage shape then follows from the layout, until it is given too.
  TensorBuilder &shape(ShapeRef value);
  TensorBuilder &storageShape(ShapeRef value);
  /// Sets both the origin and the storage format.
  TensorBuilder &format(Format value);
  TensorBuilder &storageFormat(Format value);
  /// A C0 that is left out is the storage shape's, or the dtype's usual one.
  TensorBuilder &layout(Layout value);
  TensorBuilder &onHost();
  TensorBuilder &inlined();
  TensorBuilder &onDevice(Device device);

  /// These own their memory. What they copy is on the host, in storage order,
  /// and of exactly the tensor's size.
  absl::StatusOr<Tensor> zeros() const;
  absl::StatusOr<Tensor> uninitialized() const;
  absl::StatusOr<Tensor> copyBytes(const void *data, int64_t bytes) const;
  /// `T` must be the dtype's own. The 16-bit floats are given as uint16_t.
  template <typename T>
    requires std::is_arithmetic_v<T>
  absl::StatusOr<Tensor> copy(absl::Span<const T> values) const {
    TBE_RETURN_IF_ERROR(
        checkElement(std::is_same_v<T, bool>       ? DataTypeKind::Other
                     : std::is_floating_point_v<T> ? DataTypeKind::Float
                     : std::is_signed_v<T>         ? DataTypeKind::Signed
                                                   : DataTypeKind::Unsigned,
                     sizeof(T)));
    return copyBytes(values.data(), values.size() * sizeof(T));
  }

  /// A string tensor, whatever the dtype was set to.
  absl::StatusOr<Tensor>
  strings(absl::Span<const std::string_view> values) const;
  /// The same from cells of one width that NULs pad, as NumPy has them.
  absl::StatusOr<Tensor> stringCells(std::string_view cells) const;

  /// These use memory where it lies, of which there must be enough. Borrowed
  /// memory must outlive the tensor. `owner` is dropped with the tensor's last
  /// copy, or at once on failure.
  absl::StatusOr<Tensor> borrow(void *data, int64_t bytes) const;
  absl::StatusOr<Tensor> adopt(void *data, int64_t bytes,
                               std::shared_ptr<void> owner) const;

  /// A tensor that borrows each address, such as a cache's one for each layer.
  absl::StatusOr<std::vector<Tensor>>
  borrowEach(absl::Span<void *const> addresses) const;

private:
  /// The header with its storage shape and, but for strings, its size.
  absl::StatusOr<Tensor::Header> describe() const;
  static absl::StatusOr<Tensor> allocate(Tensor::Header header);
  absl::Status checkElement(DataTypeKind kind, int64_t bytes) const;

  Tensor::Header draft;
  bool hasStorageShape = false;
};

/// MindIE's InferDataType has numbers of its own, and fewer types.
std::optional<DataType> dataTypeFromMindIe(int64_t number);
std::optional<int32_t> dataTypeToMindIe(DataType dtype);

} // namespace tbe

#endif // TBE_RUNTIME_TENSOR_H
