// What a node is to GE, whatever it computes.

#ifndef TBE_LIB_TRANSLATE_GE_ROLES_H
#define TBE_LIB_TRANSLATE_GE_ROLES_H

#include "Topology.h"
#include "tbe/Translate/Ge.h"

namespace tbe::ge {

enum class Role : uint8_t {
  Input,
  Constant,
  /// What it reads leaves the graph.
  Output,
  /// It has no tensors, as an event or the clearing of atomic memory has not.
  Control,
  /// It gives the same bytes another descriptor.
  View,
  Operator,
};

Role roleOf(const OpDef &node);

/// GE ends by replacing each group with one node, which has the type of the
/// first member. It imports as a tbe.generic of this prefix and that type.
inline constexpr llvm::StringRef kMergedPrefix = "Merged";
inline constexpr char kMergedKey[] = "_is_compiled_fusion_op";
bool isMerged(const OpDef &node);

/// Empty until GE has chosen one.
std::optional<Engine> engineOf(const OpDef &node);

/// The group that a node is a member of.
std::optional<int64_t> scopeOf(const OpDef &node);

/// Whether GE computes an operator of this type as it compiles.
inline bool isHostOperator(llvm::StringRef type) {
  return type.ends_with("Host");
}

/// Whether an attribute is about GE's work, rather than the operator's.
bool isBookkeeping(const OpDef &node, llvm::StringRef key);

/// Adds what `graph` launches to `plan`. GE folds what depends only on weights.
void countKernels(const GraphDef &graph, const Topology &topology,
                  GePlan &plan);

} // namespace tbe::ge

#endif // TBE_LIB_TRANSLATE_GE_ROLES_H
