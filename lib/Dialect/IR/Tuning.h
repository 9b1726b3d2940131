// What a user has changed of the target's precision lists and fusions.

#ifndef TBE_LIB_DIALECT_IR_TUNING_H
#define TBE_LIB_DIALECT_IR_TUNING_H

#include "tbe/Target/OpStore.h"

#include "mlir/IR/BuiltinOps.h"

namespace tbe {

/// On a module: GE operators and their lists, as in `{Mul = "black"}`.
inline constexpr llvm::StringLiteral kMixlistAttr = "tbe.mixlist";
/// In the order of PrecisionList.
inline constexpr llvm::StringRef kListNames[] = {"grey", "white", "black"};

/// On a module: fusions, in lower case, and whether they may be used, as in
/// `{all = false, fixpipe = true}`.
inline constexpr llvm::StringLiteral kFusionSwitchesAttr =
    "tbe.fusion_switches";
inline constexpr llvm::StringLiteral kAllFusions = "all";

inline mlir::DictionaryAttr tuningAround(mlir::Operation *op,
                                         llvm::StringRef name) {
  auto module = op->getParentOfType<mlir::ModuleOp>();
  return module ? module->getAttrOfType<mlir::DictionaryAttr>(name) : nullptr;
}

inline std::optional<PrecisionList> readList(mlir::Attribute value) {
  auto name = llvm::dyn_cast_or_null<mlir::StringAttr>(value);
  const llvm::StringRef *found =
      llvm::find(kListNames, name ? name.strref() : "");
  if (found == std::end(kListNames))
    return std::nullopt;
  return static_cast<PrecisionList>(found - kListNames);
}

/// The list to which the module around `op` moves the operator `type`, if any.
inline std::optional<PrecisionList> chosenList(mlir::Operation *op,
                                               llvm::StringRef type) {
  mlir::DictionaryAttr lists = tuningAround(op, kMixlistAttr);
  return lists ? readList(lists.get(type)) : std::nullopt;
}

inline bool isSwitchedOff(mlir::Operation *op, llvm::StringRef fusion) {
  mlir::DictionaryAttr switches = tuningAround(op, kFusionSwitchesAttr);
  if (!switches)
    return false;
  auto isOn = switches.getAs<mlir::BoolAttr>(fusion.lower());
  if (!isOn)
    isOn = switches.getAs<mlir::BoolAttr>(kAllFusions);
  return isOn && !isOn.getValue();
}

/// Whether `attribute` is one of the two, and well formed.
inline bool isTuning(mlir::NamedAttribute attribute) {
  auto entries = llvm::dyn_cast<mlir::DictionaryAttr>(attribute.getValue());
  bool isMixlist = attribute.getName() == kMixlistAttr;
  return entries && (isMixlist || attribute.getName() == kFusionSwitchesAttr) &&
         llvm::all_of(entries, [&](mlir::NamedAttribute entry) {
           return isMixlist ? readList(entry.getValue()).has_value()
                            : llvm::isa<mlir::BoolAttr>(entry.getValue());
         });
}

} // namespace tbe

#endif // TBE_LIB_DIALECT_IR_TUNING_H
