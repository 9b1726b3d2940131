#include "SingleOperator.h"

#include <bit>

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

absl::Status SingleOperator::addTensor(Context &context,
                                       const TbeTensorEntry &tensor) {
  const acl::Library &acl = context.acl;
  const int64_t *integers = context.model.integers;
  bool absent = tensor.kind == TbeTensorAbsent;
  acl::TensorDesc *desc =
      absent
          ? acl.aclCreateTensorDesc(acl::kUndefined, 0, nullptr,
                                    acl::kUndefined)
          : acl.aclCreateTensorDesc(static_cast<int32_t>(tensor.dataType),
                                    static_cast<int>(tensor.originShape.count),
                                    integers + tensor.originShape.first,
                                    static_cast<int32_t>(tensor.originFormat));
  if (!desc)
    return absl::InternalError("aclCreateTensorDesc failed");
  descs.push_back(context.own(desc, acl.aclDestroyTensorDesc));
  acl::DataBuffer *buffer = acl.aclCreateDataBuffer(nullptr, 0);
  if (!buffer)
    return absl::InternalError("aclCreateDataBuffer failed");
  buffers.push_back(context.own(buffer, acl.aclDestroyDataBuffer));
  tensors.push_back(&tensor);
  if (absent)
    return absl::OkStatus();

  acl.aclSetTensorDescName(desc, context.text(tensor.name));
  TBE_ACL_CALL(context, aclSetTensorFormat, desc,
               static_cast<int32_t>(tensor.storageFormat));
  TBE_ACL_CALL(context, aclSetTensorShape, desc,
               static_cast<int>(tensor.storageShape.count),
               integers + tensor.storageShape.first);
  // AscendCL only copies from this pointer, and refuses an empty value.
  if (tensor.value.count != 0)
    TBE_ACL_CALL(context, aclSetTensorConst, desc,
                 const_cast<char *>(context.text(tensor.value)),
                 tensor.value.count);
  return absl::OkStatus();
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

absl::Status SingleOperator::launch(Context &context, void *const *addresses) {
  for (size_t i = 0; i < tensors.size(); ++i)
    if (tensors[i]->kind == TbeTensorInBuffer)
      TBE_ACL_CALL(context, aclUpdateDataBuffer, buffers[i], *addresses++,
                   tensors[i]->bytes);
  auto inputs = static_cast<int>(entry->inputs.count);
  // Engine 0 lets CANN choose between the AI Core and the AI CPU.
  TBE_ACL_CALL(context, aclopCompileAndExecute, context.text(entry->type),
               inputs, descs.data(), buffers.data(),
               static_cast<int>(entry->outputs.count), descs.data() + inputs,
               buffers.data() + inputs, attributes, 0, 0, nullptr,
               context.stream);
  return absl::OkStatus();
}
