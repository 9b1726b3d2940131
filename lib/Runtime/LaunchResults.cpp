#include "LaunchResults.h"

#include "tbe/Layout/Pack.h"

using namespace tbe;
using namespace tbe::runtime;

static absl::StatusOr<Array>
download(const Context &context, const Described &form, const void *address) {
  TBE_ASSIGN_OR_RETURN(Array array, Array::zeros(form.dtype, form.origin));
  if (array.bytes.empty())
    return array;
  std::vector<std::byte> stored(form.bytes);
  TBE_ACL_CALL(context.acl, aclrtMemcpy, stored.data(), stored.size(), address,
               stored.size(), acl::kDeviceToHost);
  TBE_RETURN_IF_ERROR(unpack(form.layout, form.origin, form.dtype,
                             stored.data(), array.bytes.data()));
  return array;
}

absl::Status runtime::reportResults(const Context &context, int64_t index,
                                    void *const *addresses, const int64_t *dims,
                                    const LaunchObserver &observer) {
  TBE_ACL_CALL(context.acl, aclrtSynchronizeStream, context.stream);
  const TbeModel &model = context.model;
  const TbeLaunchEntry &entry = model.launches[index];
  for (const TbeTensorEntry &input : slice(model.tensors, entry.inputs)) {
    TBE_RETURN_IF_ERROR(Described::of(model, input, dims).status());
    addresses +=
        input.kind != TbeTensorConstant && input.kind != TbeTensorAbsent;
  }
  LaunchResult result{context.text(entry.type), context.text(entry.source)};
  for (const TbeTensorEntry &output : slice(model.tensors, entry.outputs)) {
    TBE_ASSIGN_OR_RETURN(Described form, Described::of(model, output, dims));
    TBE_ASSIGN_OR_RETURN(result.outputs.emplace_back(),
                         download(context, form, *addresses++));
  }
  return observer(result);
}
