#include "RowSource.h"

#include "Backend/Backends.h"
#include "Backend/Ge/Operators.h"
#include "Dialect/IR/Tuning.h"

using namespace mlir;
using namespace tbe;

Rows tbe::mixedRows(KernelOpInterface op, const Target &target) {
  using enum DataType;
  if (!hasStaticShapes(op) || dataTypeOf(op->getResult(0)) != Float32)
    return {};
  Rows rows = rowsOf(op, target, Float16);
  llvm::erase_if(rows, [&](const Row &row) {
    return !target.op(row.type).hasAiCoreKernel({{Float16}, {Float16}},
                                                {Float32});
  });
  for (Row &row : rows) {
    row.results[0].dtype = Float32;
    for (Form &bias : llvm::drop_begin(row.operands, 2))
      bias.dtype = Float32;
  }
  return rows;
}

bool tbe::aiCpuTakesFloat32(KernelOpInterface op, const Target &target) {
  return !op.isComposite() && target.allows(kGeBackend) &&
         llvm::is_contained(target.op(ge::operatorOf(op)).aiCpuTypes,
                            DataType::Float32);
}

void tbe::warnOfLostDtype(KernelOpInterface op, const Target &target) {
  emitWarning(op.getLoc()) << target.chip().name << " has no "
                           << StringRef(stringifyDataType(
                                  dataTypeOf(op->getResult(0))))
                           << " kernel of " << ge::operatorOf(op)
                           << ", so it runs in float16 despite --keep-dtype";
}

RowSource::RowSource(const Target &target, const FormatOptions &options)
    : target(target), options(options), kept(options.keepDtype) {}

/// The rows for the first of `dtypes` that has any.
Rows RowSource::firstRows(KernelOpInterface op,
                          ArrayRef<DataType> dtypes) const {
  DataType own = dataTypeOf(op->getResult(0));
  for (DataType dtype : dtypes) {
    Rows rows = rowsOf(op, target, dtype);
    if (rows.empty())
      continue;
    // A view computes nothing, so it may also keep the model's type.
    if (dtype != own && llvm::all_of(rows, [](const Row &row) {
          return row.engine == Engine::View;
        }))
      rows.append(rowsOf(op, target, own));
    return rows;
  }
  return {};
}

/// GE gives a grey operator its producer's type. Here the solver chooses.
Rows RowSource::listedRows(KernelOpInterface op, DataType narrow) const {
  using enum DataType;
  Rows low = rowsOf(op, target, narrow);
  // What a user says of an operator holds for its twins, and on every back end.
  std::optional<PrecisionList> chosen = chosenList(op, ge::operatorOf(op));
  for (const Row &row : low)
    if (!chosen)
      chosen = chosenList(op, row.type);
  auto isOn = [&](PrecisionList list) {
    return llvm::any_of(low, [&](const Row &row) {
      return chosen.value_or(target.op(row.type).precision) == list;
    });
  };
  if (isOn(PrecisionList::White))
    return low;
  Rows rows = firstRows(op, {dataTypeOf(op->getResult(0)), Float32});
  if (!isOn(PrecisionList::Black))
    rows.append(low);
  return rows;
}

Rows RowSource::assignedRows(KernelOpInterface op) const {
  using enum DataType;
  DataType own = dataTypeOf(op->getResult(0));
  Rows rows;
  switch (precisionOf(op).value_or(Precision::Kept)) {
  case Precision::Kept:
    break;
  case Precision::Float16:
    rows = firstRows(op, Float16);
    break;
  case Precision::Mixed:
    rows = mixedRows(op, target);
    break;
  case Precision::Float32:
    rows = firstRows(op, Float32);
    break;
  case Precision::Either:
    rows = rowsOf(op, target, own);
    rows.append(rowsOf(op, target, Float16));
    break;
  }
  if (rows.empty())
    rows = firstRows(op, {own, Float32});
  if (rows.empty() && own == Float32 && !aiCpuTakesFloat32(op, target))
    return firstRows(op, Float16);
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
  bool keeps = kept.contains(op);
  if (!keeps && comparesRounded(op) &&
      target.op(ge::operatorOf(op))
          .hasAiCoreKernel({{Float16}, {Float16}}, {own})) {
    Rows rows = rowsOf(op, target, own);
    for (Row &row : rows)
      row.operands = {{Float16}, {Float16}};
    return rows;
  }
  if (own != Float32 && own != Float16 && own != BFloat16)
    return firstRows(op, own);
  if (keeps && options.precisionMode != PrecisionMode::Auto &&
      options.precisionMode != PrecisionMode::MustKeepOriginDtype) {
    if (Rows rows = firstRows(op, {own, Float32}); !rows.empty())
      return rows;
    Rows rows = firstRows(op, Float16);
    if (!rows.empty())
      warnOfLostDtype(op, target);
    return rows;
  }
  switch (options.precisionMode) {
  case PrecisionMode::Auto:
    return assignedRows(op);
  case PrecisionMode::ForceFp16:
    return firstRows(op, {Float16, Float32});
  case PrecisionMode::AllowFp32ToFp16:
    if (own == Float32 && op.isProduct())
      return firstRows(op, {Float16, Float32});
    return firstRows(op, {own, Float32, Float16});
  case PrecisionMode::MustKeepOriginDtype:
    return firstRows(op, {own, Float32});
  case PrecisionMode::ForceFp32:
    return firstRows(op, {Float32, Float16});
  case PrecisionMode::AllowMixPrecision:
    return listedRows(op, Float16);
  case PrecisionMode::AllowFp32ToBf16:
    if (own == Float32 && op.isProduct())
      return firstRows(op, {BFloat16, Float32, Float16});
    return firstRows(op, {own, Float32, BFloat16, Float16});
  case PrecisionMode::AllowMixPrecisionBf16:
    if (Rows rows = listedRows(op, own == Float16 ? own : BFloat16);
        !rows.empty())
      return rows;
    return firstRows(op, Float16);
  }
  llvm_unreachable("unknown precision mode");
}

Rows RowSource::legalRows(KernelOpInterface op) {
  if (Rows rows = aiCoreRows(op); !rows.empty())
    return rows;
  std::optional<Row> fallback = lastResortOf(op, target);
  return fallback ? Rows{*fallback} : Rows();
}
