#include "SingleOperator.h"

#include <algorithm>
#include <bit>
#include <memory>

using namespace tbe;
using namespace tbe::runtime;

static float asFloat(int64_t bits) {
  return std::bit_cast<float>(static_cast<uint32_t>(bits));
}

template <typename T, typename Convert>
static std::vector<T> convertAll(ShapeRef values, Convert convert) {
  std::vector<T> result(values.size());
  std::ranges::transform(values, result.begin(), convert);
  return result;
}

static absl::Status setAttribute(Context &context, acl::Attributes *to,
                                 const TbeAttributeEntry &entry) {
  const acl::Library &acl = context.acl;
  const char *name = context.text(entry.name);
  ShapeRef values = entry.kind == TbeAttributeString
                        ? ShapeRef()
                        : slice(context.model.integers, entry.value);
  auto count = static_cast<int>(values.size());
  switch (static_cast<TbeAttributeKind>(entry.kind)) {
  case TbeAttributeBool:
    TBE_ACL_CALL(acl, aclopSetAttrBool, to, name, values[0] != 0);
    break;
  case TbeAttributeInt:
    TBE_ACL_CALL(acl, aclopSetAttrInt, to, name, values[0]);
    break;
  case TbeAttributeFloat:
    TBE_ACL_CALL(acl, aclopSetAttrFloat, to, name, asFloat(values[0]));
    break;
  case TbeAttributeString:
    TBE_ACL_CALL(acl, aclopSetAttrString, to, name, context.text(entry.value));
    break;
  case TbeAttributeDataType:
    TBE_ACL_CALL(acl, aclopSetAttrDataType, to, name, values[0]);
    break;
  case TbeAttributeIntList:
    TBE_ACL_CALL(acl, aclopSetAttrListInt, to, name, count, values.data());
    break;
  case TbeAttributeBoolList:
    TBE_ACL_CALL(acl, aclopSetAttrListBool, to, name, count,
                 convertAll<uint8_t>(values, std::identity()).data());
    break;
  case TbeAttributeFloatList:
    TBE_ACL_CALL(acl, aclopSetAttrListFloat, to, name, count,
                 convertAll<float>(values, asFloat).data());
    break;
  case TbeAttributeStringList:
    TBE_ACL_CALL(acl, aclopSetAttrListString, to, name, count,
                 convertAll<const char *>(values, [&](int64_t first) {
                   return context.model.text + first;
                 }).data());
    break;
  case TbeAttributeIntListList: {
    std::vector<int> lengths;
    std::vector<const int64_t *> lists;
    for (int at = 0; at < count; at += 1 + lengths.back()) {
      lengths.push_back(static_cast<int>(values[at]));
      lists.push_back(values.data() + at + 1);
    }
    TBE_ACL_CALL(acl, aclopSetAttrListListInt, to, name,
                 static_cast<int>(lists.size()), lengths.data(), lists.data());
  }
  }
  return absl::OkStatus();
}

using OwnedDesc =
    std::unique_ptr<acl::TensorDesc, void (*)(const acl::TensorDesc *)>;

/// `value` is that of a constant, or empty.
static absl::StatusOr<OwnedDesc> describe(Context &context,
                                          const TbeTensorEntry &tensor,
                                          ShapeRef origin, ShapeRef storage,
                                          absl::Span<const char> value) {
  const acl::Library &acl = context.acl;
  bool absent = tensor.kind == TbeTensorAbsent;
  OwnedDesc desc(
      acl.aclCreateTensorDesc(
          absent ? acl::kUndefined : static_cast<int32_t>(tensor.dataType),
          static_cast<int>(origin.size()), origin.data(),
          absent ? acl::kUndefined : static_cast<int32_t>(tensor.originFormat)),
      acl.aclDestroyTensorDesc);
  TBE_RETURN_IF_ERROR(acl.check(desc.get(), "aclCreateTensorDesc"));
  if (absent)
    return desc;
  acl.aclSetTensorDescName(desc.get(), context.text(tensor.name));
  TBE_ACL_CALL(context.acl, aclSetTensorFormat, desc.get(),
               static_cast<int32_t>(tensor.storageFormat));
  TBE_ACL_CALL(context.acl, aclSetTensorShape, desc.get(),
               static_cast<int>(storage.size()), storage.data());
  // AscendCL only copies from this pointer, and refuses an empty value.
  if (!value.empty())
    TBE_ACL_CALL(context.acl, aclSetTensorConst, desc.get(),
                 const_cast<char *>(value.data()), value.size());
  // As a constant, each of its values would compile the operator again.
  if (tensor.kind == TbeTensorOnHost)
    TBE_ACL_CALL(context.acl, aclSetTensorPlaceMent, desc.get(),
                 acl::kOnHostAtRunTime);
  return desc;
}

absl::Status SingleOperator::addTensor(const TbeTensorEntry &tensor) {
  const acl::Library &acl = context.acl;
  acl::DataBuffer *buffer = acl.aclCreateDataBuffer(nullptr, 0);
  TBE_RETURN_IF_ERROR(acl.check(buffer, "aclCreateDataBuffer"));
  buffers.push_back(TBE_ACL_OWN(context, buffer, aclDestroyDataBuffer));
  tensors.push_back(&tensor);
  descs.emplace_back();
  if (varies(tensor) || tensor.kind == TbeTensorWeightAsConstant)
    return absl::OkStatus();
  return describeOnce(descs.size() - 1,
                      slice(context.model.text, tensor.value));
}

absl::Status SingleOperator::describeOnce(size_t index,
                                          absl::Span<const char> value) {
  const TbeTensorEntry &tensor = *tensors[index];
  const int64_t *integers = context.model.integers;
  TBE_ASSIGN_OR_RETURN(OwnedDesc desc,
                       describe(context, tensor,
                                slice(integers, tensor.originShape),
                                slice(integers, tensor.storageShape), value));
  descs[index] = TBE_ACL_OWN(context, desc.release(), aclDestroyTensorDesc);
  return absl::OkStatus();
}

absl::Status SingleOperator::describeWeight(size_t index, const void *address) {
  std::vector<char> value(tensors[index]->bytes);
  if (!value.empty())
    TBE_ACL_CALL(context.acl, aclrtMemcpy, value.data(), value.size(), address,
                 value.size(), acl::kDeviceToHost);
  return describeOnce(index, value);
}

absl::StatusOr<std::unique_ptr<Route>>
SingleOperator::create(Context &context, const TbeLaunchEntry &entry) {
  auto result = std::make_unique<SingleOperator>(context, entry);
  for (TbeSpan tensors : {entry.inputs, entry.outputs})
    for (const TbeTensorEntry &tensor : slice(context.model.tensors, tensors))
      TBE_RETURN_IF_ERROR(result->addTensor(tensor));

  result->attributes = context.acl.aclopCreateAttr();
  TBE_RETURN_IF_ERROR(context.acl.check(result->attributes, "aclopCreateAttr"));
  TBE_ACL_OWN(context, result->attributes, aclopDestroyAttr);
  for (const TbeAttributeEntry &attribute :
       slice(context.model.attributes, entry.attributes))
    TBE_RETURN_IF_ERROR(setAttribute(context, result->attributes, attribute));
  return result;
}

absl::Status SingleOperator::launch(void *const *addresses,
                                    const int64_t *dims) {
  auto inputs = static_cast<int>(entry->inputs.count);
  std::vector<OwnedDesc> fresh;
  bool writes = entry->outputs.count == 0;
  for (int i = 0; i < std::ssize(tensors); ++i) {
    const TbeTensorEntry &tensor = *tensors[i];
    int64_t bytes = tensor.bytes;
    if (varies(tensor)) {
      TBE_ASSIGN_OR_RETURN(Described now,
                           Described::of(context.model, tensor, dims));
      bytes = now.bytes;
      TBE_ASSIGN_OR_RETURN(OwnedDesc desc, describe(context, tensor, now.origin,
                                                    now.storage, {}));
      descs[i] = fresh.emplace_back(std::move(desc)).get();
    }
    if (tensor.kind == TbeTensorInBuffer || tensor.kind == TbeTensorOnHost)
      TBE_ACL_CALL(context.acl, aclUpdateDataBuffer, buffers[i], *addresses++,
                   bytes);
    if (tensor.kind == TbeTensorWeightAsConstant)
      if (const void *address = *addresses++; !descs[i])
        TBE_RETURN_IF_ERROR(describeWeight(i, address));
    writes |= i >= inputs && bytes != 0;
  }
  if (!writes)
    return absl::OkStatus();
  // Engine 0 lets CANN choose between the AI Core and the AI CPU.
  TBE_ACL_CALL(context.acl, aclopCompileAndExecute, context.text(entry->type),
               inputs, descs.data(), buffers.data(),
               static_cast<int>(entry->outputs.count), descs.data() + inputs,
               buffers.data() + inputs, attributes, 0, 0, nullptr,
               context.stream);
  return absl::OkStatus();
}
