#include "RowSource.h"

using namespace mlir;
using namespace tbe;

static constexpr StringRef kTypePrefix = "OpType::";

RowSource::RowSource(const Target &target, const FormatOptions &options)
    : target(target), options(options) {
  for (const std::string &name : options.keepDtype)
    found[name] = StringRef(name).starts_with(kTypePrefix);
}

bool RowSource::keepsDtype(KernelOpInterface op) {
  if (found.empty())
    return false;
  bool keeps = found.contains((kTypePrefix + op.getDefaultOperator()).str());
  for (const std::string &name : sourceNames(op.getLoc()))
    if (auto entry = found.find(name); entry != found.end())
      keeps = entry->second = true;
  return keeps;
}

LogicalResult RowSource::checkAllNamesFound(Location loc) const {
  for (const std::string &name : options.keepDtype)
    if (!found.lookup(name))
      return emitError(loc) << "--keep-dtype names '" << name
                            << "', but no operator that is left after folding "
                               "comes from such a node";
  return success();
}

/// The rows for the first of `dtypes` that has any.
Rows RowSource::firstRows(KernelOpInterface op,
                          ArrayRef<DataType> dtypes) const {
  DataType own = dataTypeOf(op->getResult(0));
  for (DataType dtype : dtypes) {
    Rows rows = op.getRows(target, dtype);
    if (rows.empty())
      continue;
    // A view computes nothing, so it may also keep the model's type.
    if (dtype != own && llvm::all_of(rows, [](const Row &row) {
          return row.engine == Engine::View;
        }))
      rows.append(op.getRows(target, own));
    return rows;
  }
  return {};
}

/// GE gives a grey operator its producer's type. Here the solver chooses.
Rows RowSource::mixedRows(KernelOpInterface op) const {
  using enum DataType;
  Rows low = op.getRows(target, Float16);
  auto isOn = [&](PrecisionList list) {
    return llvm::any_of(low, [&](const Row &row) {
      return target.op(row.type).precision == list;
    });
  };
  if (isOn(PrecisionList::White))
    return low;
  Rows rows = firstRows(op, {dataTypeOf(op->getResult(0)), Float32});
  if (!isOn(PrecisionList::Black))
    rows.append(low);
  return rows;
}

/// A cast keeps the model's types, and a reshape may.
static bool isRounded(Value value) {
  if (auto reshape = value.getDefiningOp<ReshapeOp>())
    value = reshape.getInput();
  return dataTypeOf(value) == DataType::Float32 &&
         value.getDefiningOp<KernelOpInterface>() &&
         !value.getDefiningOp<CastOp>();
}

bool RowSource::comparesRounded(KernelOpInterface op) const {
  return options.precisionMode == PrecisionMode::ForceFp16 &&
         op.isElementwise() && op->getNumOperands() == 2 &&
         dataTypeOf(op->getResult(0)) == DataType::Bool &&
         llvm::any_of(op->getOperands(), isRounded);
}

Rows RowSource::aiCoreRows(KernelOpInterface op) {
  using enum DataType;
  DataType own = dataTypeOf(op->getResult(0));
  bool keeps = keepsDtype(op);
  if (llvm::StringRef type = op.getDefaultOperator();
      !keeps && comparesRounded(op) &&
      target.op(type).hasAiCoreKernel({{Float16}, {Float16}}, {own}))
    return {Row{Engine::AiCore, type, {{Float16}, {Float16}}, {{own}}}};
  if (own != Float32 && own != Float16 && own != BFloat16)
    return firstRows(op, own);
  if (keeps && options.precisionMode != PrecisionMode::MustKeepOriginDtype) {
    if (Rows rows = firstRows(op, {own, Float32}); !rows.empty())
      return rows;
    Rows rows = firstRows(op, Float16);
    if (!rows.empty())
      emitWarning(op.getLoc())
          << target.chip().name << " has no "
          << llvm::StringRef(stringifyDataType(own)) << " kernel of "
          << rows.front().type
          << ", so it runs in float16 despite --keep-dtype";
    return rows;
  }
  switch (options.precisionMode) {
  case PrecisionMode::ForceFp16:
    return firstRows(op, {Float16, Float32});
  case PrecisionMode::AllowFp32ToFp16:
    if (own == Float32 && isa<WeightedOpInterface>(op.getOperation()))
      return firstRows(op, {Float16, Float32});
    return firstRows(op, {own, Float32, Float16});
  case PrecisionMode::MustKeepOriginDtype:
    return firstRows(op, {own, Float32});
  case PrecisionMode::ForceFp32:
    return firstRows(op, {Float32, Float16});
  case PrecisionMode::AllowMixPrecision:
    return mixedRows(op);
  }
  llvm_unreachable("unknown precision mode");
}

Rows RowSource::legalRows(KernelOpInterface op) {
  if (Rows rows = aiCoreRows(op); !rows.empty())
    return rows;
  Row fallback = currentRow(op, Engine::AiCpu, op.getDefaultOperator());
  // Only a TransData cannot do without its layouts.
  if (op.getFusionPattern() != FusionPattern::Transdata)
    for (Form &form : llvm::concat<Form>(fallback.operands, fallback.results))
      form.layout = {};
  return {fallback};
}
