// #tbe.layout and #tbe.range.

#include "tbe/Dialect/IR/Tensors.h"

#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace tbe;

llvm::hash_code tbe::hash_value(const Interval &interval) {
  return llvm::hash_combine(interval.min, interval.max);
}

llvm::hash_code tbe::hash_value(const Layout &layout) {
  const auto &[origin, storage, c0, groups, axes, rnn] = layout;
  RnnSizes sizes = rnn.value_or(RnnSizes{});
  return llvm::hash_combine(origin, storage, c0, groups, axes, sizes.input,
                            sizes.hidden, sizes.state);
}

Attribute RangeAttr::parse(AsmParser &parser, Type) {
  SmallVector<Interval> intervals;
  auto parseInterval = [&]() -> ParseResult {
    Interval &interval = intervals.emplace_back();
    if (parser.parseInteger(interval.min))
      return failure();
    if (failed(parser.parseOptionalColon()))
      interval.max = interval.min;
    else if (failed(parser.parseOptionalQuestion()))
      return parser.parseInteger(interval.max.emplace());
    return success();
  };
  // Inside another attribute, only the square brackets are written.
  bool angled = succeeded(parser.parseOptionalLess());
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square,
                                     parseInterval) ||
      (angled && parser.parseGreater()))
    return {};
  return get(parser.getContext(), intervals);
}

void RangeAttr::print(AsmPrinter &printer) const {
  printer << "<";
  printBare(printer);
  printer << ">";
}

void RangeAttr::printBare(AsmPrinter &printer) const {
  printer << "[";
  llvm::interleaveComma(getIntervals(), printer, [&](const Interval &interval) {
    printer << interval.min;
    if (!interval.max)
      printer << ":?";
    else if (interval.max != interval.min)
      printer << ":" << *interval.max;
  });
  printer << "]";
}

static ParseResult parseFormatName(AsmParser &parser, Format &format) {
  StringRef name;
  SMLoc loc = parser.getCurrentLocation();
  if (parser.parseKeyword(&name))
    return failure();
  std::optional<Format> parsed = parseFormat(name);
  if (!parsed)
    return parser.emitError(loc) << "CANN has no format '" << name << "'";
  format = *parsed;
  return success();
}

static ParseResult parseRnnSizes(AsmParser &parser, RnnSizes &sizes) {
  return failure(parser.parseLSquare() || parser.parseInteger(sizes.input) ||
                 parser.parseComma() || parser.parseInteger(sizes.hidden) ||
                 (succeeded(parser.parseOptionalComma()) &&
                  parser.parseInteger(sizes.state.emplace())) ||
                 parser.parseRSquare());
}

Attribute LayoutAttr::parse(AsmParser &parser, Type) {
  Layout layout;
  RangeAttr range;
  SizesAttr sizes;
  llvm::StringSet<> seen;
  auto parseEntry = [&]() -> ParseResult {
    StringRef key;
    SMLoc loc = parser.getCurrentLocation();
    if (parser.parseKeyword(&key) || parser.parseEqual())
      return failure();
    if (!seen.insert(key).second)
      return parser.emitError(loc) << "'" << key << "' is given twice";
    if (key == "c0")
      return parser.parseInteger(layout.c0.emplace());
    if (key == "groups")
      return parser.parseInteger(layout.groups);
    if (key == "axes")
      return parser.parseKeywordOrString(&layout.axes);
    if (key == "rnn")
      return parseRnnSizes(parser, layout.rnn.emplace());
    if (key == "range")
      return parser.parseCustomAttributeWithFallback(range);
    if (key == "sizes")
      return SizesAttr::parseBare(parser, sizes);
    return parser.emitError(loc)
           << "expected c0, groups, axes, rnn, range or sizes, not '" << key
           << "'";
  };

  SMLoc loc = parser.getCurrentLocation();
  if (parser.parseLess() || parseFormatName(parser, layout.origin))
    return {};
  layout.storage = layout.origin;
  if (succeeded(parser.parseOptionalKeyword("as")) &&
      parseFormatName(parser, layout.storage))
    return {};
  while (succeeded(parser.parseOptionalComma()))
    if (parseEntry())
      return {};
  if (parser.parseGreater())
    return {};
  return parser.getChecked<LayoutAttr>(loc, parser.getContext(), layout, range,
                                       sizes);
}

void LayoutAttr::print(AsmPrinter &printer) const {
  const Layout &layout = getValue();
  printer << "<" << StringRef(stringifyFormat(layout.origin));
  if (layout.storage != layout.origin)
    printer << " as " << StringRef(stringifyFormat(layout.storage));
  if (layout.c0)
    printer << ", c0 = " << *layout.c0;
  if (layout.groups != 1)
    printer << ", groups = " << layout.groups;
  if (!layout.axes.empty())
    printer << ", axes = " << layout.axes;
  if (layout.rnn) {
    printer << ", rnn = [" << layout.rnn->input << ", " << layout.rnn->hidden;
    if (layout.rnn->state)
      printer << ", " << *layout.rnn->state;
    printer << "]";
  }
  if (getRange()) {
    printer << ", range = ";
    getRange().printBare(printer);
  }
  if (getSizes()) {
    printer << ", sizes = ";
    getSizes().printBare(printer);
  }
  printer << ">";
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): ODS declares it so.
LogicalResult LayoutAttr::verify(EmitErrorFn emitError, Layout layout,
                                 RangeAttr range, SizesAttr sizes) {
  if (range && sizes)
    return emitError() << "L15: `sizes` gives the range; remove `range`";
  if (absl::Status status = verifyLayout(layout); !status.ok())
    return emitError() << messageOf(status);
  return success();
}

LogicalResult LayoutAttr::verifyEncoding(ArrayRef<int64_t> dims, Type,
                                         EmitErrorFn emitError) const {
  Shape shape = toShape(dims);
  if (absl::Status status = storageShape(getValue(), shape).status();
      !status.ok())
    return emitError() << messageOf(status);
  if (getSizes())
    return getSizes().verifyEncoding(dims, {}, emitError);
  if (!getRange())
    return success();
  absl::Status status = verifyRange(shape, getRange().getIntervals());
  if (status.ok())
    status = storageRange(getValue(), getRange().getIntervals()).status();
  if (!status.ok())
    return emitError() << "L15: " << messageOf(status);
  return success();
}
