// Restates an aclnn call as the GE operator that has its kernel.

#ifndef TBE_LIB_HOSTDEVICE_ACLNN_LOWERING_H
#define TBE_LIB_HOSTDEVICE_ACLNN_LOWERING_H

#include "Kernels/Registry.h"
#include "Tensors.h"

namespace tbe::acl {

using Ints = std::vector<int64_t>;

/// A null pointer holds nothing.
using Argument = std::variant<std::monostate, View, std::vector<View>, Ints,
                              NnScalar, int64_t, double, std::string>;

class Lowering {
public:
  Lowering(std::string_view function, std::vector<Argument> arguments,
           std::optional<Chip> chip)
      : function(function), arguments(std::move(arguments)),
        chip(std::move(chip)) {}

  bool has(size_t index) const { return arguments[index].index() != 0; }
  template <typename T>
  const T &get(size_t index) const {
    return std::get<T>(arguments[index]);
  }
  const View &view(size_t index) const { return get<View>(index); }
  const Ints &ints(size_t index) const { return get<Ints>(index); }
  int64_t integer(size_t index) const { return get<int64_t>(index); }
  /// Of a double or a scalar.
  float real(size_t index) const;

  /// Whether the chip is known, and older than the Atlas A2.
  bool isOld() const { return chip && chip->family < ChipFamily::Ascend910B; }

  Lowering &input(const View &given);
  /// The arguments at these places, of which any may be null.
  Lowering &inputs(std::initializer_list<size_t> indices);
  Lowering &constant(const Ints &values);
  Lowering &constant(const NnScalar &scalar, DataType dtype);
  Lowering &output(const View &given);
  /// Likewise.
  Lowering &outputs(std::initializer_list<size_t> indices);
  /// An output of the operator that the call does not give.
  Lowering &discard(ShapeRef shape, DataType dtype);
  /// An output that the operator writes as `dtype`, and the call then casts.
  Lowering &castOutput(const View &given, DataType dtype);
  Lowering &set(const char *name, KernelAttribute value);

  absl::StatusOr<Task> build();

  const std::string_view function;
  const std::vector<Argument> arguments;
  const std::optional<Chip> chip;
  KernelCall call;

private:
  /// Beside the call's operands. Those that have no memory are empty.
  std::vector<std::optional<View>> read, written;
};

} // namespace tbe::acl

#endif // TBE_LIB_HOSTDEVICE_ACLNN_LOWERING_H
