// What tbe-compile prints of a report.

#include "Dialect/IR/KernelSource.h"
#include "tbe/Compiler/Report.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tbe;

std::string tbe::spellBytes(int64_t bytes) {
  if (bytes < 1024)
    return llvm::formatv("{0} B", bytes);
  auto kibibytes = static_cast<double>(bytes) / 1024;
  return kibibytes < 1024 ? llvm::formatv("{0:f1} KiB", kibibytes).str()
                          : llvm::formatv("{0:f1} MiB", kibibytes / 1024).str();
}

std::string tbe::spellMicroseconds(double microseconds) {
  auto [figure, unit] = microseconds < 1e3 ? std::pair(microseconds, "us")
                        : microseconds < 1e6
                            ? std::pair(microseconds / 1e3, "ms")
                            : std::pair(microseconds / 1e6, "s");
  return llvm::formatv(figure < 10    ? "{0:f2} {1}"
                       : figure < 100 ? "{0:f1} {1}"
                                      : "{0:f0} {1}",
                       figure, unit);
}

static std::string compareWithProfile(const Report &report) {
  int64_t found = 0;
  double measured = 0, estimated = 0;
  for (const Report::Kernel &kernel : report.kernels) {
    if (!kernel.measuredMicroseconds)
      continue;
    ++found;
    measured += *kernel.measuredMicroseconds;
    estimated += kernel.microseconds;
  }
  if (found == 0)
    return "none of these kernels is in the profile";
  return llvm::formatv("{0} for the {1} in the profile, where we estimate {2}",
                       spellMicroseconds(measured), found,
                       spellMicroseconds(estimated));
}

/// Nothing if the stage did not run, and so has no bound.
static std::string compareWithBound(int64_t value, int64_t bound) {
  if (bound == 0)
    return "";
  if (value == bound)
    return ", the least possible";
  return llvm::formatv(", {0:p1} above its lower bound",
                       static_cast<double>(value - bound) /
                           static_cast<double>(bound));
}

static std::string spellPrecisions(const Decisions::Precisions &precisions,
                                   bool canCalibrate) {
  if (precisions.mode == PrecisionMode::Auto && !precisions.isCalibrated &&
      !precisions.checksOverflow)
    return canCalibrate ? "the model's own; for float16, give samples with "
                          "--calibration-input"
                        : "the model's own";
  std::string text =
      llvm::formatv("{0} of {1} products in 16 bits", precisions.narrowProducts,
                    precisions.products);
  if (precisions.isCalibrated)
    text += llvm::formatv(", calibrated with {0} precaution(s)",
                          precisions.precautions.size());
  return text + (precisions.checksOverflow ? "; an overflow fails the run"
                                           : "; overflow is not checked");
}

void Report::printSummary(raw_ostream &os) const {
  auto line = [&](StringRef label) -> raw_ostream & {
    return os << "  " << llvm::left_justify(label, 13);
  };
  int64_t groups = llvm::count_if(kernels, [](const Kernel &kernel) {
    return kernel.operators.size() > 1;
  });
  os << "Plan for " << socVersion << "\n";
  if (!entries.empty()) {
    line("entry points");
    llvm::interleaveComma(entries, os, [&](const Report &entry) {
      llvm::printEscapedString(entry.entryName, os);
      os << " (" << entry.kernels.size() << " kernels)";
    });
    os << "; below, "
       << (entryName == entries[0].entryName ? "the first" : "the last")
       << "\n";
  }
  if (segments != 0)
    line("segments") << segments
                     << ", which the host runs in turn; below, each once\n";
  line("kernels") << kernels.size() << " (" << groups << " fused; "
                  << launchesWithoutBinaries
                  << " launches without fused binaries)\n";
  if (int64_t own = std::ranges::count(kernels, kGeneratedBackend.str(),
                                       &Kernel::backend))
    line("generated") << own << " of them, in Ascend C ("
                      << launchesWithGenerated
                      << " launches if only these are built)\n";
  if (int64_t calls =
          std::ranges::count(kernels, kAclnnBackend, &Kernel::backend))
    line("aclnn") << calls << " of them"
                  << (isCapturable ? ", replayed from one capture\n" : "\n");
  if (hiddenKernels != 0)
    line("hidden") << "up to " << hiddenKernels
                   << " more, which CANN adds inside these launches\n";
  std::map<std::string, int64_t> slow;
  for (const Kernel &kernel : kernels)
    if (kernel.engine == Engine::AiCpu)
      ++slow[kernel.operators[0]];
  if (!slow.empty()) {
    line("on AI CPU") << llvm::sum_of(llvm::make_second_range(slow)) << ": ";
    llvm::interleaveComma(slow, os, [&](const auto &entry) {
      llvm::printEscapedString(entry.first, os << entry.second << " ");
    });
    os << "\n";
  }
  if (membersOnAiCpu != 0)
    line(slow.empty() ? "on AI CPU" : "")
        << membersOnAiCpu << " Cast, until the generated kernels are built\n";
  line("precision") << spellPrecisions(precisions, segments == 0) << "\n";
  line("TransData") << transData << ", moving " << spellBytes(conversionBytes)
                    << "\n";
  line("time") << spellMicroseconds(estimatedMicroseconds) << ", an estimate";
  if (launchesWithoutBinaries > std::ssize(kernels))
    os << " (" << spellMicroseconds(estimatedWithoutBinaries)
       << " without fused binaries)";
  os << "\n";
  if (profile)
    line("measured") << compareWithProfile(*this) << "\n";
  if (profile && profile->medianError)
    line("profile") << llvm::formatv(
        "{0} kinds of kernels, whose estimates are off by a median of {1:p0}\n",
        profile->entries.size(), *profile->medianError);
  line("format cost") << spellMicroseconds(static_cast<double>(formatCost) /
                                           1000)
                      << compareWithBound(formatCost, formatCostLowerBound)
                      << "\n";
  if (takesGeStrategy)
    line("strategy") << "ge, whose plan is estimated faster once it is fused\n";
  line("DDR traffic") << spellBytes(ddrBytes) << "\n";
  line("arena") << spellBytes(arenaBytes)
                << (arenaGrows ? ", which grows with the dims"
                               : compareWithBound(arenaBytes, arenaLowerBound))
                << "\n";
  line("weights") << spellBytes(weightsBytes) << "\n";
  if (assumedDim)
    line("assumed") << *assumedDim
                    << " for each unbounded dim, in these figures\n";
  if (!audit)
    return;
  os << llvm::formatv("{0,-15}{1,12}{2,12}\n", "Beside ATC's", "ATC", "ours");
  for (auto [label, theirs, ours] : llvm::zip_equal(
           std::array{"kernels", "TransData", "converted", "memory"},
           audit->totals().spell(), totals().spell()))
    line(label) << llvm::formatv("{0,12}{1,12}\n", theirs, ours);
  if (audit->microseconds)
    line("estimate") << llvm::formatv("{0,12}{1,12}\n",
                                      spellMicroseconds(*audit->microseconds),
                                      spellMicroseconds(estimatedMicroseconds));
  line("audit") << audit->describe() << "\n";
}
