#include "tbe/Compiler/Compare.h"

#include "Analysis/Stages.h"
#include "Analysis/States.h"
#include "Backend/Backends.h"
#include "PipelineParts.h"
#include "Transforms/Precision/Culprits.h"
#include "Transforms/Precision/PrecisionPlan.h"

#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace tbe;

/// Whether `--keep-dtype` would take `op` out of float16.
static bool canKeep(KernelOpInterface op, const Target &target,
                    PrecisionMode mode) {
  if (precisionOf(op) == Precision::Kept ||
      llvm::none_of(op->getOperands(), [](Value operand) {
        return dataTypeOf(operand) == DataType::Float32;
      }))
    return false;
  DataType own = dataTypeOf(op->getResult(0));
  return !isFloat(own) ||
         (mode == PrecisionMode::Auto
              ? mostPrecise(op, target, "").precision != Precision::Float16
              : !rowsOf(op, target, own).empty());
}

FailureOr<Comparison> tbe::compareWithFloat32(ModuleOp module,
                                              const PipelineOptions &options,
                                              const std::vector<Array> &inputs,
                                              ArrayRef<Array> outputs,
                                              double tolerance) {
  auto function = cast<func::FuncOp>(module.getBody()->front());
  if (options.kvCache || hasState(function) ||
      !llvm::hasSingleElement(*module.getBody()))
    return emitError(module.getLoc(), "a comparison needs a model of one entry "
                                      "point, without state or segments");
  if (!isGraph(function) || !function.getOps<FusedOp>().empty())
    return emitError(
        module.getLoc(),
        "a comparison needs the model as a graph without fused groups");
  // Compiling has already made every remark.
  ScopedDiagnosticHandler quiet(
      module.getContext(), [](Diagnostic &diagnostic) {
        return success(diagnostic.getSeverity() != DiagnosticSeverity::Error);
      });
  PassManager simplify(module.getContext());
  addSimplifyingPasses(simplify, withDefaultChip(options, module), nullptr);
  if (failed(simplify.run(module)))
    return failure();
  FailureOr<Target> target = lookupTarget(module);
  if (failed(target))
    return failure();
  PrecisionMode mode = options.formats.precisionMode;
  FailureOr<FormatPlan> plan =
      planFormats(function.front(), *target, {mode, options.formats.strategy});
  if (failed(plan))
    return failure();
  FailureOr<Evidence> evidence = Evidence::gather(
      function, inputs, target->chip().saturates(), options.progress);
  if (failed(evidence))
    return failure();

  Comparison comparison;
  bool drifts = outputs.empty();
  for (auto [index, output] : llvm::enumerate(outputs)) {
    double error = evidence->simulations[0].errorOf(index, output);
    comparison.outputs.push_back(
        {outputName(function, index), output.dtype, error});
    drifts |= error > tolerance;
  }
  if (!drifts)
    return comparison;

  Narrowings narrowings;
  SmallVector<Operation *> suspects;
  for (auto &[op, row] : plan->rows) {
    auto isHalf = [](const Form &form) {
      return form.dtype == DataType::Float16;
    };
    // A reshape takes the type of its neighbours, and a cast is the model's.
    if (op.isOnlyView() || isa<CastOp, TransDataOp>(op) ||
        llvm::none_of(row.operands, isHalf))
      continue;
    narrowings[op] = {true, isHalf(row.results[0])};
    if (canKeep(op, *target, mode))
      suspects.push_back(op);
  }
  for (Culprit &culprit : findCulprits(*evidence, narrowings, suspects,
                                       tolerance, options.progress)
                              .culprits)
    comparison.causes.push_back(
        {sourceNames(culprit.op->getLoc()), std::move(culprit.reason)});
  return comparison;
}
