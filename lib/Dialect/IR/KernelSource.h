// What marks a group or a launch as a kernel that we generate.

#ifndef TBE_LIB_DIALECT_IR_KERNELSOURCE_H
#define TBE_LIB_DIALECT_IR_KERNELSOURCE_H

#include "tbe/Dialect/IR/TbeOps.h"

namespace tbe {

/// The `rule` of such a tbe.fused, and the back end of its launch.
inline constexpr llvm::StringLiteral kGeneratedRule = "AscendC",
                                     kGeneratedBackend = "ascendc";
inline constexpr llvm::StringLiteral kSourceAttr = "tbe.source";

inline bool isGenerated(mlir::Operation *op) {
  auto group = llvm::dyn_cast<FusedOp>(op);
  auto launch = llvm::dyn_cast<LaunchOp>(op);
  return group ? group.getRule() == kGeneratedRule
               : launch && launch.isGroup() &&
                     launch.getBackendName() == kGeneratedBackend;
}

struct KernelSource {
  /// Empty if `value` is null or malformed.
  static std::optional<KernelSource> read(mlir::Attribute value) {
    auto keys = llvm::dyn_cast_or_null<mlir::DictionaryAttr>(value);
    if (!keys)
      return std::nullopt;
    KernelSource source{keys.getAs<mlir::StringAttr>("name"),
                        keys.getAs<mlir::StringAttr>("text"),
                        keys.getAs<mlir::StringAttr>("facts")};
    return source.name && source.text && source.facts ? std::optional(source)
                                                      : std::nullopt;
  }

  mlir::DictionaryAttr write() const {
    return mlir::DictionaryAttr::get(
        text.getContext(), {{"facts", facts}, {"name", name}, {"text", text}});
  }

  /// It ends in a digest of the text, so no other kernel's binary is taken for
  /// it.
  mlir::StringAttr name;
  /// The contents of its `.cpp`, and of its `.json`.
  mlir::StringAttr text, facts;
};

} // namespace tbe

#endif // TBE_LIB_DIALECT_IR_KERNELSOURCE_H
