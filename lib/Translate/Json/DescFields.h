// A descriptor as the op compiler spells it.

#ifndef TBE_LIB_TRANSLATE_JSON_DESCFIELDS_H
#define TBE_LIB_TRANSLATE_JSON_DESCFIELDS_H

#include "Fields.h"
#include "tbe/Dialect/IR/TensorDescBuilder.h"

namespace tbe::op_json {

/// The shapes and ranges of a descriptor, with CANN's sentinels.
struct SpelledShapes {
  explicit SpelledShapes(TensorDescAttr desc);

  Shape origin, storage;
  /// Empty if absent.
  Shape valid, offset, thread;
  /// Each is absent if it is not set.
  std::optional<ShapeRange> originRange, storageRange;
};

json::Array toJson(ShapeRef shape);
json::Array toJson(ShapeRangeRef range);

/// An entry of `input_desc` or `output_desc`, without the keys of its edge.
json::Object writeDesc(TensorDescAttr desc, bool isOutput);

/// The keys of the Python dict, but for `const_value`.
json::Object pythonFields(TensorDescAttr desc, bool isOutput);

/// The reverse of `writeDesc`. The operator's type and attributes decide what a
/// descriptor alone cannot say.
struct OperatorFacts {
  llvm::StringRef type;
  std::optional<RnnSizes> rnn;
  std::optional<Chip> chip;
};
mlir::FailureOr<TensorDescAttr> readDesc(Fields &fields, bool isOutput,
                                         const OperatorFacts &facts);

/// Sets the formats and shapes of `builder`. Neither JSON states which axes a
/// low-rank tensor has, so the storage shape is asked.
void setLayout(TensorDescBuilder &builder, Layout layout, const Shape &origin,
               const std::optional<Shape> &storage, const OperatorFacts &facts);

/// Builds and verifies an operand, whose storage shape came from `shapeKey`.
mlir::FailureOr<TensorDescAttr> buildChecked(const TensorDescBuilder &builder,
                                             Fields &fields,
                                             llvm::StringRef shapeKey,
                                             bool isOutput);

/// Widens a range that bounds only the unknown dims. Empty if it says no more
/// than the shape does.
std::optional<ShapeRange> completeRange(const std::optional<ShapeRange> &range,
                                        ShapeRef shape);

} // namespace tbe::op_json

#endif // TBE_LIB_TRANSLATE_JSON_DESCFIELDS_H
