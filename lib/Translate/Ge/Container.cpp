#include "Container.h"
#include "../ByteOrderMark.h"

#include "Dialect/IR/Limits.h"
#include "tbe/Translate/Ge.h"

#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/text_format.h"
#include "nlohmann/json.hpp"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::ge;
namespace pb = google::protobuf;
using Json = nlohmann::json;

static constexpr StringRef kOmMagic = "IMOD";

static bool isJson(StringRef contents) {
  // A binary model whose name has 123 bytes also starts with a newline and `{`.
  return llvm::Regex("^[[:space:]]*\\{[[:space:]]*\"")
      .match(contents.take_front(256));
}

static bool isText(StringRef contents) {
  return llvm::Regex("^([[:space:]]|#[^\n]*\n)*"
                     "(name|version|custom_version|graph|attr)[[:space:]]*[:{]",
                     llvm::Regex::IgnoreCase)
      .match(contents.take_front(4096));
}

bool tbe::isGeGraph(StringRef contents) {
  contents.consume_front(kUtf8Mark);
  // The first tag of a binary one: its name, or else its graphs. An ONNX model
  // has a number as its field 1.
  return contents.starts_with(kOmMagic) || isJson(contents) ||
         isText(contents) || contents.starts_with("\x0a") ||
         contents.starts_with(":") || isUtf16(contents);
}

static LogicalResult parseText(StringRef text, ModelDef &model,
                               FileLineColLoc file) {
  struct Errors : pb::io::ErrorCollector {
    explicit Errors(FileLineColLoc file) : file(file) {}
    void AddError(int line, int column, const std::string &message) override {
      if (!std::exchange(reported, true))
        emitError(FileLineColLoc::get(file.getFilename(), line + 1, column + 1))
            << "this GE graph is cut short or malformed: " << message;
    }
    FileLineColLoc file;
    bool reported = false;
  } errors(file);
  pb::TextFormat::Parser parser;
  parser.RecordErrorsTo(&errors);
  parser.AllowUnknownField(true);
  parser.SetRecursionLimit(kMaxNesting);
  parser.AllowCaseInsensitiveField(true);
  pb::io::ArrayInputStream stream(text.data(), static_cast<int>(text.size()));
  return success(parser.Parse(&stream, &model));
}

/// Protobuf only says that a message is bad. This finds the last node that is
/// whole, and gives the offset after it.
static std::pair<uint64_t, std::string> findDamage(StringRef bytes) {
  llvm::DataExtractor data(bytes, /*IsLittleEndian=*/true, 8);
  llvm::DataExtractor::Cursor cursor(0);
  uint64_t start = 0, graphEnd = 0;
  std::string lastNode;
  while (cursor && !data.eof(cursor)) {
    start = cursor.tell();
    uint64_t tag = data.getULEB128(cursor), length = data.getULEB128(cursor);
    bool inGraph = start < graphEnd;
    if (tag % 8 == 0)
      continue;
    if (tag % 8 != 2)
      break;
    if (!inGraph && tag / 8 == ModelDef::kGraphFieldNumber) {
      graphEnd = llvm::SaturatingAdd(cursor.tell(), length);
      continue;
    }
    StringRef field = data.getBytes(cursor, length);
    if (!cursor || !inGraph || tag / 8 != GraphDef::kOpFieldNumber)
      continue;
    OpDef node;
    if (!node.ParseFromArray(field.data(), static_cast<int>(field.size())))
      break;
    lastNode = node.name();
  }
  llvm::consumeError(cursor.takeError());
  return {start, lastNode};
}

/// `bytes` start at `offset` of the file.
static LogicalResult parseBinary(StringRef bytes, uint64_t offset,
                                 ModelDef &model, Location file) {
  pb::LogSilencer silencer;
  if (model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
    return success();
  auto [position, lastNode] = findDamage(bytes);
  return emitError(file) << "this GE graph is cut short or malformed at byte "
                         << offset + position
                         << (lastNode.empty()
                                 ? ""
                                 : ", after node '" + lastNode + "'");
}

static LogicalResult parseOm(StringRef bytes, Container &container,
                             Location file) {
  constexpr uint64_t kHeaderBytes = 256, kGraph = 0, kWeights = 1;
  llvm::DataExtractor data(bytes, /*IsLittleEndian=*/true, 8);
  auto read = [&](uint64_t offset, uint32_t width) {
    return data.getUnsigned(&offset, width);
  };
  // The first partition starts at 0 and is not empty, so its size is where the
  // wide table has that offset.
  uint32_t width = read(kHeaderBytes + 12, 4) == 0 ? 8 : 4;
  uint64_t count = read(kHeaderBytes, 4), table = kHeaderBytes + width,
           end = table + count * 3 * width;
  if (end > bytes.size())
    return emitError(file) << "this .om ends at byte " << bytes.size()
                           << ", inside its header or partition table";
  std::optional<StringRef> graph;
  for (uint64_t index = 0; index < count; ++index) {
    uint64_t entry = table + index * 3 * width, kind = read(entry, 4),
             start = llvm::SaturatingAdd(end, read(entry + width, width)),
             size = read(entry + uint64_t{2} * width, width);
    if (llvm::SaturatingAdd(start, size) > bytes.size())
      return emitError(file)
             << "this .om ends at byte " << bytes.size() << ", but partition "
             << index << " has " << size << " bytes from byte " << start;
    if (kind == kGraph && !graph)
      graph = bytes.substr(start, size);
    else if (kind == kWeights)
      container.weights = bytes.substr(start, size);
  }
  if (!graph)
    return emitError(file, "this .om has no graph partition");
  return parseBinary(*graph, graph->data() - bytes.data(), container.model,
                     file);
}

namespace {
/// ATC's JSON is not protobuf's: a map is a list of entries, and bytes are
/// plain strings. Reflection sees a map in just that way.
class JsonReader {
public:
  explicit JsonReader(Location file) : file(file) {}

  LogicalResult readMessage(const Json &json, pb::Message &message) {
    if (json.is_null())
      return success();
    if (!json.is_object() || path.size() > kMaxNesting)
      return refuse();
    for (const auto &[key, value] : json.items()) {
      const pb::FieldDescriptor *field =
          message.GetDescriptor()->FindFieldByLowercaseName(
              StringRef(key).trim().lower());
      // The JSON cannot hold the bytes of a weight.
      if (!field || value.is_null() || field->name() == "data")
        continue;
      path.push_back(key);
      if (field->is_repeated() != value.is_array())
        return refuse();
      for (size_t i = 0; i < (value.is_array() ? value.size() : 1); ++i) {
        if (value.is_array())
          path.back() = llvm::formatv("{0}[{1}]", key, i);
        if (failed(
                readField(value.is_array() ? value[i] : value, message, field)))
          return failure();
      }
      path.pop_back();
    }
    return success();
  }

private:
  LogicalResult refuse() {
    return emitError(file) << "a GE graph cannot have this value at "
                           << llvm::join(path, ".");
  }

  LogicalResult readField(const Json &json, pb::Message &message,
                          const pb::FieldDescriptor *field) {
    using Field = pb::FieldDescriptor;
    using R = pb::Reflection;
    const R *reflection = message.GetReflection();
    auto store = [&](auto set, auto add, const auto &value) {
      (reflection->*(field->is_repeated() ? add : set))(&message, field, value);
      return success();
    };
    Field::CppType type = field->cpp_type();
    if (type == Field::CPPTYPE_MESSAGE)
      return readMessage(json,
                         field->is_repeated()
                             ? *reflection->AddMessage(&message, field)
                             : *reflection->MutableMessage(&message, field));
    if (type == Field::CPPTYPE_INT64 && json.is_number_integer())
      return store(&R::SetInt64, &R::AddInt64, json.get<int64_t>());
    if (type == Field::CPPTYPE_FLOAT && json.is_number())
      return store(&R::SetFloat, &R::AddFloat, json.get<float>());
    if (type == Field::CPPTYPE_BOOL && json.is_boolean())
      return store(&R::SetBool, &R::AddBool, json.get<bool>());
    if (!json.is_string())
      return refuse();
    auto text = json.get<std::string>();
    if (type == Field::CPPTYPE_STRING)
      return store(&R::SetString, &R::AddString, text);
    if (float number = 0;
        type == Field::CPPTYPE_FLOAT && llvm::to_float(text, number))
      return store(&R::SetFloat, &R::AddFloat, number);
    if (const pb::EnumValueDescriptor *value =
            type == Field::CPPTYPE_ENUM ? field->enum_type()->FindValueByName(
                                              StringRef(text).trim().upper())
                                        : nullptr)
      return store(&R::SetEnum, &R::AddEnum, value);
    return refuse();
  }

  Location file;
  std::vector<std::string> path;
};

struct JsonErrors : nlohmann::detail::json_sax_acceptor<Json> {
  // NOLINTNEXTLINE(readability-identifier-naming): the library names it.
  bool parse_error(size_t offset, const std::string &,
                   const Json::exception &) {
    position = offset;
    return false;
  }
  size_t position = 0;
};
} // namespace

static LogicalResult parseJson(StringRef text, ModelDef &model,
                               FileLineColLoc file) {
  Json json = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!json.is_discarded())
    return JsonReader(file).readMessage(json, model);
  JsonErrors errors;
  Json::sax_parse(text, &errors);
  StringRef before = text.take_front(errors.position);
  return emitError(
      FileLineColLoc::get(file.getFilename(), before.count('\n') + 1,
                          before.size() - (before.rfind('\n') + 1)),
      "this JSON is cut short or malformed");
}

FailureOr<Container> ge::readContainer(llvm::MemoryBufferRef file,
                                       MLIRContext &context) {
  auto loc = FileLineColLoc::get(&context, file.getBufferIdentifier(), 0, 0);
  StringRef bytes = file.getBuffer();
  if (failed(skipByteOrderMark(bytes, loc)))
    return failure();
  bool isOm = bytes.starts_with(kOmMagic);
  if (!isOm && bytes.size() > INT32_MAX)
    return emitError(loc, "protobuf cannot read more than 2 GiB");
  Container container;
  if (failed(isOm            ? parseOm(bytes, container, loc)
             : isJson(bytes) ? parseJson(bytes, container.model, loc)
             : isText(bytes) ? parseText(bytes, container.model, loc)
                             : parseBinary(bytes, 0, container.model, loc)))
    return failure();
  if (container.model.graph().empty() || container.model.graph(0).op().empty())
    return emitError(loc, "this file holds no GE graph with a node");
  int64_t nodes = 0;
  for (const GraphDef &graph : container.model.graph())
    nodes += graph.op_size();
  if (nodes > kMaxNodes)
    return emitError(loc, "the graph has ")
           << nodes << " nodes, but the limit is " << kMaxNodes;
  return container;
}
