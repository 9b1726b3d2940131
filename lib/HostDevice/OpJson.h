// The op compiler's JSON, as the host device reads and traces it.

#ifndef TBE_LIB_HOSTDEVICE_OPJSON_H
#define TBE_LIB_HOSTDEVICE_OPJSON_H

#include "tbe/Kernels/Kernel.h"

namespace tbe::acl {

/// Both lists have an entry for each input and then each output.
std::string traceLineOf(const KernelCall &call,
                        absl::Span<const std::string> names,
                        absl::Span<const std::string> placements);

/// The operators of a fused group, joined by the names of their edges.
struct FusedGroup {
  /// How an operand is reached, beside what its kernel is told.
  struct Access {
    /// An output has a name for each of its uses.
    std::vector<std::string> names;
    /// The whole tensor and the operand's place in it, if it is only a window.
    Shape whole, offset;
    /// Where it lies in L1 or, for an input from DDR, is staged there.
    std::optional<int64_t> l1Offset;
    bool inL1 = false;
    /// The GE operator that combines an output with what is there, if any.
    std::string atomic;
  };
  struct Member {
    KernelCall call;
    std::vector<Access> inputs, outputs;
    std::string pattern;
    bool isDynamicImpl = false;
    /// It stands for one unit of a FixPipe.
    bool inFixPipe = false;
  };

  std::string name;
  /// The edges that come from outside, in argument order. Each has one reader.
  std::vector<std::pair<std::string, OperandInfo>> data;
  std::vector<Member> members;
  int64_t l1Bytes = 0;
  std::string socVersion;
  std::string traceLine;

  static absl::StatusOr<FusedGroup> parse(std::istream &text);
};

/// For a kernel of this name, before it has operators.
std::string emptyTraceLine(const std::string &name);

struct Task;

/// Its line of the trace, with how it was launched, and with the operators of
/// the lines in `joined`.
std::string completeLine(const Task &task,
                         absl::Span<const std::string> joined);

/// The `.json` that goes beside a binary. `zeroed` has a 0 or 1 for each
/// argument.
std::string describeBinary(const std::string &name, const std::string &symbol,
                           const std::vector<int> &zeroed);

} // namespace tbe::acl

#endif // TBE_LIB_HOSTDEVICE_OPJSON_H
