#include "AippConfig.h"

#include "Translate/ByteOrderMark.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Regex.h"

#include <cmath>

using namespace mlir;
using namespace tbe;

namespace {
struct Numeric {
  StringRef names;
  double least, most;
  bool isWhole = true;
};
} // namespace

static constexpr Numeric kNumerics[] = {
    {"src_image_size_[wh]|crop_size_[wh]|load_start_pos_[wh]|related_input_"
     "rank",
     0, 4096},
    {"(left|right|top|bottom)_padding_size", 0, 32},
    {"matrix_r[0-2]c[0-2]", INT16_MIN, INT16_MAX},
    {"(input|output)_bias_[0-2]|mean_chn_[0-3]", 0, 255},
    {"min_chn_[0-3]", 0, 255, false},
    {"var_reci_chn_[0-3]|padding_value", -65504, 65504, false}};

/// The words that `name` takes, in the order of their values.
static SmallVector<StringRef> wordsOf(StringRef name) {
  if (name == "aipp_mode")
    return {"static"};
  if (name == "input_format")
    return {"RGB888_U8", "XRGB8888_U8", "YUV400_U8", "YUV420SP_U8"};
  if (name == "resize" || name == "single_line_mode" ||
      name == "support_rotation")
    return {"false"};
  if (llvm::is_contained({"crop", "padding", "csc_switch", "rbuv_swap_switch",
                          "ax_swap_switch"},
                         name))
    return {"false", "true"};
  return {};
}

LogicalResult AippConfig::add(StringRef name, StringRef text, Location at) {
  double value = 0;
  const Numeric *numeric = llvm::find_if(kNumerics, [&](const Numeric &entry) {
    return llvm::Regex(("^(" + entry.names + ")$").str()).match(name);
  });
  if (SmallVector<StringRef> words = wordsOf(name); !words.empty()) {
    if (words[0] == "false" && (text == "0" || text == "1"))
      text = text == "0" ? "false" : "true";
    const auto *word = llvm::find_if(
        words, [&](StringRef known) { return text.equals_insensitive(known); });
    if (word == words.end())
      return emitError(at) << name << " is '" << text << "', but only "
                           << llvm::join(words, " or ") << " is supported";
    value = static_cast<double>(word - words.begin());
  } else if (numeric == std::end(kNumerics)) {
    return emitError(at) << "'" << name
                         << "' is no field of static AIPP that is supported";
  } else if (text.getAsDouble(value) || std::isnan(value) ||
             value < numeric->least || value > numeric->most ||
             (numeric->isWhole && std::floor(value) != value)) {
    return emitError(at) << name << " is '" << text << "', not a "
                         << (numeric->isWhole ? "whole " : "") << "number from "
                         << static_cast<int64_t>(numeric->least) << " to "
                         << static_cast<int64_t>(numeric->most);
  }
  if (!fields.try_emplace(name, Field{value, at}).second)
    return emitError(at) << name << " is given twice";
  return success();
}

double AippConfig::get(const Twine &field, double fallback) const {
  auto found = fields.find(field.str());
  return found == fields.end() ? fallback : found->second.value;
}

InFlightDiagnostic AippConfig::error(const Twine &field) const {
  auto found = fields.find(field.str());
  return emitError(found == fields.end() ? loc : found->second.loc);
}

namespace {
/// The words and signs of protobuf's text format, with their places.
class Tokens {
public:
  Tokens(StringRef text, StringAttr path) : rest(text), path(path) {
    skipBlanks();
  }

  bool atEnd() const { return rest.empty(); }
  Location here() const { return FileLineColLoc::get(path, line, 1); }
  bool take(StringRef sign) {
    bool found = rest.consume_front(sign);
    skipBlanks();
    return found;
  }
  StringRef word() {
    StringRef found = rest.take_while([](char c) {
      return llvm::isAlnum(c) || StringRef("_+-.").contains(c);
    });
    take(found);
    return found;
  }

private:
  void skipBlanks() {
    for (bool inComment = false; !rest.empty(); rest = rest.drop_front()) {
      bool endsLine =
          rest[0] == '\n' || (rest[0] == '\r' && !rest.starts_with("\r\n"));
      inComment = (inComment || rest[0] == '#') && !endsLine;
      if (!inComment && !llvm::isSpace(rest[0]) && rest[0] != ',' &&
          rest[0] != ';')
        return;
      line += endsLine;
    }
  }

  StringRef rest;
  StringAttr path;
  unsigned line = 1;
};
} // namespace

FailureOr<std::vector<AippConfig>> AippConfig::read(StringRef path,
                                                    MLIRContext &context) {
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    return emitError(UnknownLoc::get(&context))
           << "cannot read '" << path << "': " << file.getError().message();
  StringRef text = (*file)->getBuffer();
  if (failed(
          skipByteOrderMark(text, FileLineColLoc::get(&context, path, 0, 0))))
    return failure();
  Tokens tokens(text, StringAttr::get(&context, path));
  std::vector<AippConfig> configs;
  while (configs.empty() || !tokens.atEnd()) {
    AippConfig config(tokens.here());
    bool isBlock = tokens.word().equals_insensitive("aipp_op");
    tokens.take(":");
    if (!isBlock || !tokens.take("{"))
      return config.error() << "expected 'aipp_op {'";
    while (!tokens.take("}")) {
      Location at = tokens.here();
      std::string name = tokens.word().lower();
      if (name.empty() || !tokens.take(":"))
        return emitError(at, "expected 'name: value' or '}'");
      if (failed(config.add(name, tokens.word(), at)))
        return failure();
    }
    for (StringRef name : {"aipp_mode", "input_format"})
      if (!config.fields.contains(name))
        return config.error() << "this aipp_op lacks its " << name;
    configs.push_back(std::move(config));
  }
  return configs;
}

FailureOr<AippConfig> AippConfig::readJson(StringRef text, Location loc) {
  llvm::Expected<llvm::json::Value> parsed = llvm::json::parse(text);
  if (!parsed)
    return emitError(loc, "its configuration is no JSON: ")
           << llvm::toString(parsed.takeError());
  const llvm::json::Object *object = parsed->getAsObject();
  if (!object || !object->get("aipp_mode") || !object->get("input_format"))
    return emitError(loc, "its configuration lacks aipp_mode or input_format");
  AippConfig config(loc);
  for (const auto &[name, value] : *object)
    if (std::string number = llvm::formatv("{0}", value);
        failed(config.add(name, value.getAsString().value_or(number), loc)))
      return failure();
  return config;
}
