// The route of a GE operator: aclopCompileAndExecute.

#ifndef TBE_LIB_RUNTIME_SINGLEOPERATOR_H
#define TBE_LIB_RUNTIME_SINGLEOPERATOR_H

#include "Context.h"
#include "tbe/Runtime/Route.h"

namespace tbe::runtime {

class SingleOperator : public Route {
public:
  /// Builds the descriptors and attributes, which all launches reuse. Only
  /// those that vary are built for each launch.
  static absl::StatusOr<std::unique_ptr<Route>>
  create(Context &context, const TbeLaunchEntry &entry);

  SingleOperator(Context &context, const TbeLaunchEntry &entry)
      : context(context), entry(&entry) {}

  absl::Status launch(void *const *addresses, const int64_t *dims) override;

private:
  absl::Status addTensor(const TbeTensorEntry &tensor);
  absl::Status describeOnce(size_t index, absl::Span<const char> value);
  absl::Status describeWeight(size_t index, const void *address);

  Context &context;
  const TbeLaunchEntry *entry;
  acl::Attributes *attributes = nullptr;
  /// Inputs, then outputs.
  std::vector<const TbeTensorEntry *> tensors;
  std::vector<const acl::TensorDesc *> descs;
  std::vector<acl::DataBuffer *> buffers;
};

} // namespace tbe::runtime

#endif // TBE_LIB_RUNTIME_SINGLEOPERATOR_H
