// #tbe.sizes.

#include "tbe/Dialect/IR/Tensors.h"

#include "llvm/ADT/StringMap.h"

#include <map>

using namespace mlir;
using namespace tbe;

llvm::hash_code tbe::hash_value(const Sizes &sizes) {
  return llvm::hash_value(spell(sizes));
}

namespace {
struct SizeParser {
  ParseResult parseSymbol();
  ParseResult parseSum(Size &sum);
  ParseResult parseProduct(Size &result);
  ParseResult parseFactor(Size &factor);

  AsmParser &parser;
  llvm::StringMap<Size> symbols;
  int depth = 0;
};
} // namespace

ParseResult SizeParser::parseSymbol() {
  StringRef name;
  Interval range;
  SMLoc loc = parser.getCurrentLocation();
  if (parser.parseKeyword(&name) || parser.parseEqual() ||
      parser.parseInteger(range.min) || parser.parseColon() ||
      (failed(parser.parseOptionalQuestion()) &&
       parser.parseInteger(range.max.emplace())))
    return failure();
  if (range.min < 0 || range.max.value_or(range.min) < range.min)
    return parser.emitError(loc)
           << "'" << name << "' needs a range with 0 <= min <= max";
  if (!symbols.try_emplace(name, Size::symbol(name, range)).second)
    return parser.emitError(loc) << "'" << name << "' is declared twice";
  return success();
}

ParseResult SizeParser::parseFactor(Size &factor) {
  SMLoc loc = parser.getCurrentLocation();
  StringRef name;
  if (succeeded(parser.parseOptionalLParen()))
    return failure(parseSum(factor) || parser.parseRParen());
  if (failed(parser.parseOptionalKeyword(&name))) {
    int64_t value = 0;
    ParseResult parsed = parser.parseInteger(value);
    factor = value;
    return parsed;
  }
  if (failed(parser.parseOptionalLParen())) {
    factor = symbols.lookup(name);
    if (!symbols.contains(name))
      return parser.emitError(loc)
             << "'" << name << "' is not declared; write (" << name
             << " = 1:?) before the list";
    return success();
  }
  if (!llvm::is_contained({"floordiv", "min", "max"}, name))
    return parser.emitError(loc)
           << "expected floordiv, min or max, not '" << name << "'";
  Size a, b;
  if (parseSum(a) || parser.parseComma() || parseSum(b) || parser.parseRParen())
    return failure();
  factor = name == "floordiv" ? floorDiv(a, b)
                              : (name == "min" ? minOf : maxOf)(a, b);
  return success();
}

ParseResult SizeParser::parseProduct(Size &result) {
  do {
    Size factor;
    if (parseFactor(factor))
      return failure();
    result = result * factor;
  } while (succeeded(parser.parseOptionalStar()));
  return success();
}

ParseResult SizeParser::parseSum(Size &sum) {
  constexpr int kDeepest = 128;
  SMLoc loc = parser.getCurrentLocation();
  if (++depth > kDeepest)
    return parser.emitError(loc)
           << "a size can nest at most " << kDeepest << " deep";
  for (bool first = true;; first = false) {
    bool negative = succeeded(parser.parseOptionalMinus());
    if (!first && !negative && failed(parser.parseOptionalPlus()))
      break;
    Size term = negative ? -1 : 1;
    if (parseProduct(term))
      return failure();
    sum = sum + term;
  }
  --depth;
  if (!sum.isKnown())
    return parser.emitError(loc,
                            "this size overflows, divides by 0 or is too long");
  return success();
}

ParseResult SizesAttr::parseBare(AsmParser &parser, SizesAttr &result) {
  SizeParser sizeParser{parser};
  Sizes sizes;
  if (parser.parseCommaSeparatedList(
          AsmParser::Delimiter::OptionalParen,
          [&] { return sizeParser.parseSymbol(); }) ||
      parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
        return sizeParser.parseSum(sizes.emplace_back());
      }))
    return failure();
  result = get(parser.getContext(), sizes);
  return success();
}

Attribute SizesAttr::parse(AsmParser &parser, Type) {
  SizesAttr result;
  return parser.parseLess() || parseBare(parser, result) ||
                 parser.parseGreater()
             ? nullptr
             : result;
}

void SizesAttr::printBare(AsmPrinter &printer) const {
  std::map<std::string, Interval> symbols;
  for (const Size &size : getValues())
    size.forEachSymbol([&](const Size::Atom &symbol) {
      symbols[symbol.spelling] = symbol.range;
    });
  if (!symbols.empty()) {
    printer << "(";
    llvm::interleaveComma(symbols, printer, [&](const auto &symbol) {
      printer << symbol.first << " = " << stringifyRange({symbol.second});
    });
    printer << ") ";
  }
  printer << "[";
  llvm::interleaveComma(getValues(), printer,
                        [&](const Size &size) { printer << size.str(); });
  printer << "]";
}

void SizesAttr::print(AsmPrinter &printer) const {
  printer << "<";
  printBare(printer);
  printer << ">";
}

LogicalResult SizesAttr::verifyEncoding(ArrayRef<int64_t> dims, Type,
                                        EmitErrorFn emitError) const {
  if (!llvm::equal(getValues(), dims, [](const Size &size, int64_t dim) {
        return size.isKnown() && size.dim() == dim;
      }))
    return emitError()
           << "the sizes " << spell(getValues())
           << " are not those of the shape " << stringifyShape(toShape(dims))
           << "; give a formula for each `?`, and repeat the other dims";
  return success();
}
