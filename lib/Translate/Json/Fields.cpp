#include "Fields.h"
#include "../ByteOrderMark.h"

#include "Dialect/IR/Limits.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::op_json;

json::Value op_json::fromFloat(double number) {
  return json::Object{{"float", number}};
}

std::optional<double> op_json::asFloat(const json::Value &value) {
  const json::Object *object = value.getAsObject();
  return object && object->size() == 1 ? object->getNumber("float")
                                       : std::nullopt;
}

static void write(const json::Value &value, json::OStream &os) {
  if (std::optional<double> number = asFloat(value)) {
    std::string digits = llvm::formatv("{0}", json::Value(*number));
    bool whole = digits.find_first_not_of("-0123456789") == std::string::npos;
    os.rawValue(whole ? digits + ".0" : digits);
  } else if (const json::Array *array = value.getAsArray()) {
    os.array([&] {
      for (const json::Value &entry : *array)
        write(entry, os);
    });
  } else if (const json::Object *object = value.getAsObject()) {
    os.object([&] {
      for (const auto *entry : json::sortedElements(*object)) {
        os.attributeBegin(entry->first);
        write(entry->second, os);
        os.attributeEnd();
      }
    });
  } else {
    os.value(value);
  }
}

std::string op_json::toText(const json::Value &value, unsigned indent) {
  std::string result;
  llvm::raw_string_ostream stream(result);
  // Strings are quoted a character at a time.
  stream.SetBufferSize(1024);
  json::OStream os(stream, indent);
  write(value, os);
  os.flush();
  return result;
}

/// Spells each float in the valid JSON `source` as `fromFloat` holds it.
static std::string wrapFloats(StringRef source) {
  std::string wrapped;
  while (!source.empty()) {
    size_t length = 1;
    bool quoted = source.front() == '"';
    if (quoted)
      for (char c = 0; c != '"'; length += c == '\\' ? 2 : 1)
        c = source[length];
    else
      length = std::max(length, source.find_first_not_of("0123456789+-.eE"));
    StringRef token = source.take_front(length);
    source = source.substr(length);
    // A lone "e" ends true or false.
    bool isFloat = !quoted && token != "e" &&
                   token.find_first_of(".eE") != StringRef::npos;
    wrapped += isFloat ? "{\"float\":" + token.str() + "}" : token.str();
  }
  return wrapped;
}

/// LLVM's parser recurses, and real files nest less than ten deep.
static bool nestsTooDeeply(StringRef source) {
  int depth = 0;
  bool quoted = false;
  for (size_t i = 0; i < source.size() && depth <= kMaxNesting; ++i) {
    if (source[i] == '\\')
      ++i;
    else if (source[i] == '"')
      quoted = !quoted;
    else if (!quoted)
      depth += StringRef("[{").contains(source[i]) -
               StringRef("]}").contains(source[i]);
  }
  return depth > kMaxNesting;
}

FailureOr<json::Array> op_json::parseEntries(llvm::MemoryBufferRef file,
                                             Location loc) {
  StringRef source = file.getBuffer();
  if (failed(skipByteOrderMark(source, loc)))
    return failure();
  if (nestsTooDeeply(source))
    return emitError(loc) << "the JSON nests more than " << kMaxNesting
                          << " levels deep";
  // The first parse gives errors their place in the file as it is.
  llvm::Expected<json::Value> value = json::parse(source);
  if (value)
    value = json::parse(wrapFloats(source));
  if (!value)
    return emitError(loc) << "this is not JSON in UTF-8: "
                          << llvm::toString(value.takeError());
  if (json::Array *entries = value->getAsArray())
    return std::move(*entries);
  return json::Array{std::move(*value)};
}

Fields::Fields(const json::Value &value, Location loc, std::string place)
    : loc(loc), object(value.getAsObject()), place(std::move(place)) {
  if (!object || asFloat(value))
    emitError() << "expected an object";
}

InFlightDiagnostic Fields::emitError() {
  InFlightDiagnostic diagnostic = mlir::emitError(loc)
                                  << place << (place.empty() ? "" : ": ");
  if (std::exchange(failed, true))
    diagnostic.abandon();
  return diagnostic;
}

void Fields::expect(StringRef key, const Twine &expected) {
  const json::Value *value = find(key);
  constexpr size_t kLongestQuote = 120;
  emitError() << "\"" << key << "\" is "
              << (value ? toText(*value).substr(0, kLongestQuote) : "missing")
              << "; expected " << expected;
}

const json::Value *Fields::get(StringRef key) const {
  if (!object)
    return nullptr;
  if (const json::Value *value = object->get(key))
    return value;
  for (const auto &[spelled, value] : *object)
    if (StringRef(spelled).trim().equals_insensitive(key))
      return &value;
  return nullptr;
}

const json::Value *Fields::find(StringRef key) const {
  const json::Value *value = get(key);
  return value && !value->getAsNull() ? value : nullptr;
}

void Fields::require(ArrayRef<StringRef> keys) {
  for (StringRef key : keys)
    if (!find(key))
      emitError() << "\"" << key << "\" is missing";
}

std::optional<int64_t> Fields::integer(StringRef key, int64_t least,
                                       int64_t most) {
  const json::Value *value = find(key);
  std::optional<int64_t> number = value ? value->getAsInteger() : std::nullopt;
  if (!value || (number && *number >= least && *number <= most))
    return number;
  expect(key,
         most != INT64_MAX
             ? llvm::formatv("an integer from {0} to {1}", least, most).str()
         : least != INT64_MIN
             ? llvm::formatv("an integer of {0} or more", least).str()
             : "an integer");
  return std::nullopt;
}

std::optional<bool> Fields::flag(StringRef key) {
  const json::Value *value = find(key);
  if (!value || value->getAsBoolean())
    return value ? value->getAsBoolean() : std::nullopt;
  StringRef spelled = value->getAsString().value_or("").trim();
  if (!spelled.equals_insensitive("true") &&
      !spelled.equals_insensitive("false"))
    expect(key, "true or false");
  return spelled.equals_insensitive("true");
}

std::optional<StringRef> Fields::string(StringRef key) {
  const json::Value *value = find(key);
  if (value && !value->getAsString())
    expect(key, "a string");
  return value ? value->getAsString() : std::nullopt;
}

ArrayRef<json::Value> Fields::list(StringRef key) {
  const json::Value *value = find(key);
  const json::Array *array = value ? value->getAsArray() : nullptr;
  if (value && !array)
    expect(key, "a list");
  return array ? ArrayRef(array->data(), array->size())
               : ArrayRef<json::Value>();
}

std::optional<Shape> Fields::shape(StringRef key) {
  Shape dims;
  for (const json::Value &dim : list(key)) {
    if (!dim.getAsInteger())
      expect(key, "a list of integers");
    dims.push_back(dim.getAsInteger().value_or(0));
  }
  return find(key) ? std::optional(dims) : std::nullopt;
}

std::optional<ShapeRange> Fields::range(StringRef key) {
  ShapeRange bounds;
  for (const json::Value &entry : list(key)) {
    const json::Array *pair = entry.getAsArray();
    if (!pair || pair->size() != 2 || !pair->front().getAsInteger() ||
        (!pair->back().getAsInteger() && !pair->back().getAsNull())) {
      expect(key, "a list of [min, max] pairs");
      return std::nullopt;
    }
    Interval interval{pair->front().getAsInteger().value_or(0),
                      pair->back().getAsInteger()};
    if (interval.max == -1 && interval.min >= 0)
      interval.max.reset();
    bounds.push_back(interval);
  }
  return find(key) ? std::optional(bounds) : std::nullopt;
}

std::optional<Format> Fields::format(StringRef key) {
  std::optional<StringRef> name = string(key);
  std::optional<Format> parsed = name ? parseFormat(*name) : std::nullopt;
  if (name && !parsed)
    expect(key, "a format such as ND, NCHW or NC1HWC0");
  return parsed;
}

std::optional<DataType> Fields::dataType(StringRef key) {
  std::optional<StringRef> name = string(key);
  std::optional<DataType> parsed = name ? parseDataType(*name) : std::nullopt;
  if (name && !parsed)
    expect(key, "a data type such as float16, float32 or int32");
  return parsed;
}
