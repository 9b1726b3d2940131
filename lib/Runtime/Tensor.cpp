#include "tbe/Runtime/Tensor.h"

#include "AclCall.h"
#include "DeviceMemory.h"
#include "tbe/Layout/Pack.h"

#include <algorithm>
#include <cstring>

using namespace tbe;

absl::StatusOr<Tensor> Tensor::fromArray(Array array, std::string name) {
  auto owner = std::make_shared<Array>(std::move(array));
  TBE_ASSIGN_OR_RETURN(
      Tensor tensor,
      TensorBuilder()
          .name(std::move(name))
          .dtype(owner->dtype)
          .shape(owner->shape)
          .adopt(owner->bytes.data(), std::ssize(owner->bytes), owner));
  if (tensor.byteSize() != std::ssize(owner->bytes))
    return invalid("the array has ", owner->bytes.size(),
                   " bytes, which is not its shape's size");
  return tensor;
}

absl::Status Tensor::close() && {
  std::shared_ptr<const Header> last = std::move(header);
  if (last.use_count() != 1 || !last->device)
    return absl::OkStatus();
  absl::Status status;
  if (last->allocatedOnDevice)
    status = static_cast<runtime::DeviceMemory *>(last->owner.get())->free();
  Device home = *last->device;
  last = nullptr;
  status.Update(std::move(home).close());
  return status;
}

absl::StatusOr<Shape> Tensor::byteStrides() const {
  if (byteWidth(dtype()) == 0)
    return invalid(dtype(),
                   " elements do not lie a whole number of bytes apart");
  Shape strides = rowMajorStrides(storageShape());
  for (int64_t &stride : strides)
    stride *= byteWidth(dtype());
  return strides;
}

absl::StatusOr<absl::Span<std::byte>> Tensor::hostBytes() const {
  if (device())
    return invalid("the tensor is on a device; download it first");
  return absl::MakeSpan(static_cast<std::byte *>(data()), byteSize());
}

absl::StatusOr<std::vector<std::string_view>> Tensor::strings() const {
  if (dtype() != DataType::String)
    return invalid("the tensor holds ", dtype(), ", not strings");
  TBE_RETURN_IF_ERROR(hostBytes().status());
  const auto *text = static_cast<const char *>(data());
  std::vector<std::string_view> values(numElements(storageShape()));
  for (size_t i = 0; i < values.size(); ++i) {
    int64_t entry[2];
    std::memcpy(entry, text + i * sizeof entry, sizeof entry);
    auto [offset, length] = entry;
    if (offset < 0 || length < 0 || length > byteSize() - offset)
      return invalid("string ", i, " lies outside the tensor's ", byteSize(),
                     " bytes");
    values[i] = {text + offset, static_cast<size_t>(length)};
  }
  return values;
}

absl::Status Tensor::copyTo(absl::Span<std::byte> target) const {
  if (std::ssize(target) != byteSize())
    return invalid("the tensor has ", byteSize(), " bytes, not ",
                   target.size());
  if (target.empty())
    return absl::OkStatus();
  if (!device()) {
    std::memmove(target.data(), data(), target.size());
    return absl::OkStatus();
  }
  TBE_RETURN_IF_ERROR(device()->makeCurrent());
  TBE_ACL_CALL(device()->acl(), aclrtMemcpy, target.data(), target.size(),
               data(), target.size(), acl::kDeviceToHost);
  return absl::OkStatus();
}

absl::StatusOr<Array> Tensor::toArray() const {
  TBE_ASSIGN_OR_RETURN(Array array, Array::zeros(dtype(), storageShape()));
  TBE_RETURN_IF_ERROR(copyTo(absl::MakeSpan(array.bytes)));
  return array;
}

/// A tensor that `builder` describes, with the bytes of `source`.
static absl::StatusOr<Tensor> copyOf(const Tensor &source,
                                     const TensorBuilder &builder) {
  if (!source.device())
    return builder.copyBytes(source.data(), source.byteSize());
  std::vector<std::byte> bytes(source.byteSize());
  TBE_RETURN_IF_ERROR(source.copyTo(absl::MakeSpan(bytes)));
  return builder.copyBytes(bytes.data(), std::ssize(bytes));
}

absl::StatusOr<Tensor> Tensor::clone() const {
  if (!device() || dtype() == DataType::String)
    return copyOf(*this, TensorBuilder(*this));
  TBE_ASSIGN_OR_RETURN(Tensor copy, TensorBuilder(*this).uninitialized());
  if (byteSize() != 0)
    TBE_ACL_CALL(device()->acl(), aclrtMemcpy, copy.data(), byteSize(), data(),
                 byteSize(), acl::kDeviceToDevice);
  return copy;
}

absl::StatusOr<Tensor> Tensor::upload(const Device &device) const {
  return copyOf(*this, TensorBuilder(*this).onDevice(device));
}

absl::StatusOr<Tensor> Tensor::download() const {
  TensorBuilder builder = TensorBuilder(*this).onHost();
  if (dtype() == DataType::String)
    return copyOf(*this, builder);
  TBE_ASSIGN_OR_RETURN(Tensor copy, builder.uninitialized());
  TBE_RETURN_IF_ERROR(copyTo(*copy.hostBytes()));
  return copy;
}

/// Of each run of `whole` entries, the first `kept`.
template <typename T>
static std::vector<T> keepFirst(const std::vector<T> &entries, int64_t whole,
                                int64_t kept) {
  std::vector<T> result;
  for (auto run = entries.begin(); run != entries.end(); run += whole)
    result.insert(result.end(), run, run + kept);
  return result;
}

absl::StatusOr<Tensor> Tensor::truncate(int64_t axis, int64_t count) const {
  int64_t rank = std::ssize(shape());
  if (axis < -rank || axis >= rank)
    return invalid("the shape ", stringifyShape(shape()), " has no axis ",
                   axis);
  axis += axis < 0 ? rank : 0;
  if (count < 0 || count > shape()[axis])
    return invalid("cannot keep ", count, " of the ", shape()[axis],
                   " entries along axis ", axis);
  TBE_ASSIGN_OR_RETURN(Shape regular, tbe::storageShape(layout(), shape()));
  if (regular != storageShape())
    return invalid("cannot truncate a tensor whose formats do not give its "
                   "storage shape, ",
                   stringifyShape(storageShape()));
  Shape cut = header->shape;
  cut[axis] = count;
  TensorBuilder builder = TensorBuilder(*this).shape(cut);
  int64_t whole = numElements(shape().subspan(axis));
  int64_t kept = numElements(ShapeRef(cut).subspan(axis));
  TBE_ASSIGN_OR_RETURN(Tensor host, device() ? download() : *this);
  if (dtype() == DataType::String) {
    TBE_ASSIGN_OR_RETURN(std::vector<std::string_view> values, host.strings());
    return builder.strings(keepFirst(values, whole, kept));
  }

  int64_t width = byteWidth(dtype());
  std::vector<std::byte> plain(numElements(shape()) * width);
  TBE_RETURN_IF_ERROR(unpack(layout(), shape(), dtype(),
                             host.hostBytes()->data(), plain.data()));
  plain = keepFirst(plain, whole * width, kept * width);
  TBE_ASSIGN_OR_RETURN(int64_t bytes, storageBytes(layout(), cut, dtype()));
  std::vector<std::byte> stored(bytes);
  TBE_RETURN_IF_ERROR(
      pack(layout(), cut, dtype(), plain.data(), stored.data()));
  return builder.copyBytes(stored.data(), bytes);
}

absl::StatusOr<TensorMap> tbe::mapByName(absl::Span<const Tensor> tensors) {
  TensorMap map;
  for (const Tensor &tensor : tensors)
    if (tensor.name().empty() || !map.emplace(tensor.name(), tensor).second)
      return invalid("tensor ", map.size(), " ('", tensor.name(),
                     "') has no name of its own");
  return map;
}

/// MindIE numbers these from 1.
static constexpr DataType kMindIeTypes[] = {
    DataType::Bool,   DataType::UInt8,   DataType::UInt16,  DataType::UInt32,
    DataType::UInt64, DataType::Int8,    DataType::Int16,   DataType::Int32,
    DataType::Int64,  DataType::Float16, DataType::Float32, DataType::Float64,
    DataType::String, DataType::BFloat16};

std::optional<DataType> tbe::dataTypeFromMindIe(int64_t number) {
  if (number < 1 || number > std::ssize(kMindIeTypes))
    return std::nullopt;
  return kMindIeTypes[number - 1];
}

std::optional<int32_t> tbe::dataTypeToMindIe(DataType dtype) {
  const DataType *found = std::ranges::find(kMindIeTypes, dtype);
  if (found == std::end(kMindIeTypes))
    return std::nullopt;
  return found - kMindIeTypes + 1;
}
