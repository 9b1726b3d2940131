// The launch route that any operator can take: aclopCompileAndExecute.

#ifndef TBE_LIB_RUNTIME_SINGLEOPERATOR_H
#define TBE_LIB_RUNTIME_SINGLEOPERATOR_H

#include "Context.h"

namespace tbe::runtime {

class SingleOperator {
public:
  /// Builds the descriptors and attributes, which all launches reuse. Only
  /// those that vary are built for each launch.
  static absl::StatusOr<SingleOperator> create(Context &context,
                                               const TbeLaunchEntry &entry);

  absl::Status launch(Context &context, void *const *addresses,
                      const int64_t *dims);

private:
  explicit SingleOperator(const TbeLaunchEntry &entry) : entry(&entry) {}

  absl::Status addTensor(Context &context, const TbeTensorEntry &tensor);
  absl::Status describeOnce(Context &context, size_t index,
                            absl::Span<const char> value);
  absl::Status describeWeight(Context &context, size_t index,
                              const void *address);

  const TbeLaunchEntry *entry;
  acl::Attributes *attributes = nullptr;
  /// Inputs, then outputs.
  std::vector<const TbeTensorEntry *> tensors;
  std::vector<const acl::TensorDesc *> descs;
  std::vector<acl::DataBuffer *> buffers;
};

} // namespace tbe::runtime

#endif // TBE_LIB_RUNTIME_SINGLEOPERATOR_H
