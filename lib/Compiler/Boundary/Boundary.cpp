#include "Boundary.h"

#include "Aipp.h"
#include "Analysis/Stages.h"
#include "tbe/Layout/Cast.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace tbe;

static SmallVector<StringRef> entriesOf(StringRef list) {
  SmallVector<StringRef> entries;
  for (StringRef entry : llvm::split(list, ';'))
    if (!entry.trim().empty())
      entries.push_back(entry.trim());
  return entries;
}

static LogicalResult narrowInputs(func::FuncOp function, StringRef list) {
  auto names = llvm::map_to_vector(
      llvm::seq(function.getNumArguments()),
      [&](unsigned index) { return inputName(function, index); });
  for (StringRef name : entriesOf(list)) {
    const auto *found = llvm::find(names, name);
    if (found == names.end())
      return emitError(function.getLoc())
             << "--input-fp16-nodes names '" << name
             << "', but the model's inputs are '" << llvm::join(names, "', '")
             << "'";
    BlockArgument input = function.getArgument(found - names.begin());
    if (!hasKnownSizes(input.getType()) || !isFloat(dataTypeOf(input)) ||
        blockingOf(input))
      return emitError(function.getLoc())
             << "--input-fp16-nodes names '" << name
             << "', which holds no row-major floats";
    auto builder = OpBuilder::atBlockBegin(input.getOwner());
    Type own = getElementTypeOrSelf(input);
    input.setType(getTensorType(sizesOf(input), builder.getF16Type()));
    if (Value wide = createCast(builder, input.getLoc(), input, own);
        wide != input)
      input.replaceAllUsesExcept(wide, wide.getDefiningOp());
  }
  return success();
}

static std::optional<DataType> parseAtcType(StringRef text) {
  std::string name = text.trim().lower();
  if (name == "fp16" || name == "fp32")
    return name == "fp16" ? DataType::Float16 : DataType::Float32;
  std::optional<DataType> dtype = parseDataType(name);
  return dtype && isCastable(*dtype) ? dtype : std::nullopt;
}

/// Whether `wanted` is the name of a result, or ATC's `node:port` for it.
static bool namesResult(StringRef wanted, func::FuncOp function,
                        OpOperand &result) {
  auto [node, port] = wanted.rsplit(':');
  return wanted == outputName(function, result.getOperandNumber()) ||
         (port == "0" &&
          llvm::is_contained(sourceNames(result.get().getLoc()), node));
}

static LogicalResult castOutputs(func::FuncOp function, StringRef list) {
  Operation *end = function.front().getTerminator();
  OpBuilder builder(end);
  for (StringRef entry : entriesOf(list)) {
    bool isForAll = !entry.contains(':');
    auto [name, type] = entry.rsplit(':');
    std::optional<DataType> dtype = parseAtcType(isForAll ? entry : type);
    if (!dtype)
      return emitError(function.getLoc())
             << "--output-type has '" << entry
             << "'; use a type such as FP32, FP16 or UINT8, or name:type";
    auto results = llvm::filter_to_vector(
        llvm::make_pointer_range(end->getOpOperands()), [&](OpOperand *result) {
          return isForAll || namesResult(name, function, *result);
        });
    if (!isForAll && results.size() != 1)
      return emitError(function.getLoc())
             << "--output-type names '" << name << "', which is "
             << (results.empty() ? "no output" : "several outputs")
             << " of the model; use an output's name";
    for (OpOperand *result : results) {
      Value value = result->get();
      if (!hasKnownSizes(value.getType()) || blockingOf(value))
        return emitError(
            value.getLoc(),
            "--output-type needs a row-major output of a known shape");
      result->set(createCast(builder, value.getLoc(), value,
                             toElementType(builder.getContext(), *dtype)));
    }
  }
  return success();
}

static LogicalResult preprocessInputs(func::FuncOp function, StringRef path) {
  if (path.empty())
    return success();
  FailureOr<std::vector<AippConfig>> configs =
      AippConfig::read(path, *function.getContext());
  if (failed(configs))
    return failure();
  for (const AippConfig &config : *configs) {
    int64_t index = config.count("related_input_rank");
    if (index >= function.getNumArguments())
      return config.error("related_input_rank")
             << "related_input_rank is " << index << ", but the model has "
             << function.getNumArguments() << " input(s)";
    if (failed(insertAipp(config, function.getArgument(index))))
      return failure();
  }
  return success();
}

LogicalResult tbe::adaptBoundary(func::FuncOp function,
                                 const PipelineOptions &options) {
  if (!isGraph(function))
    return emitError(
        function.getLoc(),
        "the inputs and outputs of a list of launches cannot be changed");
  if (failed(preprocessInputs(function, options.aippConfig)) ||
      failed(narrowInputs(function, options.float16Inputs)) ||
      failed(castOutputs(function, options.outputType)))
    return failure();
  function.setType(FunctionType::get(
      function.getContext(), function.front().getArgumentTypes(),
      function.front().getTerminator()->getOperandTypes()));
  return success();
}
