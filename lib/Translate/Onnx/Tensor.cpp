// ONNX's element types and tensors.

#include "Node.h"
#include "tbe/Dialect/Transforms/Constants.h"
#include "tbe/Layout/Cast.h"

#include "mlir/IR/AsmState.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "onnx/onnx_pb.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace tbe;
using onnx::TensorProto;

static constexpr std::pair<int64_t, DataType> kTypes[] = {
    {TensorProto::FLOAT, DataType::Float32},
    {TensorProto::FLOAT16, DataType::Float16},
    {TensorProto::BFLOAT16, DataType::BFloat16},
    {TensorProto::DOUBLE, DataType::Float64},
    {TensorProto::INT8, DataType::Int8},
    {TensorProto::UINT8, DataType::UInt8},
    {TensorProto::INT16, DataType::Int16},
    {TensorProto::UINT16, DataType::UInt16},
    {TensorProto::INT32, DataType::Int32},
    {TensorProto::UINT32, DataType::UInt32},
    {TensorProto::INT64, DataType::Int64},
    {TensorProto::UINT64, DataType::UInt64},
    {TensorProto::BOOL, DataType::Bool}};

Type onnx_import::convertElementType(MLIRContext *context, int64_t onnxType) {
  for (auto [number, dtype] : kTypes)
    if (number == onnxType)
      return toElementType(context, dtype);
  return {};
}

std::string onnx_import::elementTypeName(int64_t onnxType) {
  const std::string &name =
      onnx::TensorProto_DataType_Name(static_cast<int>(onnxType));
  return name.empty() ? "number " + std::to_string(onnxType) : name;
}

/// The bytes of a tensor that lists its elements in a field of `held` values.
template <typename Field>
static std::string narrow(const Field &field, DataType held, DataType dtype) {
  std::string bytes(field.size() * byteWidth(dtype), '\0');
  // ONNX keeps the bits of a 16-bit float as an integer.
  bool asBits = isFloat(dtype) && !isFloat(held);
  castElements(held, field.data(), asBits ? DataType::UInt16 : dtype,
               bytes.data(), field.size());
  return bytes;
}

static std::string takeBytes(TensorProto &tensor, DataType dtype) {
  if (tensor.has_raw_data())
    return std::move(*tensor.mutable_raw_data());
  switch (dtype) {
  case DataType::Float32:
    return narrow(tensor.float_data(), dtype, dtype);
  case DataType::Float64:
    return narrow(tensor.double_data(), dtype, dtype);
  case DataType::Int64:
    return narrow(tensor.int64_data(), dtype, dtype);
  case DataType::UInt32:
  case DataType::UInt64:
    return narrow(tensor.uint64_data(), DataType::UInt64, dtype);
  default:
    return narrow(tensor.int32_data(), DataType::Int32, dtype);
  }
}

ElementsAttr onnx_import::convertTensor(TensorProto &tensor, Location loc) {
  auto refuse = [&](const Twine &message) {
    emitError(loc) << "tensor '" << tensor.name() << "' " << message;
    return ElementsAttr();
  };
  Type element = convertElementType(loc.getContext(), tensor.data_type());
  if (!element)
    return refuse("has the unsupported element type " +
                  elementTypeName(tensor.data_type()));
  if (tensor.data_location() == TensorProto::EXTERNAL)
    return refuse("is stored in an external file, which is not supported; save "
                  "the model as one file");
  DataType dtype = toDataType(element).value_or(DataType::Undefined);
  Shape shape(tensor.dims().begin(), tensor.dims().end());
  absl::StatusOr<int64_t> size = byteSize(shape, dtype);
  if (!size.ok())
    return refuse("is invalid: " + messageOf(size.status()));
  auto bytes = std::make_shared<std::string>(takeBytes(tensor, dtype));
  if (std::ssize(*bytes) != *size)
    return refuse("has " + Twine(bytes->size()) +
                  " bytes of data, but its shape needs " + Twine(*size));

  auto type = RankedTensorType::get(toDims(shape), element);
  if (type.getNumElements() <= kSmallConstantElements ||
      dtype == DataType::Bool)
    return toElements(type, {reinterpret_cast<const std::byte *>(bytes->data()),
                             bytes->size()});
  // A weight stays in the string that protobuf read it into.
  AsmResourceBlob blob(
      {bytes->data(), bytes->size()}, byteWidth(dtype),
      [bytes](void *, size_t, size_t) {}, /*dataIsMutable=*/false);
  std::string key = tensor.name();
  std::ranges::replace_if(key, [](char c) { return !llvm::isAlnum(c); }, '_');
  return DenseResourceElementsAttr::get(type, "w_" + key, std::move(blob));
}
