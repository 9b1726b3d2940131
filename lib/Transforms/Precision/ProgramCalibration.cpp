// Calibrates each segment of a program on what the samples pass to it, and then
// tries them all together.

#include "Analysis/Concurrency.h"
#include "Analysis/Crossings.h"
#include "Analysis/Stages.h"
#include "PrecisionPlan.h"
#include "ProgramWalk.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tbe;

static FailureOr<Arrays> simulate(func::FuncOp segment, const Arrays &inputs,
                                  const Narrowings &narrowings) {
  FailureOr<Simulation> simulation =
      Simulation::create(segment, inputs, /*saturates=*/true);
  if (failed(simulation))
    return failure();
  return simulation->outputsWith(narrowings);
}

namespace {
/// What a segment is run on, and what is decided for it.
struct Reached {
  std::vector<Arrays> samples;
  Hazards hazards;
  PrecisionPlan plan;
};

class Calibrator {
public:
  Calibrator(func::FuncOp program, ArrayRef<Arrays> samples)
      : program(program), samples(samples) {}

  /// Runs in float32.
  LogicalResult record();
  /// The largest error of an output.
  double errorWith(const Narrowings &narrowings) const;

  llvm::MapVector<func::FuncOp, Reached> reached;

private:
  func::FuncOp program;
  ArrayRef<Arrays> samples;
  std::vector<Arrays> references;
};
} // namespace

LogicalResult Calibrator::record() {
  for (const Arrays &sample : samples) {
    DenseMap<Operation *, unsigned> runs;
    std::optional<Arrays> outputs =
        walkProgram(program, sample, [&](func::FuncOp segment, Arrays inputs) {
          // Of a loop's steps, this keeps 1, 2, 4 and so on, and the last.
          std::vector<Arrays> &kept = reached[segment].samples;
          if (unsigned before = runs[segment]++;
              before == 0 || llvm::has_single_bit(before))
            kept.emplace_back();
          return simulate(segment, kept.back() = std::move(inputs),
                          Narrowings());
        });
    if (!outputs)
      return failure();
    references.push_back(*std::move(outputs));
  }
  return success();
}

double Calibrator::errorWith(const Narrowings &narrowings) const {
  // A failure only shows that the plan is wrong.
  Silence quiet(program->getContext());
  double worst = 0;
  for (auto [sample, expected] : llvm::zip_equal(samples, references)) {
    std::optional<Arrays> outputs = walkProgram(
        program, sample, [&](func::FuncOp segment, const Arrays &inputs) {
          return simulate(segment, inputs, narrowings);
        });
    if (!outputs)
      return INFINITY;
    for (auto [output, reference] : llvm::zip_equal(*outputs, expected))
      worst = std::max(worst, errorBetween(output, reference));
  }
  return worst;
}

LogicalResult tbe::calibrateProgram(func::FuncOp program, const Target &target,
                                    const AssignPrecisionPassOptions &options,
                                    DecisionLog *log,
                                    const Progress &progress) {
  for (func::FuncOp segment : program->getBlock()->getOps<func::FuncOp>())
    if (isGraph(segment) && failed(verifySizedGraph(segment)))
      return failure();
  std::optional<Crossings> crossings = Crossings::of(program);
  if (!crossings)
    return emitError(program.getLoc(),
                     "--calibration-input needs a program that runs each "
                     "segment from one place");
  std::optional<std::vector<Arrays>> samples = readSamples(program, options);
  if (!samples)
    return failure();
  Calibrator calibrator(program, *samples);
  if (failed(calibrator.record()))
    return failure();
  auto surroundings = findSurroundings(*crossings, target);
  for (auto &[segment, own] : calibrator.reached) {
    std::optional<Hazards> hazards =
        prepareForPrecision(segment, target, surroundings.lookup(segment));
    if (!hazards)
      return failure();
    own.hazards = *std::move(hazards);
  }

  // Later segments and steps may magnify an error, so each gets less and less.
  double error = 0;
  for (double share : {1.0, 0x1p-2, 0x1p-4, 0x1p-6, 0.0}) {
    Narrowings narrowings;
    for (auto &[segment, own] : calibrator.reached) {
      std::optional<PrecisionPlan> plan =
          planByCalibration(segment, target, own.hazards, own.samples,
                            share * options.tolerance, progress, &narrowings);
      if (!plan)
        return failure();
      own.plan = *std::move(plan);
    }
    error = calibrator.errorWith(narrowings);
    if (error <= options.tolerance / 2)
      break;
  }
  if (error > options.tolerance)
    return emitError(program.getLoc())
           << llvm::formatv("what {0} has only in float16 leaves an output off "
                            "by {1:p2} on the samples; the tolerance is {2:p2}",
                            target.chip().name, std::min(error, 9.99),
                            options.tolerance)
                  .str();
  if (Decisions *decisions = DecisionLog::of(log, program))
    decisions->precisions.isCalibrated = true;
  for (auto &[segment, own] : calibrator.reached)
    if (failed(carryOutPrecision(segment, own.plan,
                                 DecisionLog::of(log, segment))))
      return failure();
  return success();
}
