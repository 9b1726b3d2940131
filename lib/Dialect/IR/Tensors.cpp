#include "tbe/Dialect/IR/Tensors.h"

#include "LargestShape.h"
#include "Memo.h"

#include "mlir/IR/TypeUtilities.h"
#include "tbe/Layout/Pack.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tbe;

Shape tbe::toShape(ArrayRef<int64_t> dims) {
  Shape shape(dims.begin(), dims.end());
  llvm::replace(shape, ShapedType::kDynamic, kUnknownDim);
  return shape;
}

Dims tbe::toDims(ShapeRef shape) {
  Dims dims(shape.begin(), shape.end());
  llvm::replace(dims, kUnknownDim, ShapedType::kDynamic);
  return dims;
}

using TypeGetter = Type (*)(MLIRContext *);

template <typename T>
static Type scalar(MLIRContext *context) {
  return T::get(context);
}

template <typename T>
static Type complexOf(MLIRContext *context) {
  return ComplexType::get(T::get(context));
}

template <unsigned Bits, auto Sign = IntegerType::Signless>
static Type integer(MLIRContext *context) {
  return IntegerType::get(context, Bits, Sign);
}

/// The data types that MLIR has, the common ones first.
static constexpr std::pair<DataType, TypeGetter> kBuiltinTypes[] = {
    {DataType::Float16, scalar<Float16Type>},
    {DataType::Float32, scalar<Float32Type>},
    {DataType::BFloat16, scalar<BFloat16Type>},
    {DataType::Float64, scalar<Float64Type>},
    {DataType::Int64, integer<64>},
    {DataType::Int32, integer<32>},
    {DataType::Int16, integer<16>},
    {DataType::Int8, integer<8>},
    {DataType::Bool, integer<1>},
    {DataType::UInt8, integer<8, IntegerType::Unsigned>},
    {DataType::UInt16, integer<16, IntegerType::Unsigned>},
    {DataType::UInt32, integer<32, IntegerType::Unsigned>},
    {DataType::UInt64, integer<64, IntegerType::Unsigned>},
    {DataType::Int4, integer<4>},
    {DataType::Int2, integer<2>},
    {DataType::UInt2, integer<2, IntegerType::Unsigned>},
    {DataType::UInt1, integer<1, IntegerType::Unsigned>},
    {DataType::Float8E5M2, scalar<Float8E5M2Type>},
    {DataType::Float8E4M3FN, scalar<Float8E4M3FNType>},
    {DataType::Float8E8M0, scalar<Float8E8M0FNUType>},
    {DataType::Float6E3M2, scalar<Float6E3M2FNType>},
    {DataType::Float6E2M3, scalar<Float6E2M3FNType>},
    {DataType::Float4E2M1, scalar<Float4E2M1FNType>},
    {DataType::Complex32, complexOf<Float16Type>},
    {DataType::Complex64, complexOf<Float32Type>},
    {DataType::Complex128, complexOf<Float64Type>}};

static TypeGetter findBuiltin(DataType dtype) {
  for (auto [known, get] : kBuiltinTypes)
    if (known == dtype)
      return get;
  return nullptr;
}

LogicalResult ElementType::verify(EmitErrorFn emitError, DataType dtype) {
  if (findBuiltin(dtype))
    return emitError() << "D1: MLIR has its own type for "
                       << StringRef(stringifyDataType(dtype)) << "; use that";
  return success();
}

Type tbe::toElementType(MLIRContext *context, DataType dtype) {
  TypeGetter get = findBuiltin(dtype);
  return get ? get(context) : ElementType::get(context, dtype);
}

std::optional<DataType> tbe::toDataType(Type element) {
  if (auto own = dyn_cast<ElementType>(element);
      own && !findBuiltin(own.getDataType()))
    return own.getDataType();
  for (auto [dtype, get] : kBuiltinTypes)
    if (get(element.getContext()) == element)
      return dtype;
  return std::nullopt;
}

static LogicalResult checkTensorType(TensorType type, EmitErrorFn emitError) {
  std::optional<DataType> dtype = toDataType(type.getElementType());
  if (!dtype)
    return emitError() << "D1: CANN has no data type for "
                       << type.getElementType()
                       << "; use one such as f16, f32, i32 or ui8";
  auto ranked = dyn_cast<RankedTensorType>(type);
  if (!ranked)
    return success();
  auto layout = dyn_cast_or_null<LayoutAttr>(ranked.getEncoding());
  auto sizes = dyn_cast_or_null<SizesAttr>(ranked.getEncoding());
  if (ranked.getEncoding() && !layout && !sizes)
    return emitError() << "the encoding of " << type << " is not a #tbe.layout";
  if ((sizes && failed(sizes.verifyEncoding(type.getShape(), {}, emitError))) ||
      (layout && (layout.getRange() || layout.getSizes()) &&
       failed(layout.verifyEncoding(type.getShape(), {}, emitError))))
    return failure();
  absl::StatusOr<Shape> storage = storageShape(
      layout ? layout.getValue() : Layout{}, toShape(type.getShape()));
  if (!storage.ok())
    return emitError() << messageOf(storage.status());
  if (!type.hasStaticShape() || bitWidth(*dtype) == 0)
    return success();
  if (absl::Status status = byteSize(*storage, *dtype).status(); !status.ok())
    return emitError() << "L13: " << messageOf(status) << "; split the tensor";
  return success();
}

LogicalResult tbe::verifyTensorType(TensorType type, EmitErrorFn emitError) {
  return verifyOnce(Memo::of(type.getContext()).validTypes, Type(type),
                    [&] { return checkTensorType(type, emitError); });
}

DataType tbe::dataTypeOf(Value tensor) {
  auto ranked = dyn_cast<RankedTensorType>(tensor.getType());
  return toDataType(ranked ? ranked.getElementType()
                           : getElementTypeOrSelf(tensor))
      .value_or(DataType::Undefined);
}

ArrayRef<int64_t> tbe::dimsOf(Value tensor) {
  return cast<RankedTensorType>(tensor.getType()).getShape();
}

static Attribute encodingOf(Type type) {
  auto ranked = dyn_cast<RankedTensorType>(type);
  return ranked ? ranked.getEncoding() : Attribute();
}

static SizesAttr formulasOf(Type type) {
  auto layout = dyn_cast_or_null<LayoutAttr>(encodingOf(type));
  return layout ? layout.getSizes()
                : dyn_cast_or_null<SizesAttr>(encodingOf(type));
}

Sizes tbe::sizesOf(Type tensor) {
  SizesAttr formulas = formulasOf(tensor);
  return formulas ? Sizes(formulas.getValues())
                  : Sizes(cast<RankedTensorType>(tensor).getShape());
}

bool tbe::hasKnownSizes(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor &&
         (ShapedType::isStaticShape(tensor.getShape()) || formulasOf(type));
}

bool tbe::isBounded(Value tensor) {
  SizesAttr formulas = formulasOf(tensor.getType());
  if (!formulas)
    return ShapedType::isStaticShape(dimsOf(tensor));
  return llvm::all_of(formulas.getValues(), [](const Size &size) {
    return size.bounds().max.has_value();
  });
}

ShapeRange tbe::rangeOf(ArrayRef<Size> sizes) {
  ShapeRange range;
  for (const Size &size : sizes) {
    Interval &bounds = range.emplace_back(size.bounds());
    bounds.min = std::max<int64_t>(bounds.min, 0);
  }
  return range;
}

RankedTensorType tbe::getTensorType(ArrayRef<Size> sizes, Type element,
                                    LayoutAttr layout) {
  Attribute encoding = layout;
  if (!isStatic(sizes) && !llvm::is_contained(sizes, Size::unknown())) {
    auto formulas = SizesAttr::get(element.getContext(), sizes);
    encoding = layout
                   ? Attribute(LayoutAttr::get(element.getContext(),
                                               layout.getValue(), {}, formulas))
                   : formulas;
  }
  return RankedTensorType::get(
      llvm::map_to_vector(sizes, [](const Size &size) { return size.dim(); }),
      element, encoding);
}

LayoutAttr tbe::layoutOf(Type tensor) {
  auto layout = dyn_cast_or_null<LayoutAttr>(encodingOf(tensor));
  if (!layout || !layout.getSizes())
    return layout;
  return remember(Memo::of(tensor.getContext()).layouts, tensor, [&] {
    return LayoutAttr::get(layout.getContext(), layout.getValue());
  });
}

LayoutAttr tbe::blockingOf(Value tensor) {
  LayoutAttr layout = layoutOf(tensor.getType());
  if (!layout || keepsOrder(layout.getValue()))
    return {};
  return layout.getRange()
             ? LayoutAttr::get(layout.getContext(), layout.getValue())
             : layout;
}

static std::optional<int64_t> bytesOf(ShapeRef shape, DataType dtype,
                                      LayoutAttr blocking) {
  absl::StatusOr<int64_t> bytes =
      blocking ? storageBytes(blocking.getValue(), shape, dtype)
               : byteSize(shape, dtype);
  return bytes.ok() ? std::optional(*bytes) : std::nullopt;
}

std::optional<int64_t> tbe::storageBytes(ArrayRef<Size> sizes, DataType dtype,
                                         LayoutAttr blocking) {
  return bytesOf(largestShape(sizes), dtype, blocking);
}

int64_t tbe::storageBytes(Value tensor) {
  return remember(Memo::of(tensor.getContext()).bytes, tensor.getType(), [&] {
    return storageBytes(sizesOf(tensor), dataTypeOf(tensor), blockingOf(tensor))
        .value_or(0);
  });
}

/// A shape that fills several tiles, and ends inside one wherever `sizes` may.
static Shape awkwardShape(ArrayRef<Size> sizes) {
  Shape shape;
  for (const Size &size : sizes) {
    int64_t alignment = 1;
    while (!size.isStatic() && alignment < 64 &&
           size.isMultipleOf(2 * alignment))
      alignment *= 2;
    shape.push_back(size.isStatic() ? size.dim() : 128 + alignment);
  }
  return shape;
}

bool tbe::hasPadding(ArrayRef<Size> sizes, LayoutAttr blocking) {
  Shape shape = awkwardShape(sizes);
  return blocking && bytesOf(shape, DataType::Int8, blocking) !=
                         bytesOf(shape, DataType::Int8, {});
}

bool tbe::packingKeepsBytes(ArrayRef<Size> sizes, const Layout &layout) {
  return packingIsIdentity(layout, awkwardShape(sizes));
}

SmallVector<std::string> tbe::sourceNames(Location loc) {
  SmallVector<std::string> names;
  loc->walk([&](Location part) {
    auto named = dyn_cast<NameLoc>(part);
    if (named && !llvm::is_contained(names, named.getName().getValue()))
      names.push_back(named.getName().str());
    return WalkResult::advance();
  });
  if (auto place =
          names.empty() ? loc->findInstanceOf<FileLineColLoc>() : nullptr)
    names.push_back("line " + std::to_string(place.getLine()));
  return names;
}

std::string tbe::sourceName(Location loc) {
  if (auto named = dyn_cast<NameLoc>(loc);
      named && isa<FileLineColRange, UnknownLoc>(named.getChildLoc()))
    return named.getName().str();
  return llvm::join(sourceNames(loc), ", ");
}
