#include "AclCall.h"
#include "DeviceMemory.h"
#include "tbe/Runtime/Tensor.h"

#include <algorithm>
#include <cstring>

using namespace tbe;

TensorBuilder::TensorBuilder(const Tensor &like)
    : draft(*like.header), hasStorageShape(true) {
  draft.owner = nullptr;
  draft.allocatedOnDevice = false;
}

TensorBuilder &TensorBuilder::name(std::string value) {
  draft.name = std::move(value);
  return *this;
}

TensorBuilder &TensorBuilder::dtype(DataType value) {
  draft.dtype = value;
  return *this;
}

TensorBuilder &TensorBuilder::shape(ShapeRef value) {
  draft.shape.assign(value.begin(), value.end());
  hasStorageShape = false;
  return *this;
}

TensorBuilder &TensorBuilder::storageShape(ShapeRef value) {
  draft.storageShape.assign(value.begin(), value.end());
  hasStorageShape = true;
  return *this;
}

TensorBuilder &TensorBuilder::format(Format value) {
  return layout({value, value});
}

TensorBuilder &TensorBuilder::storageFormat(Format value) {
  return layout({draft.layout.origin, value});
}

TensorBuilder &TensorBuilder::layout(Layout value) {
  draft.layout = std::move(value);
  return *this;
}

TensorBuilder &TensorBuilder::onHost() {
  draft.placement = TensorPlacement::Host;
  draft.device.reset();
  return *this;
}

TensorBuilder &TensorBuilder::inlined() {
  onHost().draft.placement = TensorPlacement::Inline;
  return *this;
}

TensorBuilder &TensorBuilder::onDevice(Device device) {
  draft.placement = TensorPlacement::Device;
  draft.device = std::move(device);
  return *this;
}

/// The size of the elements or, for strings, of the table that finds them.
static absl::StatusOr<int64_t> fixedSize(ShapeRef shape, DataType dtype) {
  if (shape.size() > kMaxRank)
    return invalid("a tensor has at most ", kMaxRank, " dims, not ",
                   shape.size());
  if (auto dim = std::ranges::min_element(shape); !shape.empty() && *dim < 0)
    return invalid("a tensor cannot have the dim ", *dim);
  return byteSize(shape,
                  dtype == DataType::String ? DataType::Complex128 : dtype);
}

absl::StatusOr<Tensor::Header> TensorBuilder::describe() const {
  Tensor::Header header = draft;
  Layout &layout = header.layout;
  TBE_RETURN_IF_ERROR(fixedSize(header.shape, header.dtype).status());
  if (header.dtype == DataType::String && !keepsOrder(layout))
    return invalid("strings cannot be stored as ", layout.storage);
  if (!layout.c0 && !keepsOrder(layout) && hasShapeRule(layout) &&
      takesC0(layout.storage))
    layout.c0 = hasStorageShape && !header.storageShape.empty()
                    ? header.storageShape.back()
                    : std::max<int64_t>(16, 256 / bitWidth(header.dtype));
  if (!hasStorageShape) {
    TBE_ASSIGN_OR_RETURN(header.storageShape,
                         tbe::storageShape(layout, header.shape));
  }
  TBE_ASSIGN_OR_RETURN(header.bytes,
                       fixedSize(header.storageShape, header.dtype));
  if (numElements(header.storageShape) < numElements(header.shape))
    return invalid("the storage shape ", stringifyShape(header.storageShape),
                   " cannot hold ", stringifyShape(header.shape));
  return header;
}

absl::StatusOr<Tensor> TensorBuilder::allocate(Tensor::Header header) {
  using Header = Tensor::Header;
  // Neither allocator is to be asked for nothing.
  size_t bytes = std::max<int64_t>(header.bytes, 1);
  if (header.device) {
    TBE_RETURN_IF_ERROR(header.device->makeCurrent());
    auto memory = std::make_shared<runtime::DeviceMemory>(*header.device);
    TBE_ACL_CALL(header.device->acl(), aclrtMalloc, &header.data, bytes, 0);
    memory->address = header.data;
    header.owner = std::move(memory);
    header.allocatedOnDevice = true;
    return Tensor(std::make_shared<const Header>(std::move(header)));
  }

  constexpr size_t kAlign = alignof(std::max_align_t);
  size_t before = header.placement == TensorPlacement::Inline
                      ? (sizeof(Header) + kAlign - 1) / kAlign * kAlign
                      : 0;
  void *block = std::calloc(before + bytes, 1);
  if (!block)
    return absl::ResourceExhaustedError("the host has no room for " +
                                        std::to_string(bytes) + " bytes");
  header.data = static_cast<std::byte *>(block) + before;
  if (header.placement == TensorPlacement::Inline)
    return Tensor({new (block) Header(std::move(header)), [](Header *own) {
                     std::destroy_at(own);
                     std::free(own);
                   }});
  header.owner = {block, std::free};
  return Tensor(std::make_shared<const Header>(std::move(header)));
}

absl::StatusOr<Tensor> TensorBuilder::uninitialized() const {
  TBE_ASSIGN_OR_RETURN(Tensor::Header header, describe());
  return allocate(std::move(header));
}

absl::StatusOr<Tensor> TensorBuilder::zeros() const {
  if (!draft.device)
    return uninitialized();
  TBE_ASSIGN_OR_RETURN(Tensor host, TensorBuilder(*this).onHost().zeros());
  return host.upload(*draft.device);
}

/// Only strings may go on beyond their `fixed` size.
static absl::Status checkSize(const void *data, int64_t bytes, int64_t fixed,
                              bool exact) {
  if (bytes < fixed || (exact && bytes != fixed))
    return invalid("the tensor takes ", fixed, " bytes, but ", bytes,
                   " were given");
  return data || bytes == 0 ? absl::OkStatus()
                            : invalid("the tensor's data is null");
}

absl::StatusOr<Tensor> TensorBuilder::copyBytes(const void *data,
                                                int64_t bytes) const {
  TBE_ASSIGN_OR_RETURN(Tensor::Header header, describe());
  TBE_RETURN_IF_ERROR(
      checkSize(data, bytes, header.bytes, header.dtype != DataType::String));
  header.bytes = bytes;
  TBE_ASSIGN_OR_RETURN(Tensor tensor, allocate(std::move(header)));
  if (bytes != 0 && draft.device)
    TBE_ACL_CALL(draft.device->acl(), aclrtMemcpy, tensor.data(), bytes, data,
                 bytes, acl::kHostToDevice);
  else if (bytes != 0)
    std::memcpy(tensor.data(), data, bytes);
  return tensor;
}

absl::Status TensorBuilder::checkElement(DataTypeKind kind,
                                         int64_t bytes) const {
  DataTypeKind own = isFloat(draft.dtype) && bytes < 4 ? DataTypeKind::Unsigned
                                                       : kindOf(draft.dtype);
  if (own != kind || bitWidth(draft.dtype) != 8 * bytes)
    return invalid("the values are not of the tensor's type, ", draft.dtype);
  return absl::OkStatus();
}

absl::StatusOr<Tensor>
TensorBuilder::strings(absl::Span<const std::string_view> values) const {
  TensorBuilder builder = TensorBuilder(*this).dtype(DataType::String);
  TBE_ASSIGN_OR_RETURN(Tensor::Header header, builder.describe());
  if (std::ssize(values) != numElements(header.storageShape))
    return invalid("the shape ", stringifyShape(header.storageShape),
                   " does not hold ", values.size(), " strings");
  // GE's layout: an offset and a length for each, then each text and a NUL.
  std::string bytes(header.bytes, '\0');
  for (size_t i = 0; i < values.size(); ++i) {
    int64_t entry[] = {std::ssize(bytes), std::ssize(values[i])};
    std::memcpy(&bytes[i * sizeof entry], entry, sizeof entry);
    bytes.append(values[i]).push_back('\0');
  }
  return builder.copyBytes(bytes.data(), std::ssize(bytes));
}

absl::StatusOr<Tensor>
TensorBuilder::stringCells(std::string_view cells) const {
  TBE_RETURN_IF_ERROR(fixedSize(draft.shape, DataType::String).status());
  size_t count = numElements(draft.shape);
  size_t width = count == 0 ? 0 : cells.size() / count;
  if (count * width != cells.size() || (count != 0 && width == 0))
    return invalid(cells.size(), " bytes are not ", count,
                   " cells of one width");
  std::vector<std::string_view> values;
  for (size_t i = 0; i < count; ++i) {
    std::string_view cell = cells.substr(i * width, width);
    values.push_back(cell.substr(0, cell.find_last_not_of('\0') + 1));
  }
  return strings(values);
}

absl::StatusOr<Tensor> TensorBuilder::borrow(void *data, int64_t bytes) const {
  return adopt(data, bytes, nullptr);
}

absl::StatusOr<Tensor> TensorBuilder::adopt(void *data, int64_t bytes,
                                            std::shared_ptr<void> owner) const {
  if (draft.placement == TensorPlacement::Inline)
    return invalid("an inline tensor cannot use memory that lies elsewhere");
  TBE_ASSIGN_OR_RETURN(Tensor::Header header, describe());
  TBE_RETURN_IF_ERROR(checkSize(data, bytes, header.bytes, /*exact=*/false));
  if (header.dtype == DataType::String)
    header.bytes = bytes;
  header.data = data;
  header.owner = std::move(owner);
  return Tensor(std::make_shared<const Tensor::Header>(std::move(header)));
}

absl::StatusOr<std::vector<Tensor>>
TensorBuilder::borrowEach(absl::Span<void *const> addresses) const {
  TBE_ASSIGN_OR_RETURN(Tensor::Header header, describe());
  if (header.dtype == DataType::String)
    return invalid("an address alone does not give the size of strings");
  std::vector<Tensor> tensors;
  for (void *address : addresses) {
    TBE_ASSIGN_OR_RETURN(Tensor tensor, borrow(address, header.bytes));
    tensors.push_back(std::move(tensor));
  }
  return tensors;
}
