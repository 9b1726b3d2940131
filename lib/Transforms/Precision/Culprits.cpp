#include "Culprits.h"

#include "Hazards.h"
#include "tbe/Layout/Cast.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tbe;

using Operations = SmallVector<Operation *>;

FailureOr<Evidence> Evidence::gather(func::FuncOp function,
                                     ArrayRef<std::vector<Array>> samples,
                                     bool saturates, const Progress &progress) {
  Evidence evidence;
  evidence.function = function;
  for (const std::vector<Array> &sample : samples) {
    FailureOr<Simulation> simulation =
        Simulation::create(function, sample, saturates);
    if (failed(simulation))
      return failure();
    evidence.simulations.push_back(*std::move(simulation));
  }
  for (auto [index, simulation] : llvm::enumerate(evidence.simulations)) {
    if (progress)
      progress(llvm::formatv("sample {0} of {1} in float32", index + 1,
                             samples.size())
                   .str());
    if (failed(simulation.observe(evidence.observations)))
      return failure();
  }
  return evidence;
}

std::string Evidence::rangeFault(Operation *op, double headroom) const {
  for (auto [index, peak] : llvm::enumerate(observations.at(op).peaks)) {
    StringRef port = index < op->getNumOperands() ? "an operand" : "its result";
    if (std::isinf(peak))
      return (port + " is not finite").str();
    if (peak * headroom > kLargestFloat16)
      return llvm::formatv("{0} reaches {1:e2}, and float16 ends at 65504",
                           port, peak);
    if (peak > 0 && peak < kSmallestPeak)
      return llvm::formatv(
          "{0} reaches only {1:e2}, where float16 has few bits", port, peak);
  }
  return "";
}

namespace {
/// The reader that makes the most of an error in a value.
struct Amplifier {
  double gain = 1;
  Operation *op = nullptr;
};

class Search {
public:
  Search(const Evidence &evidence, const Narrowings &narrowings,
         const Progress &progress);

  /// With the likeliest culprits first.
  Operations rank(ArrayRef<Operation *> suspects) const;
  std::string reasonFor(Operation *op) const;

  /// The error with `kept` in float32.
  double errorWith(ArrayRef<Operation *> kept);
  /// The shortest start of `ranked` that is enough, as the whole of it is.
  Operations shortestPrefix(ArrayRef<Operation *> ranked);
  void prune(Operations &kept);

  double goal = 0, lastGood = 0;

private:
  bool isEnough(ArrayRef<Operation *> kept) {
    double error = errorWith(kept);
    lastGood = error <= goal ? error : lastGood;
    return error <= goal;
  }

  const Evidence &evidence;
  const Narrowings &narrowings;
  const Progress &progress;
  DenseMap<Value, Amplifier> amplifiers;
  int64_t trials = 0, budget;
};
} // namespace

Search::Search(const Evidence &evidence, const Narrowings &narrowings,
               const Progress &progress)
    : evidence(evidence), narrowings(narrowings), progress(progress) {
  // About half a minute on two cores.
  constexpr double kWork = 6e11;
  double each = 0;
  for (const Simulation &simulation : evidence.simulations)
    each += simulation.work();
  budget = static_cast<int64_t>(std::clamp(kWork / each, 8.0, 1000.0));

  for (Operation &op : llvm::reverse(func::FuncOp(evidence.function).front())) {
    auto seen = evidence.observations.find(&op);
    if (seen == evidence.observations.end())
      continue;
    Amplifier later = amplifiers.lookup(op.getResult(0));
    // A product averages errors out, so blame fades across it.
    if (isFloatProduct(cast<KernelOpInterface>(op)))
      later.gain /= 2;
    if (seen->second.gain > std::max(later.gain, 2.0))
      later = {seen->second.gain, &op};
    for (Value operand : op.getOperands())
      if (Amplifier &own = amplifiers[operand]; later.gain > own.gain)
        own = later;
  }
}

Operations Search::rank(ArrayRef<Operation *> suspects) const {
  DenseMap<Operation *, double> scores;
  for (Operation *op : suspects) {
    double error = std::min(evidence.observations.at(op).error, 1.0);
    // Products gain the most from float16, so they are kept last.
    scores[op] = (evidence.rangeFault(op, 1).empty() ? 0 : 1) +
                 error * amplifiers.lookup(op->getResult(0)).gain /
                     (isFloatProduct(cast<KernelOpInterface>(op)) ? 4 : 1);
  }
  Operations ranked(suspects);
  llvm::sort(ranked, [&](Operation *a, Operation *b) {
    return scores[a] != scores[b] ? scores[a] > scores[b]
                                  : a->isBeforeInBlock(b);
  });
  return ranked;
}

std::string Search::reasonFor(Operation *op) const {
  if (std::string fault = evidence.rangeFault(op, 1); !fault.empty())
    return fault;
  const Observation &seen = evidence.observations.at(op);
  Amplifier later = amplifiers.lookup(op->getResult(0));
  if (later.op && later.gain > seen.gain)
    return llvm::formatv("'{0}' magnifies the rounding of its result",
                         sourceName(later.op->getLoc()));
  if (seen.gain > 2)
    return llvm::formatv("rounding its operands puts it off by {0:p2}",
                         std::min(seen.error, 1e3));
  return "its rounding adds up with that of others";
}

double Search::errorWith(ArrayRef<Operation *> kept) {
  Narrowings left = narrowings;
  for (Operation *op : kept)
    left.erase(op);
  double worst = 0;
  // A wrong index fails a kernel, and then only shows that the trial is wrong.
  ScopedDiagnosticHandler quiet(func::FuncOp(evidence.function).getContext(),
                                [](Diagnostic &) {});
  for (const Simulation &simulation : evidence.simulations)
    worst = std::max(worst, simulation.errorWith(left).value_or(INFINITY));
  ++trials;
  if (progress)
    progress(llvm::formatv("trial {0}: off by {1:p2} with {2} more in float32",
                           trials, std::min(worst, 9.99), kept.size())
                 .str());
  return worst;
}

Operations Search::shortestPrefix(ArrayRef<Operation *> ranked) {
  size_t tooFew = 0, enough = ranked.size();
  // Culprits are mostly few, so the first guesses are low.
  for (size_t count = 4; count < enough; count *= 4)
    (isEnough(ranked.take_front(count)) ? enough : tooFew) = count;
  while (enough - tooFew > 1 && trials < budget) {
    size_t middle = (tooFew + enough) / 2;
    (isEnough(ranked.take_front(middle)) ? enough : tooFew) = middle;
  }
  return Operations(ranked.take_front(enough));
}

void Search::prune(Operations &kept) {
  for (size_t chunk = llvm::bit_floor(kept.size() / 2); chunk > 0; chunk /= 2)
    for (size_t end = kept.size(); end > 0 && trials < budget;) {
      size_t start = end - std::min(end, chunk);
      Operations fewer = kept;
      fewer.erase(fewer.begin() + start, fewer.begin() + end);
      if (!fewer.empty() && isEnough(fewer))
        kept = std::move(fewer);
      end = start;
    }
}

Verdict tbe::findCulprits(const Evidence &evidence,
                          const Narrowings &narrowings,
                          ArrayRef<Operation *> suspects, double tolerance,
                          const Progress &progress) {
  Search search(evidence, narrowings, progress);
  double worst = search.errorWith({});
  if (worst <= tolerance / 2)
    return Verdict{{}, worst};
  double best = search.errorWith(suspects);
  if (best > tolerance)
    return Verdict{{}, best};
  search.goal = (best + tolerance) / 2;
  if (worst <= search.goal)
    return Verdict{{}, worst};
  search.lastGood = best;
  Operations kept = search.shortestPrefix(search.rank(suspects));
  search.prune(kept);
  llvm::sort(kept, std::mem_fn(&Operation::isBeforeInBlock));
  Verdict verdict{{}, search.lastGood};
  for (Operation *op : kept)
    verdict.culprits.push_back({op, search.reasonFor(op)});
  return verdict;
}
