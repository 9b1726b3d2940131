#include "FormatGraph.h"

using namespace mlir;
using namespace tbe;

/// The types that `op` may compute in, the preferred one first.
static SmallVector<DataType, 3> computeTypes(KernelOpInterface op,
                                             PrecisionMode mode) {
  using enum DataType;
  DataType own = dataTypeOf(op->getResult(0));
  if (own != Float32 && own != Float16 && own != BFloat16)
    return {own};
  switch (mode) {
  case PrecisionMode::ForceFp16:
    return {Float16, Float32};
  case PrecisionMode::AllowFp32ToFp16:
    if (own == Float32 && isa<WeightedOpInterface>(op.getOperation()))
      return {Float16, Float32};
    return {own, Float32, Float16};
  case PrecisionMode::MustKeepOriginDtype:
    return {own, Float32};
  case PrecisionMode::ForceFp32:
    return {Float32, Float16};
  }
  return {own};
}

static Rows legalRows(KernelOpInterface op, const Target &target,
                      PrecisionMode mode) {
  DataType own = dataTypeOf(op->getResult(0));
  for (DataType dtype : computeTypes(op, mode)) {
    Rows rows = op.getRows(target, dtype);
    // A view computes nothing, so it may also keep the model's type.
    if (dtype != own && !rows.empty() && llvm::all_of(rows, [](const Row &row) {
          return row.engine == Engine::View;
        }))
      rows.append(op.getRows(target, own));
    if (!rows.empty())
      return rows;
  }
  Row fallback = currentRow(op, Engine::AiCpu, op.getDefaultOperator());
  // Only a TransData cannot do without its layouts.
  if (op.getFusionPattern() != FusionPattern::Transdata)
    for (Form &form : llvm::concat<Form>(fallback.operands, fallback.results))
      form.layout = {};
  return {fallback};
}

/// Whether `better` can stand in for `row` at no extra cost.
static bool covers(const Row &better, const Row &row) {
  return better.engine == row.engine && better.type == row.type &&
         better.slowdown <= row.slowdown &&
         std::ranges::equal(row.operands, better.operands, &Form::satisfies) &&
         std::ranges::equal(better.results, row.results, &Form::satisfies);
}

/// Forgets padding where there is none, and drops the rows that this or
/// anything else makes pointless.
static void prune(Operation *op, Rows &rows) {
  auto forgetPadding = [](MutableArrayRef<Form> forms, ValueRange values) {
    for (auto [form, value] : llvm::zip_equal(forms, values))
      if (form.padding != Padding::Zero &&
          !hasPadding(dimsOf(value), form.layout))
        form.padding = Padding::Zero;
  };
  Rows kept;
  for (Row &row : rows) {
    forgetPadding(row.operands, op->getOperands());
    forgetPadding(row.results, op->getResults());
    if (llvm::any_of(kept,
                     [&](const Row &other) { return covers(other, row); }))
      continue;
    llvm::erase_if(kept, [&](const Row &other) { return covers(row, other); });
    kept.push_back(std::move(row));
  }
  rows = std::move(kept);
}

/// A layout that is written on a result pins it.
static LogicalResult applyPins(Operation *op, Rows &rows) {
  for (OpResult result : op->getResults()) {
    if (!cast<RankedTensorType>(result.getType()).getEncoding())
      continue;
    auto differs = [&](const Row &row) {
      return row.results[result.getResultNumber()].layout != blockingOf(result);
    };
    if (!llvm::all_of(rows, differs)) {
      llvm::erase_if(rows, differs);
      continue;
    }
    // The function's own result type then asks for the conversion.
    if (!llvm::all_of(result.getUsers(), llvm::IsaPred<func::ReturnOp>))
      return op->emitOpError("has no kernel that writes ")
             << result.getType()
             << "; remove the layout, or convert with tbe.trans_data";
  }
  return success();
}

static FailureOr<Rows> rowsOf(Operation *op, const Target &target,
                              PrecisionMode mode) {
  auto kernel = dyn_cast<KernelOpInterface>(op);
  if (!kernel)
    return Rows{
        currentRow(op, isa<FusedOp>(op) ? Engine::AiCore : Engine::View, "")};
  if (KernelAttr chosen = kernel.getKernelAttr())
    return Rows{currentRow(op, chosen.getEngine(), "")};
  Rows rows = legalRows(kernel, target, mode);
  prune(op, rows);
  if (failed(applyPins(op, rows)))
    return failure();
  return rows;
}

FailureOr<FormatGraph> FormatGraph::build(func::FuncOp function,
                                          const Target &target,
                                          PrecisionMode mode) {
  FormatGraph graph;
  DenseMap<Value, unsigned> tensorOf;
  auto addNode = [&](Node node, ValueRange results) {
    auto self = static_cast<unsigned>(graph.nodes.size());
    for (auto [index, operand] : llvm::enumerate(node.operands)) {
      node.inputs.push_back(tensorOf.at(operand->get()));
      graph.tensors[node.inputs.back()].consumers.push_back(
          {self, static_cast<unsigned>(index)});
    }
    for (auto [index, result] : llvm::enumerate(results)) {
      node.outputs.push_back(tensorOf[result] = graph.tensors.size());
      graph.tensors.push_back({result, {self, static_cast<unsigned>(index)}});
    }
    graph.nodes.push_back(std::move(node));
  };

  Row entry{Engine::View};
  for (Value input : function.getArguments())
    entry.results.push_back({dataTypeOf(input), blockingOf(input)});
  addNode({nullptr, {entry}}, function.getArguments());
  for (Operation &op : function.front()) {
    FailureOr<Rows> rows = rowsOf(&op, target, mode);
    if (failed(rows))
      return failure();
    addNode({&op, std::move(*rows), outsideOperands(&op)}, op.getResults());
  }
  return graph;
}
