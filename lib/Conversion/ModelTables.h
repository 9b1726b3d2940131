// The constant tables of a compiled model, as tbe/Runtime/Model.h lays them
// out.

#ifndef TBE_LIB_CONVERSION_MODELTABLES_H
#define TBE_LIB_CONVERSION_MODELTABLES_H

#include "tbe/Dialect/IR/TbeOps.h"
#include "tbe/Runtime/Model.h"

namespace tbe {

struct ModelTables {
  TbeModelHeader header{.version = TbeModelVersion};
  std::vector<TbeLaunchEntry> launches;
  std::vector<TbeTensorEntry> tensors;
  std::vector<TbeAttributeEntry> attributes;
  std::vector<int64_t> integers;
  /// For each launch, where its back end's name starts in the text.
  Shape backends;
  std::string text;

  TbeSpan addText(llvm::StringRef value);
  TbeSpan addIntegers(ShapeRef values);

  /// A null descriptor is an absent tensor. Errors are reported at `loc`.
  mlir::FailureOr<TbeSpan> addTensors(llvm::ArrayRef<TensorDescAttr> descs,
                                      mlir::Location loc);

  /// Adds `launch`, and then its members.
  llvm::LogicalResult addLaunch(LaunchOp launch);

private:
  /// Appends `value` as TbeAttributeKind describes it.
  void flatten(mlir::Attribute value, Shape &numbers);
  mlir::FailureOr<TbeAttributeEntry> encode(CallAttribute attribute,
                                            mlir::Location loc);

  llvm::StringMap<TbeSpan> knownText;
  llvm::DenseMap<TensorDescAttr, TbeTensorEntry> knownTensors;
};

} // namespace tbe

#endif // TBE_LIB_CONVERSION_MODELTABLES_H
