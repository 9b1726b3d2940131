#include "tbe/Dialect/IR/TensorDescBuilder.h"

#include "tbe/Dialect/IR/Tensors.h"

using namespace mlir;
using namespace tbe;

static constexpr int64_t kUnknownRank = -2, kPlaceholder = -3;

static bool hasRank(const Shape &shape) {
  return shape != Shape{kUnknownRank} && shape != Shape{kPlaceholder};
}

TensorDescBuilder &TensorDescBuilder::value(DenseElementsAttr elements) {
  auto flat =
      RankedTensorType::get({elements.size()}, elements.getElementType());
  return constant(ConstAttr::get(context, elements.reshape(flat), RangeAttr()));
}

Layout TensorDescBuilder::completeLayout() const {
  Layout layout = arrangement;
  if (layout.c0 || !takesC0(layout.storage) || keepsOrder(layout) ||
      !hasShapeRule(layout))
    return layout;
  layout.c0 = tiles.c0(dtype);
  if (!storage || storage->empty() || bitWidth(dtype) == 0)
    return layout;
  // The storage shape may show another C0 that CANN has for this type: that of
  // the chips before the 950, or one 32-byte block.
  for (int64_t c0 : {tiles.c0(dtype), Chip::usualC0(dtype),
                     int64_t{256} / bitWidth(dtype)}) {
    Layout candidate = layout;
    candidate.c0 = c0;
    if (layout.storage == Format::ND_RNN_BIAS
            ? tbe::storageShape(candidate, origin).value_or(Shape()) == *storage
            : storage->back() == c0)
      return candidate;
  }
  return layout;
}

absl::StatusOr<Shape> TensorDescBuilder::computeStorageShape() const {
  return hasRank(origin) ? tbe::storageShape(completeLayout(), origin) : origin;
}

bool TensorDescBuilder::storageIsRegular() const {
  absl::StatusOr<Shape> expected = computeStorageShape();
  // CANN stores a scalar as [1].
  return !storage ||
         (expected.ok() && (*storage == *expected ||
                            (expected->empty() && *storage == Shape{1})));
}

bool TensorDescBuilder::fitsStorageShape() const {
  return storageIsRegular() ||
         (hasRank(origin) && (irregular || !hasShapeRule(arrangement)));
}

FailureOr<TensorDescAttr>
TensorDescBuilder::build(EmitErrorFn emitError) const {
  if (hasRank(origin) &&
      llvm::any_of(origin, [](int64_t d) { return d < kUnknownDim; }))
    return emitError() << "D2: the origin shape is " << stringifyShape(origin)
                       << "; give sizes, or -1 for an unknown one";
  Layout layout = completeLayout();
  DenseI64ArrayAttr stated;
  if (storage && !storageIsRegular()) {
    if (absl::StatusOr<Shape> expected = computeStorageShape();
        expected.ok() && !fitsStorageShape())
      return emitError() << "D3: the storage shape is "
                         << stringifyShape(*storage) << ", but "
                         << StringRef(stringifyFormat(layout.origin)) << " "
                         << stringifyShape(origin) << " as "
                         << StringRef(stringifyFormat(layout.storage)) << " is "
                         << stringifyShape(*expected) << "; use that";
    stated = DenseI64ArrayAttr::get(context,
                                    ArrayRef(storage->data(), storage->size()));
  }

  auto range = [&](const std::optional<ShapeRange> &bounds) {
    return bounds ? RangeAttr::get(context,
                                   ArrayRef(bounds->data(), bounds->size()))
                  : RangeAttr();
  };
  Type element = toElementType(context, dtype);
  TensorType tensor =
      hasRank(origin)
          ? TensorType(RankedTensorType::get(toDims(origin), element))
          : UnrankedTensorType::get(element);
  auto layoutAttr =
      LayoutAttr::getChecked(emitError, context, layout, range(originBounds));
  auto placementAttr = PlacementAttr::getChecked(
      emitError, context, place.space, place.base, place.offset);
  if (!layoutAttr || !placementAttr)
    return failure();
  auto make = [&](RangeAttr statedRange,
                  std::optional<int64_t> statedChannels) {
    return TensorDescAttr::getChecked(
        emitError, context, tensor, layoutAttr,
        operandName.empty() ? StringAttr()
                            : StringAttr::get(context, operandName),
        stated, statedRange, statedChannels, constantInfo,
        valueBounds.empty() ? RangeAttr() : range(valueBounds),
        place == Place{} ? PlacementAttr() : placementAttr, window, l1Info,
        atomicKind, isFromConst, isFirstLayer, isNullOutput,
        origin == Shape{kPlaceholder}, shapesAreLists);
  };

  // What the rest implies is not stated again.
  TensorDescAttr desc = make({}, {});
  if (desc)
    desc = make(storageBounds == desc.getStorageBounds() ? RangeAttr()
                                                         : range(storageBounds),
                cAxis == desc.getChannels() ? std::nullopt : cAxis);
  if (!desc || failed(desc.verifyAll(emitError)))
    return failure();
  return desc;
}

FailureOr<TensorDescAttr> TensorDescBuilder::build(Location loc) const {
  return build([&] { return mlir::emitError(loc); });
}
