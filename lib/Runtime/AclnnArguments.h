// Makes the arguments of an aclnn call from the tables of its launch.

#ifndef TBE_LIB_RUNTIME_ACLNNARGUMENTS_H
#define TBE_LIB_RUNTIME_ACLNNARGUMENTS_H

#include "Context.h"
#include "tbe/Runtime/AclnnParameters.h"

namespace tbe::runtime {

/// Its lists are kept from one launch to the next, so that none allocates.
class AclnnArguments {
public:
  /// The parameter's C type says which member counts.
  struct Argument {
    const void *pointer = nullptr;
    int64_t integer = 0;
    double real = 0;
  };

  AclnnArguments(Context &context, const TbeLaunchEntry &entry)
      : context(context), entry(entry) {}

  /// Reads where the tensors are, and gives whether an output has elements.
  absl::StatusOr<bool> bind(void *const *addresses, const int64_t *dims);
  /// Even if it fails, `release` must follow.
  absl::Status create(absl::Span<const acl::Parameter> parameters);
  absl::Status release();

  const Argument *data() const { return arguments.data(); }

private:
  struct Operand {
    const TbeTensorEntry *tensor;
    Described form;
    void *address;
  };
  struct Handle {
    acl::Parameter kind;
    const void *pointer;
  };

  absl::StatusOr<Argument> take(acl::Parameter kind);
  absl::StatusOr<const Operand *> takeOperand(bool isOutput);
  absl::StatusOr<const TbeAttributeEntry *> takeAttribute();
  absl::StatusOr<Argument> fromHost(acl::Parameter kind);
  absl::StatusOr<Argument> fromAttribute(acl::Parameter kind);
  absl::StatusOr<Argument> tensor(const Operand &operand, int64_t view);
  absl::StatusOr<Argument> list(int64_t count);
  absl::StatusOr<Argument> ints(ShapeRef values);
  absl::StatusOr<Argument> scalar(void *value, DataType dtype);
  absl::StatusOr<Argument> keep(acl::Parameter kind, const void *handle,
                                const char *function);

  Context &context;
  const TbeLaunchEntry &entry;
  /// Inputs, then outputs.
  std::vector<Operand> operands;
  int64_t nextInput = 0, nextOutput = 0, nextAttribute = 0;
  std::vector<Argument> arguments;
  std::vector<Handle> handles;
  std::vector<const acl::NnTensor *> listed;
};

} // namespace tbe::runtime

#endif // TBE_LIB_RUNTIME_ACLNNARGUMENTS_H
