// The plan for which samples say how much can be narrowed.

#include "Analysis/Formats/RowSource.h"
#include "Backend/Backends.h"
#include "Culprits.h"
#include "PrecisionPlan.h"
#include "tbe/Layout/Cast.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tbe;

/// Other inputs may give values this many times those of the samples.
static constexpr double kHeadroom = 4;

static bool fits(double peak) {
  return peak == 0 ||
         (peak >= kSmallestPeak && peak * kHeadroom <= kLargestFloat16);
}

/// Brings `peak` to 256, with as much room above as it needs below.
static int exponentFor(double peak) {
  return std::clamp(8 - std::ilogb(peak), -120, 120);
}

/// Keeps float16 factors wherever a float32 result or powers of two allow.
static Choice chooseForProduct(KernelOpInterface op, const Target &target,
                               const Evidence &evidence) {
  ArrayRef<double> peaks = evidence.observations.at(op).peaks;
  Choice choice{.precision = Precision::Float16,
                .reason = evidence.rangeFault(op, kHeadroom)};
  if (choice.reason.empty())
    return choice;
  if (std::isinf(peaks[0]) || std::isinf(peaks[1]))
    return mostPrecise(op, target, choice.reason);
  for (size_t i : {0, 1})
    choice.scales[i] = fits(peaks[i]) ? 0 : exponentFor(peaks[i]);
  if (!mixedRows(op, target).empty()) {
    choice.precision = Precision::Mixed;
    return choice;
  }
  if (op->getNumOperands() > 2)
    choice.form = Choice::Form::LateBias;
  // Shares the result's scale between the factors, so that both still fit.
  if (double result =
          std::ldexp(peaks.back(), choice.scales[0] + choice.scales[1]);
      !fits(result) && std::isfinite(result) && peaks[0] * peaks[1] != 0) {
    int step = exponentFor(result) > 0 ? 1 : -1;
    for (int left = std::abs(exponentFor(result)); left > 0; --left) {
      bool firstIsLarger = std::ldexp(peaks[0], choice.scales[0]) >
                           std::ldexp(peaks[1], choice.scales[1]);
      choice.scales[firstIsLarger == (step < 0) ? 0 : 1] += step;
    }
  }
  return choice;
}

static Choice choose(KernelOpInterface op, const Target &target,
                     const Hazards &hazards, const Evidence &evidence) {
  std::string reason = hazards.reasonToKeep(op);
  if (isFloatProduct(op)) {
    if (!reason.empty() && runsInFloat32(op, target))
      return {.reason = reason};
    Choice choice = chooseForProduct(op, target, evidence);
    if (choice.precision == Precision::Float16 &&
        hazards[op->getResult(0)].demand != Demand::None &&
        !mixedRows(op, target).empty())
      choice.precision = Precision::Mixed;
    if (precisionOf(op) != Precision::Kept &&
        !hazards[op->getResult(0)].decidesSize)
      return choice;
    Choice precise = mostPrecise(op, target, reason);
    if (precise.form == Choice::Form::Split)
      precise.scales = choice.scales;
    return precise.precision == Precision::Float16 ? choice : precise;
  }
  if (reason.empty())
    reason = evidence.rangeFault(op, kHeadroom);
  if (!reason.empty())
    return mostPrecise(op, target, reason);
  return {rowsOf(op, target, DataType::Float16).empty() ? Precision::Kept
                                                        : Precision::Float16};
}

static Narrowing narrowingOf(const Choice &choice) {
  if (choice.form == Choice::Form::Split)
    return {};
  return {choice.precision == Precision::Float16 ||
              choice.precision == Precision::Mixed,
          choice.precision == Precision::Float16, choice.scales};
}

/// A product whose result goes on in float32 writes float32, and a view rounds
/// only what all its readers would.
static void followReaders(func::FuncOp function, const Target &target,
                          PrecisionPlan &plan) {
  auto readsNarrow = [&](Operation *reader) {
    Choice choice = plan.lookup(reader);
    return choice.precision == Precision::Either ||
           (narrowingOf(choice).operands && !choice.isScaled());
  };
  for (Operation &op : llvm::reverse(function.front())) {
    auto *found = plan.find(&op);
    if (found == plan.end())
      continue;
    auto kernel = cast<KernelOpInterface>(op);
    Precision &precision = found->second.precision;
    if (kernel.isOnlyView()) {
      auto writer = plan.lookup(op.getOperand(0).getDefiningOp());
      bool isRounded = writer.precision == Precision::Float16 &&
                       !writer.isScaled() &&
                       llvm::any_of(op.getUsers(), readsNarrow);
      precision = isRounded || llvm::all_of(op.getUsers(), readsNarrow)
                      ? Precision::Either
                      : Precision::Kept;
    } else if (precision == Precision::Float16 && isFloatProduct(kernel) &&
               !llvm::all_of(op.getUsers(), readsNarrow) &&
               !mixedRows(kernel, target).empty()) {
      precision = Precision::Mixed;
    }
  }
}

FailureOr<PrecisionPlan>
tbe::planByCalibration(func::FuncOp function, const Target &target,
                       const Hazards &hazards,
                       ArrayRef<std::vector<Array>> samples, double tolerance,
                       const Progress &progress, Narrowings *segments) {
  FailureOr<Evidence> evidence =
      Evidence::gather(function, samples, /*saturates=*/true, progress);
  if (failed(evidence))
    return failure();
  PrecisionPlan plan;
  shelterMasks(function, hazards, plan);
  Narrowings narrowings;
  SmallVector<Operation *> suspects;
  for (KernelOpInterface op : function.getOps<KernelOpInterface>()) {
    DataType own = dataTypeOf(op->getResult(0));
    if (op.getKernelAttr() || isa<CastOp, TransDataOp>(op) ||
        plan.contains(op) ||
        (own != DataType::Float32 && own != DataType::Float16))
      continue;
    bool isView = op.isOnlyView();
    if (own == DataType::Float32) {
      const Choice &choice = plan[op] =
          isView ? Choice() : choose(op, target, hazards, *evidence);
      narrowings[op] = narrowingOf(choice);
    } else if (std::string fault = evidence->rangeFault(op, kHeadroom);
               !fault.empty() && runsInFloat32(op, target)) {
      plan[op] = {.precision = Precision::Float32, .reason = fault};
    } else if (!isView) {
      narrowings[op] = {true, true};
    }
    if (narrowings.lookup(op).operands &&
        (own == DataType::Float32
             ? mostPrecise(op, target, "").precision != Precision::Float16
             : runsInFloat32(op, target)))
      suspects.push_back(op);
  }

  Verdict verdict =
      findCulprits(*evidence, narrowings, suspects, tolerance, progress);
  if (verdict.error > tolerance && segments) {
    for (Operation *op : suspects)
      verdict.culprits.push_back(
          {op, "later segments or steps magnify its rounding"});
  } else if (verdict.error > tolerance) {
    Operation *worst = nullptr;
    for (KernelOpInterface op : function.getOps<KernelOpInterface>())
      if (narrowings.lookup(op).operands && !llvm::is_contained(suspects, op) &&
          (!worst || evidence->observations.at(op).error >
                         evidence->observations.at(worst).error))
        worst = op;
    return emitError(worst ? worst->getLoc() : function.getLoc())
           << llvm::formatv(
                  "{0} has this only in float16, which leaves an output "
                  "off by {1:p2} on the samples; the tolerance is {2:p2}",
                  target.chip().name, std::min(verdict.error, 9.99), tolerance)
                  .str();
  }
  for (auto &[op, reason] : verdict.culprits) {
    Choice choice =
        dataTypeOf(op->getResult(0)) == DataType::Float16
            ? Choice{.precision = Precision::Float32, .reason = reason}
            : mostPrecise(cast<KernelOpInterface>(op), target, reason);
    if (choice.form == Choice::Form::Split)
      choice.scales = plan[op].scales;
    plan[op] = choice;
    narrowings.erase(op);
  }
  if (segments)
    segments->insert_range(narrowings);
  followReaders(function, target, plan);
  return plan;
}
