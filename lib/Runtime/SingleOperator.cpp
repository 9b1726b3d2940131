#include "SingleOperator.h"

#include "tbe/Layout/Layout.h"
#include <bit>
#include <memory>

using namespace tbe;
using namespace tbe::runtime;

static absl::Status setAttribute(Context &context, acl::Attributes *attributes,
                                 const TbeAttributeEntry &entry) {
  const char *name = context.text(entry.name);
  if (entry.kind == TbeAttributeString) {
    TBE_ACL_CALL(context, aclopSetAttrString, attributes, name,
                 context.text(entry.value));
    return absl::OkStatus();
  }
  absl::Span<const int64_t> values = slice(context.model.integers, entry.value);
  if (entry.kind == TbeAttributeBool)
    TBE_ACL_CALL(context, aclopSetAttrBool, attributes, name, values[0] != 0);
  else if (entry.kind == TbeAttributeInt)
    TBE_ACL_CALL(context, aclopSetAttrInt, attributes, name, values[0]);
  else if (entry.kind == TbeAttributeFloat)
    TBE_ACL_CALL(context, aclopSetAttrFloat, attributes, name,
                 std::bit_cast<float>(static_cast<uint32_t>(values[0])));
  else
    TBE_ACL_CALL(context, aclopSetAttrListInt, attributes, name,
                 static_cast<int>(values.size()), values.data());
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
  if (!desc)
    return absl::InternalError("aclCreateTensorDesc failed");
  if (absent)
    return desc;
  acl.aclSetTensorDescName(desc.get(), context.text(tensor.name));
  TBE_ACL_CALL(context, aclSetTensorFormat, desc.get(),
               static_cast<int32_t>(tensor.storageFormat));
  TBE_ACL_CALL(context, aclSetTensorShape, desc.get(),
               static_cast<int>(storage.size()), storage.data());
  // AscendCL only copies from this pointer, and refuses an empty value.
  if (!value.empty())
    TBE_ACL_CALL(context, aclSetTensorConst, desc.get(),
                 const_cast<char *>(value.data()), value.size());
  return desc;
}

absl::Status SingleOperator::addTensor(Context &context,
                                       const TbeTensorEntry &tensor) {
  const acl::Library &acl = context.acl;
  acl::DataBuffer *buffer = acl.aclCreateDataBuffer(nullptr, 0);
  if (!buffer)
    return absl::InternalError("aclCreateDataBuffer failed");
  buffers.push_back(context.own(buffer, acl.aclDestroyDataBuffer));
  tensors.push_back(&tensor);
  descs.emplace_back();
  if (varies(tensor))
    return absl::OkStatus();
  const TbeModel &model = context.model;
  TBE_ASSIGN_OR_RETURN(OwnedDesc desc,
                       describe(context, tensor,
                                slice(model.integers, tensor.originShape),
                                slice(model.integers, tensor.storageShape),
                                slice(model.text, tensor.value)));
  descs.back() = context.own(desc.release(), acl.aclDestroyTensorDesc);
  return absl::OkStatus();
}

static absl::StatusOr<Shape> storageShapeAt(const Context &context,
                                            const TbeTensorEntry &tensor,
                                            ShapeRef origin) {
  Layout layout{static_cast<Format>(tensor.originFormat),
                static_cast<Format>(tensor.storageFormat)};
  if (takesC0(layout.storage))
    layout.c0 = slice(context.model.integers, tensor.storageShape).back();
  return storageShape(layout, origin);
}

absl::StatusOr<SingleOperator>
SingleOperator::create(Context &context, const TbeLaunchEntry &entry) {
  SingleOperator result(entry);
  for (TbeSpan tensors : {entry.inputs, entry.outputs})
    for (const TbeTensorEntry &tensor : slice(context.model.tensors, tensors))
      TBE_RETURN_IF_ERROR(result.addTensor(context, tensor));

  result.attributes = context.acl.aclopCreateAttr();
  if (!result.attributes)
    return absl::InternalError("aclopCreateAttr failed");
  context.own(result.attributes, context.acl.aclopDestroyAttr);
  for (const TbeAttributeEntry &attribute :
       slice(context.model.attributes, entry.attributes))
    TBE_RETURN_IF_ERROR(setAttribute(context, result.attributes, attribute));
  return result;
}

absl::Status SingleOperator::launch(Context &context, void *const *addresses,
                                    const int64_t *dims) {
  auto inputs = static_cast<int>(entry->inputs.count);
  std::vector<OwnedDesc> fresh;
  bool writes = entry->outputs.count == 0;
  for (int i = 0; i < std::ssize(tensors); ++i) {
    const TbeTensorEntry &tensor = *tensors[i];
    int64_t bytes = tensor.bytes;
    if (varies(tensor)) {
      Shape origin =
          fillDims(slice(context.model.integers, tensor.originShape), dims);
      TBE_ASSIGN_OR_RETURN(Shape storage,
                           storageShapeAt(context, tensor, origin));
      TBE_ASSIGN_OR_RETURN(
          bytes, byteSize(storage, static_cast<DataType>(tensor.dataType)));
      absl::Span<const char> value;
      if (tensor.kind == TbeTensorOnHost)
        value = {static_cast<const char *>(*addresses++),
                 static_cast<size_t>(bytes)};
      TBE_ASSIGN_OR_RETURN(OwnedDesc desc,
                           describe(context, tensor, origin, storage, value));
      descs[i] = fresh.emplace_back(std::move(desc)).get();
    }
    if (tensor.kind == TbeTensorInBuffer)
      TBE_ACL_CALL(context, aclUpdateDataBuffer, buffers[i], *addresses++,
                   bytes);
    writes |= i >= inputs && bytes != 0;
  }
  if (!writes)
    return absl::OkStatus();
  // Engine 0 lets CANN choose between the AI Core and the AI CPU.
  TBE_ACL_CALL(context, aclopCompileAndExecute, context.text(entry->type),
               inputs, descs.data(), buffers.data(),
               static_cast<int>(entry->outputs.count), descs.data() + inputs,
               buffers.data() + inputs, attributes, 0, 0, nullptr,
               context.stream);
  return absl::OkStatus();
}
