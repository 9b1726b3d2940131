// Which kernels a chip has for each GE operator.

#ifndef TBE_TARGET_OPSTORE_H
#define TBE_TARGET_OPSTORE_H

#include "tbe/Layout/Format.h"
#include "tbe/Target/Chip.h"

#include "absl/types/span.h"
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

/// One row of a store. The built-in ones give only the first ports.
struct KernelInfo {
  std::vector<PortInfo> inputs, outputs;

  bool operator==(const KernelInfo &) const = default;
};

struct ParameterInfo {
  std::string name;
  bool optional = false;
  bool variadic = false;
};

/// How `allow_mix_precision` treats an operator.
enum class PrecisionList : uint8_t { Grey, White, Black };

struct OpInfo {
  /// What a store can say about formats, in rising order of precedence.
  Selector pattern = Selector::Table;
  bool hasOwnRule = false;
  bool listsFormats = false;
  bool listsUnknownShapeFormats = false;

  /// Those for static shapes. A store may leave them to the operator's rule.
  std::vector<KernelInfo> aiCoreKernels;
  /// The input types that the AI CPU takes.
  std::vector<DataType> aiCpuTypes;
  /// Whether GE starts to spread blocked formats from it.
  bool heavy = false;
  PrecisionList precision = PrecisionList::Grey;

  /// In the order of the prototype. Few built-in entries have these.
  std::vector<ParameterInfo> inputs, outputs;
  std::vector<std::string> attributes;

  Selector selector() const;

  /// Whether an AI Core store has described it.
  bool hasPrototype() const { return !inputs.empty() || !outputs.empty(); }

  /// Takes over what a later store says.
  void update(OpInfo newer);

  /// Whether a kernel has these as its first inputs and its first output.
  bool hasAiCoreKernel(absl::Span<const PortInfo> firstInputs,
                       PortInfo output) const;
};

using OpStore = std::map<std::string, OpInfo, std::less<>>;

/// The operators that this compiler launches, as CANN 8.1 has them. That has no
/// Ascend 950, which is taken to have the kernels of the 910B.
const OpStore &builtinOpStore(ChipFamily family = ChipFamily::Ascend910B);

/// Reads an AI Core or AI CPU store: a JSON or ini file, or a folder of them.
/// Errors name the file, the operator and the key.
absl::StatusOr<OpStore> readOpStore(const std::string &path);

} // namespace tbe

#endif // TBE_TARGET_OPSTORE_H
