// #tbe.tensor_desc and its parts. The rules are listed in docs/descriptor.md.

#include "Memo.h"
#include "tbe/Dialect/IR/Tensors.h"
#include "tbe/Layout/Cast.h"

using namespace mlir;
using namespace tbe;

static std::string spell(DenseI64ArrayAttr dims) {
  return stringifyShape(dims.asArrayRef());
}

static bool allAtLeast(DenseI64ArrayAttr dims, int64_t least) {
  return !dims ||
         llvm::all_of(dims.asArrayRef(), [&](int64_t d) { return d >= least; });
}

static ShapeRange toBounds(RangeAttr range) {
  return {range.getIntervals().begin(), range.getIntervals().end()};
}

LogicalResult PlacementAttr::verify(EmitErrorFn emitError, MemorySpace, DdrBase,
                                    int64_t offset) {
  if (offset < 0)
    return emitError() << "D9: the offset is " << offset
                       << "; use 0 or more, in bytes";
  return success();
}

LogicalResult SliceAttr::verify(EmitErrorFn emitError, DenseI64ArrayAttr valid,
                                DenseI64ArrayAttr offset,
                                DenseI64ArrayAttr thread,
                                DenseI64ArrayAttr total, int64_t index) {
  for (auto [name, dims, least] : {std::tuple{"valid", valid, 1},
                                   {"offset", offset, 0},
                                   {"thread", thread, 1},
                                   {"total", total, -1}})
    if (dims && (dims.empty() || !allAtLeast(dims, least)))
      return emitError() << "D10: `" << name << "` is " << dims
                         << "; give entries of " << least
                         << " or more, or leave it out";
  if (index < 0 || index > UINT32_MAX)
    return emitError() << "D10: `index` is " << index << "; use 0 to "
                       << UINT32_MAX;
  return success();
}

LogicalResult L1Attr::verify(EmitErrorFn emitError, std::optional<L1Fusion>,
                             std::optional<L1Staging> staging,
                             std::optional<int64_t> stagingSize, bool,
                             std::optional<int64_t> workspaceSize) {
  if (stagingSize.has_value() != (staging == L1Staging::Reserved))
    return emitError() << "D12: only `"
                       << (stagingSize ? "staging_size" : "staging = reserved")
                       << "` is given; give `staging = reserved` and "
                          "`staging_size` together";
  if (stagingSize.value_or(1) < 1)
    return emitError() << "D12: `staging_size` is " << *stagingSize
                       << "; use 1 or more";
  if (workspaceSize.value_or(0) < 0)
    return emitError() << "D12: `workspace_size` is " << *workspaceSize
                       << "; use 0 or more";
  return success();
}

LogicalResult ConstAttr::verify(EmitErrorFn emitError, DenseElementsAttr value,
                                RangeAttr range) {
  if (value && range)
    return emitError()
           << "D6: a constant has both a value and a range; keep one";
  if (value && value.getType().getRank() != 1)
    return emitError() << "D7: the value has rank " << value.getType().getRank()
                       << "; list the elements as a vector";
  return success();
}

LogicalResult ParamAttr::verify(EmitErrorFn emitError, ParamKind kind,
                                ArrayRef<TensorDescAttr> tensors) {
  if ((tensors.empty() && kind != ParamKind::Optional) ||
      (tensors.size() > 1 && kind != ParamKind::Variadic))
    return emitError() << "D16: "
                       << (kind == ParamKind::Optional ? "an " : "a ")
                       << stringifyParamKind(kind) << " parameter has "
                       << tensors.size()
                       << " tensors; only an optional one may have none, and "
                          "only a variadic one several";
  return success();
}

/// The size of axis C that the origin shape gives.
static std::optional<int64_t> computeChannels(TensorType tensor,
                                              const Layout &layout) {
  size_t axis = axisNames(layout.origin).find('C');
  if (!tensor.hasRank() || axis == std::string_view::npos)
    return std::nullopt;
  absl::StatusOr<Shape> shape = expandRank(layout, toShape(tensor.getShape()));
  if (!shape.ok() || (*shape)[axis] < 0)
    return std::nullopt;
  return (*shape)[axis];
}

/// The storage range that follows from the origin range, if one does.
static std::optional<ShapeRange> computeBounds(TensorType tensor,
                                               LayoutAttr layout,
                                               DenseI64ArrayAttr irregular) {
  RangeAttr range = layout.getRange();
  if (!range)
    return std::nullopt;
  if (!tensor.hasRank() ||
      (range.getIntervals().empty() && tensor.getRank() > 0))
    return ShapeRange();
  if (irregular)
    return widestRange(irregular.asArrayRef());
  absl::StatusOr<ShapeRange> bounds =
      storageRange(layout.getValue(), range.getIntervals());
  return bounds.ok() ? std::optional(*bounds) : std::nullopt;
}

namespace {
/// Checks a descriptor's parts against each other.
struct DescChecker {
  EmitErrorFn emitError;
  TensorType tensor;
  LayoutAttr layout;
  DenseI64ArrayAttr irregular;
  /// Set by `checkShapes`, unless the rank is unknown.
  std::optional<Shape> storage;

  LogicalResult checkShapes(bool placeholder);
  LogicalResult checkRanges(RangeAttr stated) const;
  LogicalResult checkValueRange(RangeAttr range) const;
  LogicalResult checkConstant(ConstAttr constant) const;
  LogicalResult checkSliceRank(SliceAttr slice) const;

  std::optional<int64_t> elementCount() const {
    if (!storage || !byteSize(*storage, DataType::Int8).ok())
      return std::nullopt;
    return numElements(*storage);
  }
};
} // namespace

LogicalResult DescChecker::checkShapes(bool placeholder) {
  if (auto ranked = dyn_cast<RankedTensorType>(tensor);
      ranked && ranked.getEncoding())
    return emitError() << "D2: the shape has the encoding "
                       << ranked.getEncoding()
                       << "; give the layout beside the shape";
  if (failed(verifyTensorType(tensor, emitError)) ||
      failed(LayoutAttr::verify(emitError, layout.getValue(), layout.getRange(),
                                {})))
    return failure();
  if (layout.getSizes())
    return emitError() << "D2: the layout has `sizes`, which CANN cannot say; "
                          "give a `range`";
  if (!tensor.hasRank()) {
    if (irregular)
      return emitError() << "D2: the rank is unknown, but the storage shape is "
                         << spell(irregular) << "; remove `irregular_storage`";
    return success();
  }
  if (placeholder)
    return emitError() << "D2: a placeholder has the shape "
                       << stringifyShape(toShape(tensor.getShape()))
                       << "; write `*`";

  absl::StatusOr<Shape> computed =
      storageShape(layout.getValue(), toShape(tensor.getShape()));
  if (!computed.ok() && (!irregular || hasShapeRule(layout.getValue())))
    return emitError() << messageOf(computed.status());
  storage = irregular ? Shape(irregular.asArrayRef().begin(),
                              irregular.asArrayRef().end())
                      : *computed;
  if (irregular && computed.ok() && *computed == *storage)
    return emitError() << "D3: `irregular_storage` is " << spell(irregular)
                       << ", which the layout gives anyway; remove it";
  if (!allAtLeast(irregular, kUnknownDim) || storage->size() > kMaxRank + 2)
    return emitError() << "D3: `irregular_storage` is " << irregular
                       << "; give sizes, or -1 for an unknown one";
  DataType dtype =
      toDataType(tensor.getElementType()).value_or(DataType::Undefined);
  if (absl::Status status = byteSize(*storage, dtype).status();
      !status.ok() && isStatic(*storage) && bitWidth(dtype) != 0)
    return emitError() << "L13: " << messageOf(status) << "; split the tensor";
  return success();
}

LogicalResult DescChecker::checkRanges(RangeAttr stated) const {
  // CANN tells an empty range from none, whatever the rank.
  auto isSet = [](RangeAttr range) {
    return range && !range.getIntervals().empty();
  };
  if (!storage && (isSet(layout.getRange()) || isSet(stated)))
    return emitError() << "D2: the rank is unknown, but a range bounds dims; "
                          "use `[]` or no range";
  std::optional<ShapeRange> computed = computeBounds(tensor, layout, irregular);
  if (isSet(layout.getRange())) {
    ShapeRange bounds = toBounds(layout.getRange());
    absl::Status status = verifyRange(toShape(tensor.getShape()), bounds);
    if (status.ok() && !computed)
      status = storageRange(layout.getValue(), bounds).status();
    if (!status.ok())
      return emitError() << "L15: " << messageOf(status);
  }
  if (stated && computed == toBounds(stated))
    return emitError() << "D4: `storage_range` is " << stated
                       << ", which the origin range gives anyway; remove it";
  if (!isSet(stated) || !storage)
    return success();
  ShapeRange bounds = toBounds(stated);
  if (absl::Status status = verifyRange(*storage, bounds); !status.ok())
    return emitError() << "D4: in the storage range, " << messageOf(status);
  if (computed && !computed->empty() && !irregular &&
      !std::ranges::equal(bounds, *computed, &Interval::contains))
    return emitError() << "D4: the storage range is " << stringifyRange(bounds)
                       << ", but the origin range reaches "
                       << stringifyRange(*computed) << "; widen it to that";
  return success();
}

LogicalResult DescChecker::checkValueRange(RangeAttr range) const {
  if (!range)
    return success();
  ArrayRef<Interval> bounds = range.getIntervals();
  for (const Interval &interval : bounds)
    if (interval.max && *interval.max < interval.min)
      return emitError() << "D8: a value lies in " << interval.min << ":"
                         << *interval.max << "; put the lower bound first";
  int64_t count = elementCount().value_or(std::ssize(bounds));
  if (bounds.empty() || std::ssize(bounds) != count)
    return emitError() << "D8: a value range bounds " << bounds.size()
                       << " elements, but the tensor has " << count
                       << "; give bounds for each, or no range";
  return success();
}

LogicalResult DescChecker::checkConstant(ConstAttr constant) const {
  if (!constant)
    return success();
  DenseElementsAttr value = constant.getValue();
  if (!value)
    return checkValueRange(constant.getRange());
  Type element = tensor.getElementType();
  if (value.getElementType() != element)
    return emitError() << "D7: the value has elements of "
                       << value.getElementType() << "; give it as " << element;
  if (!isCastable(toDataType(element).value_or(DataType::Undefined)))
    return emitError() << "D7: CANN cannot hold a constant of " << element
                       << "; leave the value unknown with `<>`";
  if (int64_t count = elementCount().value_or(value.size());
      count != value.size())
    return emitError() << "D7: the value has " << value.size()
                       << " elements; give one for each of the tensor's "
                       << count;
  return success();
}

LogicalResult DescChecker::checkSliceRank(SliceAttr slice) const {
  if (!slice || !storage)
    return success();
  // CANN stores a scalar as [1].
  auto rank = std::max<int64_t>(std::ssize(*storage), 1);
  for (DenseI64ArrayAttr dims : {slice.getValid(), slice.getOffset(),
                                 slice.getThread(), slice.getTotal()})
    if (dims && dims.size() != rank)
      return emitError() << "D10: the slice has " << dims.size()
                         << " dims; give one for each of the storage shape "
                         << stringifyShape(*storage);
  return success();
}

/// The first key that says no more than its absence would.
static StringRef findIdleKey(PlacementAttr place, SliceAttr slice, L1Attr l1) {
  if (place && place.getSpace() == MemorySpace::DDR &&
      place.getBase() == DdrBase::Workspace && place.getOffset() == 0)
    return "placement";
  if (slice && slice == SliceAttr::get(slice.getContext(), {}, {}, {}, {}, 0))
    return "slice";
  return l1 && l1 == L1Attr::get(l1.getContext(), {}, {}, {}, false, {}) ? "l1"
                                                                         : "";
}

LogicalResult TensorDescAttr::verify(
    EmitErrorFn emitError, TensorType tensor, LayoutAttr layout, StringAttr,
    DenseI64ArrayAttr irregular, RangeAttr storageRange,
    std::optional<int64_t> cAxis, ConstAttr constant, RangeAttr valueRange,
    PlacementAttr placement, SliceAttr slice, L1Attr l1,
    std::optional<AtomicKind>, std::optional<bool>, std::optional<bool>, bool,
    bool placeholder, bool) {
  if (!tensor || !layout)
    return emitError()
           << "D2: a descriptor lacks its shape or layout; give both";
  DescChecker checker{emitError, tensor, layout, irregular};
  if (failed(checker.checkShapes(placeholder)) ||
      failed(checker.checkRanges(storageRange)) ||
      failed(checker.checkConstant(constant)) ||
      failed(checker.checkValueRange(valueRange)) ||
      failed(checker.checkSliceRank(slice)))
    return failure();
  if (cAxis &&
      (*cAxis < 0 || cAxis == computeChannels(tensor, layout.getValue())))
    return emitError()
           << "D5: `c_axis` is " << *cAxis
           << "; give it only as a size that differs from the shape's";
  if (StringRef key = findIdleKey(placement, slice, l1); !key.empty())
    return emitError() << "D17: `" << key << "` holds only defaults; remove it";
  return success();
}

LogicalResult TensorDescAttr::verifyAll(EmitErrorFn emitError) const {
  if (ConstAttr part = getConstant();
      part &&
      failed(ConstAttr::verify(emitError, part.getValue(), part.getRange())))
    return failure();
  if (PlacementAttr part = getPlacement();
      part && failed(PlacementAttr::verify(emitError, part.getSpace(),
                                           part.getBase(), part.getOffset())))
    return failure();
  if (SliceAttr part = getSlice();
      part && failed(SliceAttr::verify(emitError, part.getValid(),
                                       part.getOffset(), part.getThread(),
                                       part.getTotal(), part.getIndex())))
    return failure();
  if (L1Attr part = getL1();
      part &&
      failed(L1Attr::verify(emitError, part.getFusion(), part.getStaging(),
                            part.getStagingSize(), part.getUsesWorkspace(),
                            part.getWorkspaceSize())))
    return failure();
  return verify(emitError, getTensor(), getLayout(), getName(),
                getIrregularStorage(), getStorageRange(), getCAxis(),
                getConstant(), getValueRange(), getPlacement(), getSlice(),
                getL1(), getAtomic(), getFromConst(), getFirstLayer(),
                getNullOutput(), getPlaceholderShape(), getListShapes());
}

/// An input's window lies in the tensor, and an output in its window. Without
/// `valid`, the window is one thread's share or else the whole tensor.
static LogicalResult verifyWindow(TensorDescAttr desc, EmitErrorFn emitError,
                                  bool isOutput) {
  SliceAttr slice = desc.getSlice();
  std::optional<Shape> storage = slice ? desc.getStorageShape() : std::nullopt;
  if (!storage)
    return success();
  // CANN stores a scalar as [1].
  if (storage->empty())
    storage = {1};
  for (auto [i, dim] : llvm::enumerate(*storage)) {
    if (dim == kUnknownDim)
      continue;
    int64_t part = slice.getThread() ? slice.getThread()[i] : dim, whole = dim;
    if (part > dim)
      return emitError() << "D11: on storage dim " << i << ", a thread has "
                         << part << " of " << dim
                         << " elements; shrink `thread`";
    if (DenseI64ArrayAttr valid = slice.getValid()) {
      part = isOutput ? dim : valid[i];
      whole = isOutput ? valid[i] : dim;
    }
    int64_t offset = slice.getOffset() ? slice.getOffset()[i] : 0;
    if (offset > whole - part)
      return emitError() << "D11: on storage dim " << i << ", " << part
                         << " elements at offset " << offset
                         << " do not fit in " << whole
                         << "; move or resize the window";
  }
  return success();
}

/// The first key of `desc` that only the other direction can have.
static StringRef findMisplacedKey(TensorDescAttr desc, bool isOutput) {
  if (!isOutput)
    return desc.getAtomic()       ? "atomic"
           : desc.getNullOutput() ? "null_output"
                                  : "";
  if (desc.getConstant())
    return "constant";
  if (desc.getFromConst())
    return "from_const";
  if (desc.getFirstLayer())
    return "first_layer";
  return desc.getL1() && desc.getL1().getStaging() ? "staging" : "";
}

LogicalResult TensorDescAttr::verifyUse(EmitErrorFn emitError,
                                        bool isOutput) const {
  if (failed(verifyAll(emitError)) ||
      failed(verifyWindow(*this, emitError, isOutput)))
    return failure();
  if (StringRef key = findMisplacedKey(*this, isOutput); !key.empty())
    return emitError() << "D15: `" << key << "` describes "
                       << (isOutput ? "an input" : "an output")
                       << ", but this is "
                       << (isOutput ? "an output" : "an input")
                       << "; remove it";
  if (isOutput || !getPlacement() ||
      getPlacement().getSpace() != MemorySpace::L1)
    return success();
  if (!getL1() || !getL1().getFusion())
    return emitError()
           << "D13: an input is in L1 without L1 fusion; add "
              "`l1 = <fusion = depth>` or `breadth`, or place it in DDR";
  if (Format format = getStorageFormat();
      format == Format::NC1HWC0_C04 || format == Format::FRACTAL_Z_C04)
    return emitError() << "D14: an input in L1 is "
                       << StringRef(stringifyFormat(format))
                       << "; use a format without C04, or place it in DDR";
  return success();
}

DataType TensorDescAttr::getDataType() const {
  return toDataType(getTensor().getElementType()).value_or(DataType::Undefined);
}

std::optional<Shape> TensorDescAttr::getOriginShape() const {
  if (!getTensor().hasRank())
    return std::nullopt;
  return toShape(getTensor().getShape());
}

std::optional<Shape> TensorDescAttr::getStorageShape() const {
  if (DenseI64ArrayAttr stated = getIrregularStorage())
    return Shape(stated.asArrayRef().begin(), stated.asArrayRef().end());
  std::optional<Shape> origin = getOriginShape();
  if (!origin)
    return std::nullopt;
  return storageShape(getLayout().getValue(), *origin).value_or(Shape());
}

std::optional<ShapeRange> TensorDescAttr::getOriginBounds() const {
  RangeAttr range = getLayout().getRange();
  return range ? std::optional(toBounds(range)) : std::nullopt;
}

std::optional<ShapeRange> TensorDescAttr::getStorageBounds() const {
  if (RangeAttr stated = getStorageRange())
    return toBounds(stated);
  return computeBounds(getTensor(), getLayout(), getIrregularStorage());
}

std::optional<int64_t> TensorDescAttr::getByteSize() const {
  return remember(Memo::of(getContext()).descBytes, *this, [&] {
    absl::StatusOr<int64_t> bytes =
        byteSize(getStorageShape().value_or(Shape{kUnknownDim}), getDataType());
    return bytes.ok() ? std::optional(*bytes) : std::nullopt;
  });
}

std::optional<int64_t> TensorDescAttr::getChannels() const {
  return getCAxis() ? getCAxis()
                    : computeChannels(getTensor(), getLayout().getValue());
}
