// The generated attributes and types, and the checks of the smallest ones.

#include "tbe/Dialect/IR/Tensors.h"
#include "tbe/Target/Target.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tbe;

/// A tensor type without `tensor<` and `>`.
static ParseResult parseBareTensor(AsmParser &parser, TensorType &type) {
  SmallVector<int64_t> dims;
  Type element;
  bool unranked = succeeded(parser.parseOptionalStar());
  SMLoc loc = parser.getCurrentLocation();
  if ((unranked ? parser.parseXInDimensionList()
                : parser.parseDimensionList(dims)) ||
      parser.parseType(element))
    return failure();
  if (!TensorType::isValidElementType(element))
    return parser.emitError(loc) << element << " is not an element type";
  type = unranked ? TensorType(UnrankedTensorType::get(element))
                  : RankedTensorType::get(dims, element);
  return success();
}

static void printBareTensor(AsmPrinter &printer, TensorType type) {
  if (!type.hasRank()) {
    printer << "*x";
  } else if (type.getRank() > 0) {
    printer.printDimensionList(type.getShape());
    printer << "x";
  }
  printer << type.getElementType();
}

#include "tbe/Dialect/IR/TbeEnums.cpp.inc"

static ParseResult parseOptionalString(AsmParser &parser, StringAttr &text) {
  OptionalParseResult parsed = parser.parseOptionalAttribute(text);
  return parsed.has_value() ? *parsed : ParseResult(success());
}

static void printOptionalString(AsmPrinter &printer, StringAttr text) {
  if (text)
    printer << " " << text;
}

#define GET_TYPEDEF_CLASSES
#include "tbe/Dialect/IR/TbeTypes.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "tbe/Dialect/IR/TbeAttributes.cpp.inc"

void TbeDialect::registerAttributesAndTypes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "tbe/Dialect/IR/TbeAttributes.cpp.inc"
      >();
  addTypes<
#define GET_TYPEDEF_LIST
#include "tbe/Dialect/IR/TbeTypes.cpp.inc"
      >();
}

Type ElementType::parse(AsmParser &parser) {
  StringRef name;
  SMLoc loc = parser.getCurrentLocation();
  if (parser.parseLess() || parser.parseKeyword(&name) || parser.parseGreater())
    return {};
  if (std::optional<DataType> dtype = parseDataType(name))
    return parser.getChecked<ElementType>(loc, parser.getContext(), *dtype);
  parser.emitError(loc) << "CANN has no data type '" << name << "'";
  return {};
}

void ElementType::print(AsmPrinter &printer) const {
  printer << "<" << StringRef(stringifyDataType(getDataType())) << ">";
}

LogicalResult KernelAttr::verify(EmitErrorFn emitError, Engine engine,
                                 StringAttr type, StringAttr backend) {
  if ((engine == Engine::View) == static_cast<bool>(type))
    return emitError() << "a kernel names a GE operator unless it is a view";
  if (backend && (!type || backend == kGeBackend))
    return emitError() << "neither a view nor a GE operator names its back end";
  return success();
}

StringRef KernelAttr::getBackendName() const {
  return getBackend() ? getBackend().getValue() : kGeBackend;
}

LogicalResult TargetAttr::verify(EmitErrorFn emitError, StringRef socVersion,
                                 ArrayAttr opInfo, StringAttr platformConfig,
                                 StringAttr, StringAttr) {
  if (opInfo && !llvm::all_of(opInfo, llvm::IsaPred<StringAttr>))
    return emitError() << "op_info is " << opInfo << "; list paths as strings";
  if (absl::StatusOr<Chip> chip = Chip::find(socVersion);
      !chip.ok() && !platformConfig)
    return emitError() << messageOf(chip.status());
  return success();
}

static constexpr std::pair<MemorySpace, int64_t> kRuntimeCodes[] = {
    {MemorySpace::DDR, 0x2},
    {MemorySpace::L1, 0x10000},
    {MemorySpace::L2, 0x20000},
    {MemorySpace::UB, 0x8000}};

MemorySpace tbe::memorySpaceFromRuntimeCode(int64_t code) {
  for (auto [space, known] : kRuntimeCodes)
    if (known == code)
      return space;
  return MemorySpace::DDR;
}

std::optional<int64_t> tbe::runtimeCodeOf(MemorySpace space) {
  for (auto [known, code] : kRuntimeCodes)
    if (known == space)
      return code;
  return std::nullopt;
}
