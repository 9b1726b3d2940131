#include "Tensor.h"

#include "Transforms/Constants.h"
#include "tbe/Layout/Cast.h"

#include "mlir/IR/AsmState.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "onnx/onnx_pb.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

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

/// Whether `file` lies below the model's folder, once all links are followed. A
/// download cache links both to files in one other folder.
static bool isBesideModel(StringRef file, StringRef model) {
  namespace fs = llvm::sys::fs;
  SmallString<128> real, folder(model), linked, named;
  llvm::sys::path::remove_filename(folder);
  if (fs::real_path(file, real) || fs::real_path(model, linked) ||
      fs::real_path(folder.empty() ? "." : folder.str(), named))
    return false;
  return llvm::any_of(
      std::array{named.str(), llvm::sys::path::parent_path(linked)},
      [&](StringRef root) {
        return real.starts_with((root.rtrim('/') + "/").str());
      });
}

static std::string wrongSize(uint64_t found, uint64_t needed) {
  return ("has " + Twine(found) + " bytes of data, but its shape needs " +
          Twine(needed))
      .str();
}

std::string onnx_import::externalPath(const TensorProto &tensor,
                                      StringRef model) {
  StringRef location;
  for (const auto &entry : tensor.external_data())
    if (entry.key() == "location")
      location = entry.value();
  SmallString<128> path(llvm::sys::path::parent_path(model));
  llvm::sys::path::append(path, location);
  return path.str().str();
}

static llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
mapExternal(const TensorProto &tensor, StringRef model, uint64_t bytes) {
  llvm::StringMap<std::string> keys = {{"offset", "0"},
                                       {"length", std::to_string(bytes)}};
  for (const auto &entry : tensor.external_data())
    keys[entry.key()] = entry.value();
  auto refuse = [&](const Twine &why) {
    return llvm::createStringError("is stored in '" + keys["location"] + "', " +
                                   why);
  };
  uint64_t offset = 0, length = 0, size = 0;
  if (!llvm::to_integer(keys["offset"], offset, 10) ||
      !llvm::to_integer(keys["length"], length, 10))
    return refuse("with an offset or a length that is no number");
  if (length != bytes)
    return llvm::createStringError(wrongSize(length, bytes));
  std::string path = onnx_import::externalPath(tensor, model);
  bool isAbsolute = llvm::sys::path::is_absolute(keys["location"]);
  if (std::error_code error = llvm::sys::fs::file_size(path, size);
      error && !isAbsolute)
    return refuse("which cannot be read: " + error.message());
  if (isAbsolute || !isBesideModel(path, model) ||
      !llvm::sys::fs::is_regular_file(path))
    return refuse("which is no file inside the model's folder");
  if (offset > size || bytes > size - offset)
    return refuse("which is cut short: it has " + Twine(size) + " bytes");
  return llvm::errorOrToExpected(
      llvm::MemoryBuffer::getFileSlice(path, bytes, offset));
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
  DataType dtype = toDataType(element).value_or(DataType::Undefined);
  Shape shape(tensor.dims().begin(), tensor.dims().end());
  absl::StatusOr<int64_t> size = byteSize(shape, dtype);
  if (!size.ok())
    return refuse("is invalid: " + messageOf(size.status()));
  std::shared_ptr<const void> owner;
  StringRef bytes;
  if (tensor.data_location() == TensorProto::EXTERNAL) {
    auto file = mapExternal(
        tensor, loc->findInstanceOf<FileLineColLoc>().getFilename(), *size);
    if (!file)
      return refuse(llvm::toString(file.takeError()));
    bytes = (*file)->getBuffer();
    owner = std::move(*file);
  } else {
    auto text = std::make_shared<std::string>(takeBytes(tensor, dtype));
    bytes = *text;
    owner = text;
  }
  if (std::ssize(bytes) != *size)
    return refuse(wrongSize(bytes.size(), *size));

  auto type = RankedTensorType::get(toDims(shape), element);
  if (type.getNumElements() <= kSmallConstantElements ||
      dtype == DataType::Bool)
    return toElements(type, {reinterpret_cast<const std::byte *>(bytes.data()),
                             bytes.size()});
  // A weight stays where it was read.
  bool isAligned =
      llvm::isAddrAligned(llvm::Align(byteWidth(dtype)), bytes.data());
  AsmResourceBlob blob(
      {bytes.data(), bytes.size()}, isAligned ? byteWidth(dtype) : 1,
      [owner](void *, size_t, size_t) {}, /*dataIsMutable=*/false);
  std::string key = tensor.name();
  std::ranges::replace_if(key, [](char c) { return !llvm::isAlnum(c); }, '_');
  return DenseResourceElementsAttr::get(type, "w_" + key, std::move(blob));
}
