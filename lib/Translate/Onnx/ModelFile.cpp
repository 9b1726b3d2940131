#include "ModelFile.h"

#include "google/protobuf/wire_format_lite.h"
#include "onnx/onnx_pb.h"
#include "llvm/Support/LEB128.h"
#include "llvm/Support/Path.h"

using namespace tbe;
using google::protobuf::internal::WireFormatLite;
using llvm::StringRef;
using onnx::TensorProto;

/// Less is cheaper to copy than to map.
static constexpr size_t kLargeBytes = 64 << 10;

namespace {
enum class Message : uint8_t { Model, Graph, Node, Attribute, Tensor };

/// Gives the new contents of a field, or nothing to drop it.
using Rewrite =
    llvm::function_ref<std::optional<std::string>(int number, StringRef bytes)>;
} // namespace

/// The ways from a model to its initializers and Constant nodes.
static constexpr std::tuple<Message, int, Message> kFields[] = {
    {Message::Model, onnx::ModelProto::kGraphFieldNumber, Message::Graph},
    {Message::Graph, onnx::GraphProto::kNodeFieldNumber, Message::Node},
    {Message::Graph, onnx::GraphProto::kInitializerFieldNumber,
     Message::Tensor},
    {Message::Node, onnx::NodeProto::kAttributeFieldNumber, Message::Attribute},
    {Message::Attribute, onnx::AttributeProto::kTFieldNumber, Message::Tensor}};

static std::string rewriteLargeFields(StringRef message, Rewrite rewrite) {
  std::string result;
  llvm::raw_string_ostream os(result);
  google::protobuf::io::CodedInputStream input(
      message.bytes_begin(), static_cast<int>(message.size()));
  size_t copied = 0;
  while (true) {
    size_t start = input.CurrentPosition();
    uint32_t tag = input.ReadTag();
    int length = 0;
    bool hasLength = WireFormatLite::GetTagWireType(tag) ==
                     WireFormatLite::WIRETYPE_LENGTH_DELIMITED;
    if (hasLength ? !input.ReadVarintSizeAsInt(&length) || !input.Skip(length)
                  : !WireFormatLite::SkipField(&input, tag))
      break;
    if (std::cmp_less(length, kLargeBytes))
      continue;
    os << message.slice(copied, start);
    copied = input.CurrentPosition();
    if (std::optional<std::string> contents =
            rewrite(WireFormatLite::GetTagFieldNumber(tag),
                    message.slice(copied - length, copied))) {
      llvm::encodeULEB128(tag, os);
      llvm::encodeULEB128(contents->size(), os);
      os << *contents;
    }
  }
  os << message.drop_front(copied);
  return result;
}

static std::string referToData(StringRef message, llvm::MemoryBufferRef file) {
  std::vector<std::pair<int, StringRef>> dropped;
  std::string rest =
      rewriteLargeFields(message, [&](int number, StringRef data) {
        dropped.emplace_back(number, data);
        return std::nullopt;
      });
  TensorProto tensor;
  if (dropped.size() != 1 || !tensor.ParseFromString(rest) ||
      tensor.has_raw_data() || !tensor.float_data().empty() ||
      tensor.data_location() == TensorProto::EXTERNAL)
    return message.str();
  // Packed floats are the same bytes as raw ones.
  auto [number, data] = dropped.front();
  if (number != TensorProto::kRawDataFieldNumber &&
      (number != TensorProto::kFloatDataFieldNumber ||
       tensor.data_type() != TensorProto::FLOAT))
    return message.str();
  tensor.set_data_location(TensorProto::EXTERNAL);
  auto add = [&](const char *key, std::string value) {
    onnx::StringStringEntryProto &entry = *tensor.add_external_data();
    entry.set_key(key);
    entry.set_value(std::move(value));
  };
  add("location", llvm::sys::path::filename(file.getBufferIdentifier()).str());
  add("offset", std::to_string(data.data() - file.getBufferStart()));
  add("length", std::to_string(data.size()));
  return tensor.SerializeAsString();
}

static std::string rewriteMessage(Message type, StringRef message,
                                  llvm::MemoryBufferRef file) {
  if (type == Message::Tensor)
    return referToData(message, file);
  return rewriteLargeFields(message, [&](int number, StringRef bytes) {
    for (auto [outer, field, inner] : kFields)
      if (outer == type && field == number)
        return rewriteMessage(inner, bytes, file);
    return bytes.str();
  });
}

std::string onnx_import::referToWeights(llvm::MemoryBufferRef file) {
  return rewriteMessage(Message::Model, file.getBuffer(), file);
}
