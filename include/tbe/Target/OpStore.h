// Which kernels a chip has for each GE operator.

#ifndef TBE_TARGET_OPSTORE_H
#define TBE_TARGET_OPSTORE_H

#include "tbe/Layout/Format.h"
#include "tbe/Target/Chip.h"

#include <map>
#include <vector>

namespace tbe {

/// Where the formats of an operator's rows come from.
enum class Selector : uint8_t {
  /// The store lists them.
  Table,
  /// Any format, the same on both ports.
  Agnostic,
  /// GE's rule for operators that broadcast.
  Broadcast,
  /// GE's rule for reductions.
  Reduce,
  /// A rule of the operator's own.
  Rule,
};

struct PortInfo {
  DataType dtype;
  /// ND stands for any origin format. Ignored unless the selector is Table.
  Format format = Format::ND;

  bool operator==(const PortInfo &) const = default;
};

/// One kernel, by its first input and its first output.
struct KernelInfo {
  PortInfo input;
  PortInfo output;

  bool operator==(const KernelInfo &) const = default;
};

struct OpInfo {
  Selector selector = Selector::Table;
  std::vector<KernelInfo> aiCoreKernels;
  /// The input types that the AI CPU takes.
  std::vector<DataType> aiCpuTypes;
  /// Whether GE starts to spread blocked formats from it.
  bool heavy = false;

  bool hasAiCoreKernel(PortInfo input, PortInfo output) const;
};

using OpStore = std::map<std::string, OpInfo, std::less<>>;

/// The operators that this compiler launches, as CANN 8.1 has them. Null for a
/// family that is not described.
const OpStore *builtinOpStore(ChipFamily family);

} // namespace tbe

#endif // TBE_TARGET_OPSTORE_H
