#include "ApplyFormats.h"

#include "Analysis/Stages.h"
#include "Backend/Backends.h"
#include "Backend/Ge/Operators.h"
#include "Constants.h"
#include "Precision/PrecisionPlan.h"

#include "mlir/IR/Remarks.h"

using namespace mlir;
using namespace tbe;

static void explainFallback(Location loc, StringRef type, DataType dtype,
                            const Target &target) {
  StringRef dtypeName = stringifyDataType(dtype);
  InFlightDiagnostic remark = emitRemark(loc);
  remark << target.chip().name << " has no AI Core kernel of " << type
         << " for " << dtypeName
         << ", so it runs on the AI CPU in its origin format";
  if (!llvm::is_contained(target.op(type).aiCpuTypes, dtype))
    remark << "; CANN 8.1 lists no AI CPU kernel for that either, so a real "
              "device may refuse it";
}

static std::string nameOf(Value value) {
  auto input = dyn_cast<BlockArgument>(value);
  if (!input)
    return sourceName(value.getLoc());
  return inputName(cast<func::FuncOp>(input.getOwner()->getParentOp()),
                   input.getArgNumber());
}

static void explain(const FormatPlan &plan, const Target &target,
                    Decisions *decisions) {
  // Once for each kind, not for each layer. The report lists every node.
  DenseSet<std::pair<StringRef, DataType>> said;
  auto fallsBack = [&](Location loc, StringRef type, DataType dtype) {
    if (said.insert({type, dtype}).second)
      explainFallback(loc, type, dtype, target);
  };
  for (const auto &[op, row] : plan.rows)
    if (row.engine == Engine::AiCpu)
      fallsBack(
          op->getLoc(),
          row.backend == kGeBackend ? row.type : ge::operatorOf(op),
          (row.operands.empty() ? row.results[0] : row.operands[0]).dtype);
  for (const TensorPlan &tensor : plan.tensors) {
    for (const ConversionStep &step : tensor.steps) {
      const Form &source =
          step.source ? tensor.steps[*step.source].form : tensor.produced;
      if (step.bytes != 0 && step.kernel.getEngine() == Engine::AiCpu)
        fallsBack(tensor.value.getLoc(), "Cast", source.dtype);
      if (step.reason.empty())
        continue;
      remark::analysis(
          tensor.value.getLoc(),
          remark::RemarkOpts::name("TransData").category("tbe-formats"))
          << remark::reason("{0}", step.reason)
          << remark::metric("Bytes", step.bytes);
      if (decisions)
        decisions->conversions.push_back(
            {nameOf(tensor.value), step.reason, step.bytes, step.microseconds});
    }
  }
}

/// `original` keeps its encoding, with axis names and range, where it can.
static Type typeIn(const Form &form, Type original,
                   LayoutAttr originalBlocking) {
  return getTensorType(
      sizesOf(original), toElementType(original.getContext(), form.dtype),
      form.layout == originalBlocking ? layoutOf(original) : form.layout);
}

static void convert(const TensorPlan &tensor) {
  Value value = tensor.value;
  Type original = value.getType();
  LayoutAttr blocking = blockingOf(value);
  value.setType(typeIn(tensor.produced, original, blocking));
  for (const TensorPlan::Use &use : tensor.uses)
    if (use.operand->get() != value)
      use.operand->set(value);
  if (tensor.steps.empty())
    return;

  // A result is converted at once, so that it dies early; an input only when
  // needed.
  OpBuilder builder(value.getContext());
  builder.setInsertionPointAfterValue(value);
  if (auto input = dyn_cast<BlockArgument>(value))
    builder.setInsertionPoint(input.getOwner()->findAncestorOpInBlock(
        *tensor.uses.front().operand->getOwner()));
  Location loc =
      isa<BlockArgument>(value) && !isa<NameLoc>(value.getLoc())
          ? NameLoc::get(builder.getStringAttr(nameOf(value)), value.getLoc())
          : value.getLoc();
  SmallVector<Value> results;
  for (const ConversionStep &step : tensor.steps) {
    Value source = step.source ? results[*step.source] : value;
    Type type = typeIn(step.form, original, blocking);
    bool casts = step.form.dtype != dataTypeOf(source);
    // Conversions of constants get no kernel, and are folded next.
    KernelAttr kernel = isConstant(value) ? KernelAttr() : step.kernel;
    bool saturates = isConstant(value) && step.form.dtype == DataType::Float16;
    results.push_back(
        casts ? Value(CastOp::create(builder, loc, type, source, saturates,
                                     kernel))
              : TransDataOp::create(builder, loc, type, source, kernel));
  }
  for (const TensorPlan::Use &use : tensor.uses)
    use.operand->set(use.step ? results[*use.step] : value);
}

/// Whether float16 could overflow where the model's own types would not, or
/// without giving the infinity that they would.
static bool needsOverflowCheck(const FormatPlan &plan, const Chip &chip) {
  return llvm::any_of(plan.tensors, [&](const TensorPlan &tensor) {
    auto isHalf = [](const Form &form) {
      return form.dtype == DataType::Float16;
    };
    return (isHalf(tensor.produced) ||
            std::ranges::any_of(tensor.steps, isHalf, &ConversionStep::form)) &&
           (chip.saturates() || dataTypeOf(tensor.value) != DataType::Float16);
  });
}

static void countProducts(func::FuncOp function,
                          Decisions::Precisions &counts) {
  for (Operation &op : function.getOps())
    for (KernelOpInterface kernel : kernelsOf(&op))
      if (isFloatProduct(kernel)) {
        ++counts.products;
        counts.narrowProducts +=
            bitWidth(dataTypeOf(kernel->getOperand(0))) == 16;
      }
}

LogicalResult tbe::applyFormats(func::FuncOp function, FormatPlan &plan) {
  function->removeDiscardableAttr(TbeDialect::kPrecisionAttr);
  for (auto &[op, row] : plan.rows) {
    op.setKernelAttr(kernelOf(function.getContext(), row));
    op->removeDiscardableAttr(TbeDialect::kPrecisionAttr);
  }
  for (const TensorPlan &tensor : plan.tensors)
    convert(tensor);
  for (TransDataOp op : llvm::reverse(plan.replaced))
    op.erase();
  retypeFunction(function);
  return foldConstants(function.front());
}

/// The model widens float16, or narrows to it, where the plan has done the
/// opposite. Together the two change nothing.
static void dropRoundTrips(Block &block) {
  for (CastOp narrowing : llvm::to_vector(block.getOps<CastOp>())) {
    auto widening = narrowing.getInput().getDefiningOp<CastOp>();
    if (!widening || widening.getInput().getType() != narrowing.getType() ||
        dataTypeOf(narrowing) != DataType::Float16 ||
        dataTypeOf(widening) != DataType::Float32 || narrowing.getSaturate() ||
        !narrowing->getDiscardableAttrs().empty() ||
        !widening->getDiscardableAttrs().empty())
      continue;
    narrowing.replaceAllUsesWith(widening.getInput());
    narrowing.erase();
    if (widening->use_empty())
      widening.erase();
  }
}

LogicalResult tbe::carryOutFormats(func::FuncOp function, FormatPlan &plan,
                                   const Target &target, PrecisionMode mode,
                                   Decisions *decisions) {
  explain(plan, target, decisions);
  if (mode == PrecisionMode::Auto && needsOverflowCheck(plan, target.chip()))
    function->setDiscardableAttr(TbeDialect::kCheckOverflowAttr,
                                 UnitAttr::get(function.getContext()));
  if (failed(applyFormats(function, plan)))
    return failure();
  if (decisions) {
    decisions->precisions.mode = mode;
    decisions->precisions.checksOverflow =
        function->hasAttr(TbeDialect::kCheckOverflowAttr);
    countProducts(function, decisions->precisions);
    decisions->formatCost = scoreFormats(function.front(), target);
    decisions->formatCostLowerBound = plan.lowerBound;
  }
  dropRoundTrips(function.front());
  return success();
}
