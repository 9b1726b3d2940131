// GE's tensor descriptors and attributes, to and from MLIR's types and
// attributes.

#ifndef TBE_LIB_TRANSLATE_GE_DESCRIPTOR_H
#define TBE_LIB_TRANSLATE_GE_DESCRIPTOR_H

#include "GeGraph.pb.h"
#include "tbe/Dialect/IR/TbeOps.h"

namespace tbe::ge {

using Attributes = google::protobuf::Map<std::string, AttrDef>;

/// The attributes of a node that both directions use.
inline constexpr char kEngineKey[] = "_ge_attr_op_kernel_lib_name",
                      kScopeKey[] = "fusion_scope",
                      kStreamKey[] = "_stream_label",
                      kSourcesKey[] = "_datadump_original_op_names",
                      kPatternKey[] = "_pattern", kRuleKey[] = "pass_name_ub",
                      kAiCore[] = "AIcoreEngine",
                      kAiCpu[] = "aicpu_ascend_kernel",
                      kNoKernel[] = "DNN_VM_GE_LOCAL_OP_STORE";

/// These are ours, for what GE has no word for. It ignores them.
inline constexpr char kOwnModelKey[] = "_tbe_mlir",
                      kResourceKey[] = "_tbe_resource",
                      kRegionKey[] = "_tbe_region",
                      kPermutationKey[] = "_tbe_permutation",
                      kSaturateKey[] = "_tbe_saturate",
                      kPartsKey[] = "_tbe_parts", kL1Key[] = "_tbe_l1",
                      kRowsKey[] = "_tbe_rows", kStepKey[] = "_tbe_step";

/// Attributes of a tbe.generic: the positions of the unconnected inputs before
/// its last, and the functions that it runs.
inline constexpr char kAbsentAttr[] = "absent_inputs",
                      kSubgraphsAttr[] = "subgraphs";

/// An empty one if it is absent, which reads as 0, false or nothing.
const AttrDef &lookup(const Attributes &attributes, llvm::StringRef key);

/// Null for a kind that an operator call cannot take.
mlir::Attribute readAttribute(const AttrDef &attribute, mlir::Builder builder);
llvm::LogicalResult writeAttribute(mlir::Attribute value, AttrDef &attribute);

std::optional<DataType> elementsOf(const TensorDescriptor &desc);

/// GE leaves a descriptor as a float scalar until it infers it.
bool isUnset(const TensorDescriptor &desc);

/// The type has a layout, unless its rank is unknown. Emits an error if the
/// storage shape does not follow from the rest.
mlir::FailureOr<mlir::TensorType> readDescriptor(const TensorDescriptor &desc,
                                                 mlir::Location loc,
                                                 const llvm::Twine &port);

/// `plain` is the format of a tensor without a layout.
llvm::LogicalResult writeDescriptor(mlir::TensorType type, Format plain,
                                    TensorDescriptor &desc, mlir::Location loc);

/// Row-major ND if `type` has none.
Layout statedLayout(mlir::Type type);
inline bool isBlocked(mlir::Type type) {
  return !keepsOrder(statedLayout(type));
}

/// `type` without a layout that only names axes.
mlir::TensorType withoutNames(mlir::TensorType type);

/// The same, unless the names are not those that a tbe.generic assumes.
mlir::TensorType withoutDefaultNames(mlir::TensorType type);

mlir::TensorType rowMajor(mlir::Type type);

/// A weight whose values the file does not have.
mlir::ElementsAttr missingWeight(mlir::TensorType type, llvm::StringRef name);

/// A name that is safe as the key of a resource.
std::string resourceKey(llvm::StringRef name);

} // namespace tbe::ge

#endif // TBE_LIB_TRANSLATE_GE_DESCRIPTOR_H
