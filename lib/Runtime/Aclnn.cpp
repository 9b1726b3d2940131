#include "tbe/Runtime/Aclnn.h"

using namespace tbe;

extern "C" {
aclTensor *aclCreateTensor(const int64_t *, uint64_t, int32_t, const int64_t *,
                           int64_t, int32_t, const int64_t *, uint64_t, void *);
int32_t aclDestroyTensor(const aclTensor *);
aclScalar *aclCreateScalar(void *, int32_t);
int32_t aclDestroyScalar(const aclScalar *);
}

absl::StatusOr<std::shared_ptr<aclTensor>>
tbe::toAclTensor(const Tensor &tensor) {
  if (!tensor.device())
    return invalid("an aclTensor needs device memory; upload the tensor first");
  if (tensor.dtype() == DataType::String)
    return invalid("an aclTensor cannot hold strings");
  // The view of a blocked tensor is its origin shape. With one format field,
  // any other can only be seen as it is stored.
  Format format = tensor.layout().storage;
  ShapeRef storage = tensor.storageShape();
  ShapeRef view = isOriginFormat(format) ? storage : tensor.shape();
  aclTensor *result = aclCreateTensor(
      view.data(), view.size(), static_cast<int32_t>(tensor.dtype()),
      rowMajorStrides(view).data(), 0, static_cast<int32_t>(format),
      storage.data(), storage.size(), tensor.data());
  TBE_RETURN_IF_ERROR(tensor.device()->acl().check(result, "aclCreateTensor"));
  return std::shared_ptr<aclTensor>(
      result, [tensor](const aclTensor *own) { aclDestroyTensor(own); });
}

absl::StatusOr<std::shared_ptr<aclScalar>>
tbe::toAclScalar(const Tensor &tensor) {
  if (numElements(tensor.storageShape()) != 1 || byteWidth(tensor.dtype()) == 0)
    return invalid("an aclScalar is one number, not ",
                   stringifyShape(tensor.storageShape()), " ", tensor.dtype());
  TBE_ASSIGN_OR_RETURN(Tensor value, tensor.download());
  aclScalar *result =
      aclCreateScalar(value.data(), static_cast<int32_t>(value.dtype()));
  if (!result)
    return absl::InternalError("aclCreateScalar failed");
  return std::shared_ptr<aclScalar>(
      result, [](const aclScalar *own) { aclDestroyScalar(own); });
}
