#include "Analysis/Crossings.h"
#include "Analysis/Stages.h"
#include "Analysis/States.h"
#include "PrecisionPlan.h"
#include "Transforms/Constants.h"

#include "mlir/IR/Remarks.h"

namespace tbe {
#define GEN_PASS_DEF_ASSIGNPRECISIONPASS
#include "tbe/Transforms/Passes.h.inc"
} // namespace tbe

using namespace mlir;
using namespace tbe;

using Samples = std::vector<std::vector<Array>>;

FailureOr<Samples> tbe::readSamples(func::FuncOp function,
                                    const AssignPrecisionPassOptions &options) {
  if (!(options.tolerance > 0) || std::isinf(options.tolerance))
    return emitError(function.getLoc(),
                     "--calibration-tolerance must be a positive share");
  ArrayRef<std::string> paths = options.calibrationInputs;
  // A program's arguments include its outputs.
  size_t inputs =
      llvm::count_if(llvm::seq(function.getNumArguments()), [&](unsigned i) {
        return !function.getArgAttr(i, TbeDialect::kOutputAttr);
      });
  if (!paths.empty() && hasState(function))
    return emitError(function.getLoc(),
                     "--calibration-input cannot sample a model with state; "
                     "export it in float16");
  if (!paths.empty() && (inputs == 0 || paths.size() % inputs != 0))
    return emitError(function.getLoc())
           << "the model takes " << inputs
           << " input(s), but --calibration-input gives " << paths.size()
           << " file(s); give one for each input, in the model's order, and "
              "further rounds for further samples";
  Samples samples;
  for (auto [index, path] : llvm::enumerate(paths)) {
    absl::StatusOr<Array> array = readNpy(path);
    if (!array.ok())
      return emitError(UnknownLoc::get(function.getContext()),
                       messageOf(array.status()));
    (index % inputs == 0 ? samples.emplace_back() : samples.back())
        .push_back(*std::move(array));
  }
  return samples;
}

static void explain(func::FuncOp function, const PrecisionPlan &plan,
                    Decisions *decisions) {
  for (Operation &op : function.getOps()) {
    const auto *found = plan.find(&op);
    if (found == plan.end() || found->second.reason.empty())
      continue;
    const Choice &choice = found->second;
    remark::analysis(
        op.getLoc(),
        remark::RemarkOpts::name("Precaution").category("tbe-precision"))
        << remark::reason("{0}: {1}", choice.describe(), choice.reason);
    if (decisions)
      decisions->precisions.precautions.push_back(
          {sourceNames(op.getLoc()), choice.describe(), choice.reason});
  }
}

FailureOr<Hazards> tbe::prepareForPrecision(func::FuncOp function,
                                            const Target &target,
                                            const Surroundings &surroundings) {
  setPrecision(function, Precision::Kept);
  if (failed(verifySizedGraph(function)))
    return failure();
  foldScalarFactors(function, target, surroundings);
  if (failed(foldConstants(function.front())))
    return failure();
  return Hazards::of(function, target, surroundings);
}

LogicalResult tbe::carryOutPrecision(func::FuncOp function,
                                     const PrecisionPlan &plan,
                                     Decisions *decisions) {
  explain(function, plan, decisions);
  applyPrecision(function, plan);
  return foldConstants(function.front());
}

LogicalResult tbe::assignPrecision(func::FuncOp function, const Target &target,
                                   const AssignPrecisionPassOptions &options,
                                   const Surroundings &surroundings,
                                   Decisions *decisions,
                                   const Progress &progress) {
  FailureOr<Samples> samples = readSamples(function, options);
  if (failed(samples))
    return failure();
  if (decisions)
    decisions->precisions.isCalibrated = !samples->empty();
  setPrecision(function, Precision::Kept);
  auto isOpen = [](KernelOpInterface op) { return !op.getKernelAttr(); };
  if ((samples->empty() && target.chip().hasFloat32Cube()) ||
      llvm::none_of(function.getOps<KernelOpInterface>(), isOpen))
    return success();

  FailureOr<Hazards> hazards =
      prepareForPrecision(function, target, surroundings);
  if (failed(hazards))
    return failure();
  FailureOr<PrecisionPlan> plan =
      samples->empty() ? planCautiously(function, target, *hazards)
                       : planByCalibration(function, target, *hazards, *samples,
                                           options.tolerance, progress);
  if (failed(plan))
    return failure();
  if (samples->empty())
    shelterMasks(function, *hazards, *plan);
  return carryOutPrecision(function, *plan, decisions);
}

namespace {
struct AssignPrecisionPass
    : tbe::impl::AssignPrecisionPassBase<AssignPrecisionPass> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    // Segments bear on each other, so --tbe-infer-formats takes them together.
    if (!isGraph(function) || precisionOf(function) || isSegment(function))
      return;
    FailureOr<Target> target = lookupTarget(function);
    if (failed(target) ||
        failed(assignPrecision(function, *target,
                               {llvm::to_vector(calibrationInputs), tolerance},
                               {}, DecisionLog::of(log, function), progress)))
      signalPassFailure();
  }

  DecisionLog *log = nullptr;
  Progress progress;
};
} // namespace

std::unique_ptr<Pass>
tbe::createAssignPrecisionPass(const AssignPrecisionPassOptions &options,
                               DecisionLog *log, Progress progress) {
  auto pass = std::make_unique<AssignPrecisionPass>(options);
  pass->log = log;
  pass->progress = std::move(progress);
  return pass;
}
