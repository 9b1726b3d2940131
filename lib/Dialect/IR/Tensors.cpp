#include "tbe/Dialect/IR/Tensors.h"

#include "mlir/IR/TypeUtilities.h"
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

LogicalResult tbe::verifyTensorType(TensorType type, EmitErrorFn emitError) {
  std::optional<DataType> dtype = toDataType(type.getElementType());
  if (!dtype)
    return emitError() << "D1: CANN has no data type for "
                       << type.getElementType()
                       << "; use one such as f16, f32, i32 or ui8";
  auto ranked = dyn_cast<RankedTensorType>(type);
  if (!ranked)
    return success();
  auto layout = dyn_cast_or_null<LayoutAttr>(ranked.getEncoding());
  if (ranked.getEncoding() && !layout)
    return emitError() << "the encoding of " << type << " is not a #tbe.layout";
  if (layout && layout.getRange() &&
      failed(layout.verifyEncoding(type.getShape(), type.getElementType(),
                                   emitError)))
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

DataType tbe::dataTypeOf(Value tensor) {
  return toDataType(getElementTypeOrSelf(tensor)).value_or(DataType::Undefined);
}

ArrayRef<int64_t> tbe::dimsOf(Value tensor) {
  return cast<TensorType>(tensor.getType()).getShape();
}

LayoutAttr tbe::blockingOf(Value tensor) {
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  auto layout =
      dyn_cast_or_null<LayoutAttr>(type ? type.getEncoding() : Attribute());
  if (!layout || keepsOrder(layout.getValue()))
    return {};
  return layout.getRange()
             ? LayoutAttr::get(layout.getContext(), layout.getValue())
             : layout;
}

std::optional<int64_t> tbe::storageBytes(ArrayRef<int64_t> dims, DataType dtype,
                                         LayoutAttr blocking) {
  absl::StatusOr<int64_t> bytes =
      blocking ? storageBytes(blocking.getValue(), toShape(dims), dtype)
               : byteSize(toShape(dims), dtype);
  return bytes.ok() ? std::optional(*bytes) : std::nullopt;
}

int64_t tbe::storageBytes(Value tensor) {
  return storageBytes(dimsOf(tensor), dataTypeOf(tensor), blockingOf(tensor))
      .value_or(0);
}

bool tbe::hasPadding(ArrayRef<int64_t> dims, LayoutAttr blocking) {
  return blocking && storageBytes(dims, DataType::Int8, blocking) !=
                         storageBytes(dims, DataType::Int8, {});
}

SmallVector<std::string> tbe::sourceNames(Location loc) {
  SmallVector<std::string> names;
  loc->walk([&](Location part) {
    auto named = dyn_cast<NameLoc>(part);
    if (named && !llvm::is_contained(names, named.getName().getValue()))
      names.push_back(named.getName().str());
    return WalkResult::advance();
  });
  if (auto place = loc->findInstanceOf<FileLineColLoc>();
      place && names.empty())
    names.push_back(llvm::formatv("line {0}", place.getLine()));
  return names;
}

std::string tbe::sourceName(Location loc) {
  return llvm::join(sourceNames(loc), ", ");
}
