#include "Tensors.h"

#include <algorithm>

using namespace tbe;
using namespace tbe::acl;

bool View::isContiguous() const {
  Shape plain = rowMajorStrides(shape);
  for (size_t i = 0; i < shape.size(); ++i)
    if (shape[i] > 1 && strides[i] != plain[i])
      return numElements(shape) == 0;
  return true;
}

static int64_t spanOf(const View &view) {
  if (numElements(view.shape) == 0)
    return 0;
  if (view.isTiled())
    return numElements(view.storage);
  int64_t last = 0;
  for (size_t i = 0; i < view.shape.size(); ++i)
    last += (view.shape[i] - 1) * view.strides[i];
  return last + 1;
}

Extent View::extent() const {
  int64_t bits = bitWidth(dtype());
  return {base + offset * bits / 8, (spanOf(*this) * bits + 7) / 8};
}

View View::transposed() const {
  View result = *this;
  std::swap(result.shape.end()[-1], result.shape.end()[-2]);
  std::swap(result.strides.end()[-1], result.strides.end()[-2]);
  return result;
}

View View::reshaped(ShapeRef dims) const {
  View result = *this;
  result.shape.assign(dims.begin(), dims.end());
  result.strides = rowMajorStrides(dims);
  return result;
}

absl::Status View::check() const {
  constexpr size_t kMostDims = 8;
  std::optional<Format> named = formatFromNumber(format);
  if (!dataTypeFromNumber(type) || !named ||
      (!isOriginFormat(*named) && !isTiled()))
    return invalid("no function takes type ", type, " in format ", format);
  if (shape.size() > kMostDims)
    return invalid("a tensor has more than ", kMostDims, " dims");
  auto isNegative = [](int64_t number) { return number < 0; };
  if (offset < 0 || std::ranges::any_of(shape, isNegative) ||
      std::ranges::any_of(strides, isNegative))
    return invalid("a dim, a stride or an offset is negative");
  if (offset + spanOf(*this) > numElements(storage))
    return invalid("a view exceeds its storage, ", stringifyShape(storage));
  return absl::OkStatus();
}

NnTensor *acl::aclCreateTensor(const int64_t *dims, uint64_t rank, int32_t type,
                               const int64_t *strides, int64_t offset,
                               int32_t format, const int64_t *storage,
                               uint64_t storageRank, void *data) {
  if (injectedFault() || (rank != 0 && !dims) || (storageRank != 0 && !storage))
    return nullptr;
  Shape shape(dims, dims + rank);
  return new NnTensor{
      {type, format, shape,
       strides ? Shape(strides, strides + rank) : rowMajorStrides(shape),
       Shape(storage, storage + storageRank), offset,
       static_cast<std::byte *>(data)}};
}

NnScalar *acl::aclCreateScalar(void *value, int32_t type) {
  std::optional<DataType> dtype = dataTypeFromNumber(type);
  if (injectedFault() || !value || !dtype)
    return nullptr;
  const auto *bytes = static_cast<const std::byte *>(value);
  return new NnScalar{*dtype, {bytes, bytes + byteWidth(*dtype)}};
}

NnInts *acl::aclCreateIntArray(const int64_t *values, uint64_t count) {
  return injectedFault() ? nullptr : new NnInts{{values, values + count}};
}

NnList *acl::aclCreateTensorList(const NnTensor *const *tensors,
                                 uint64_t count) {
  return injectedFault() || std::count(tensors, tensors + count, nullptr) != 0
             ? nullptr
             : new NnList{{tensors, tensors + count}};
}

template <typename T>
static Error destroy(const T *object) {
  delete object;
  return injectedFault();
}

Error acl::aclDestroyTensor(const NnTensor *tensor) { return destroy(tensor); }

Error acl::aclDestroyScalar(const NnScalar *scalar) { return destroy(scalar); }

Error acl::aclDestroyIntArray(const NnInts *ints) { return destroy(ints); }

Error acl::aclDestroyTensorList(const NnList *list) { return destroy(list); }
