// The kinds of parameter in AclnnFunctions.def, and their C types.

#ifndef TBE_RUNTIME_ACLNNPARAMETERS_H
#define TBE_RUNTIME_ACLNNPARAMETERS_H

#include "tbe/Runtime/Acl.h"

#include <tuple>

namespace tbe::acl {

/// A call takes the inputs, the outputs and the attributes of its launch, each
/// in their order.
enum class Parameter : uint8_t {
  /// The next input, which may be absent, and the next output.
  In,
  Out,
  /// The next input, seen as the TbeView bits of the next attribute say.
  View,
  /// A list of all inputs that are left, and of the next one alone.
  List,
  One,
  /// The value of the next input, which is on the host: as integers, as one
  /// integer, and as a scalar.
  Dims,
  Dim,
  Value,
  /// The next attribute.
  Ints,
  Scalar,
  Int,
  Int32,
  Type,
  Byte,
  Bool,
  Real,
  Text,
  /// What we never use.
  None,
  NoInts,
  Zero,
  False,
};

template <Parameter Kind>
using CType = std::tuple_element_t<
    static_cast<size_t>(Kind),
    std::tuple<const NnTensor *, const NnTensor *, const NnTensor *,
               const NnList *, const NnList *, const NnInts *, int64_t,
               const NnScalar *, const NnInts *, const NnScalar *, int64_t,
               int32_t, int32_t, int8_t, bool, double, const char *,
               const NnTensor *, const NnInts *, int64_t, bool>>;

/// aclnnNameGetWorkspaceSize, which checks and plans a call.
template <Parameter... Kinds>
using PlanFunction = Error(CType<Kinds>..., uint64_t *workspaceBytes,
                           Executor **executor);

/// aclnnName, which queues the kernels and frees the executor.
using LaunchFunction = Error(void *workspace, uint64_t workspaceBytes,
                             Executor *executor, Stream *stream);

} // namespace tbe::acl

#endif // TBE_RUNTIME_ACLNNPARAMETERS_H
