// The op compiler's JSON, as the host device reads and traces it.

#ifndef TBE_LIB_HOSTDEVICE_OPJSON_H
#define TBE_LIB_HOSTDEVICE_OPJSON_H

#include "tbe/Kernels/Kernel.h"

namespace tbe::acl {

/// `names` has an entry for each input and then each output.
std::string traceLineOf(const KernelCall &call,
                        absl::Span<const std::string> names);

/// The operators of a fused group, joined by the names of their edges.
struct FusedGroup {
  struct Member {
    KernelCall call;
    std::vector<std::string> inputs;
    /// An output has a name for each of its uses.
    std::vector<std::vector<std::string>> outputs;
  };

  std::string name;
  /// The edges that come from outside, in argument order.
  std::vector<std::pair<std::string, OperandInfo>> data;
  std::vector<Member> members;
  std::string traceLine;

  static absl::StatusOr<FusedGroup> parse(std::istream &text);
};

/// The `.json` that goes beside a binary.
std::string describeBinary(const std::string &name, const std::string &symbol,
                           size_t numArguments);

} // namespace tbe::acl

#endif // TBE_LIB_HOSTDEVICE_OPJSON_H
