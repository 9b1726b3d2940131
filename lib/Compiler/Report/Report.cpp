#include "tbe/Compiler/Report.h"

#include "Backend/Backends.h"
#include "Dialect/IR/KernelSource.h"
#include "tbe/Analysis/MemoryPlan.h"
#include "tbe/Conversion/Passes.h"
#include "tbe/Target/Cost.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace tbe;

/// At the upper bounds of its range, or a typical size where there is none.
static int64_t largestBytes(TensorDescAttr desc) {
  std::optional<ShapeRange> range = desc.getOriginBounds();
  if (desc.getByteSize() || !range)
    return desc.getByteSize().value_or(0);
  Shape shape;
  for (Interval dim : *range)
    shape.push_back(dim.max.value_or(std::max(dim.min, Size::kTypical)));
  return storageBytes(desc.getLayout().getValue(), shape, desc.getDataType())
      .value_or(0);
}

/// The member of `group` that overwrites only a part of `output`, or null.
static LaunchOp updateOf(LaunchOp group, const LaunchTensor &output) {
  for (LaunchOp member : group.getMemberLaunches())
    if (member->hasAttr(TbeDialect::kInPlaceAttr) &&
        member.getOutputTensors()[0].hasAddressOf(output))
      return member;
  return nullptr;
}

static int64_t ddrBytesOf(LaunchOp launch) {
  int64_t bytes = 0;
  auto add = [&](const LaunchTensor &tensor, bool isOutput) {
    TensorDescAttr desc = tensor.desc;
    if (!tensor.buffer || (desc.getPlacement() &&
                           desc.getPlacement().getSpace() != MemorySpace::DDR))
      return;
    DenseI64ArrayAttr window =
        desc.getSlice() && !isOutput ? desc.getSlice().getValid() : nullptr;
    bytes += window ? byteSize(toShape(window), desc.getDataType()).value_or(0)
                    : largestBytes(desc);
  };
  // It writes no more than it reads from elsewhere.
  if (launch->hasAttr(TbeDialect::kInPlaceAttr)) {
    for (const LaunchTensor &input : launch.getInputTensors())
      if (llvm::none_of(launch.getOutputTensors(),
                        [&](const LaunchTensor &output) {
                          return output.hasAddressOf(input);
                        }))
        add(input, /*isOutput=*/false);
    return 2 * bytes;
  }
  for (const LaunchTensor &input : launch.getInputTensors())
    add(input, /*isOutput=*/false);
  int64_t read = std::exchange(bytes, 0);
  for (const LaunchTensor &output : launch.getOutputTensors())
    if (LaunchOp update = updateOf(launch, output))
      bytes += ddrBytesOf(update) / 2;
    else
      add(output, /*isOutput=*/true);
  // A gather reads only the rows that it writes.
  if (launch.getOpType().ends_with("GatherV2"))
    read = std::min(read, 2 * bytes);
  return read + bytes;
}

static bool isUnbounded(TensorDescAttr desc) {
  return llvm::any_of(desc.getOriginBounds().value_or(ShapeRange()),
                      [](Interval dim) { return !dim.max; });
}

static int64_t hiddenKernelsOf(LaunchOp launch, const Chip &chip) {
  int64_t count = 0;
  launch.walk([&](LaunchOp part) {
    if (const Backend *backend =
            findBackend(part.getContext(), part.getBackendName()))
      count += backend->hiddenKernels(part, chip);
  });
  return count;
}

static Report::Kernel describeKernel(LaunchOp launch) {
  Report::Kernel kernel{sourceName(launch.getLoc()),
                        {},
                        launch.getEngine(),
                        0,
                        launch.getBackendName().str()};
  for (LaunchOp member : launch.getMemberLaunches())
    kernel.operators.push_back(member.getOpType().str());
  if (!launch.isGroup())
    kernel.operators.push_back(launch.getOpType().str());
  kernel.ddrBytes = launch.getSlices().empty()
                        ? ddrBytesOf(launch)
                        : llvm::sum_of(llvm::map_range(
                              launch.getSliceLaunches(), ddrBytesOf));
  return kernel;
}

Report::Report(func::FuncOp function, const Chip &chip, Decisions decisions)
    : socVersion(chip.name), precisions(std::move(decisions.precisions)),
      conversions(std::move(decisions.conversions)),
      formatCost(decisions.formatCost),
      formatCostLowerBound(decisions.formatCostLowerBound),
      arenaLowerBound(decisions.arenaLowerBound),
      isCapturable(tbe::isCapturable(function, chip)) {
  if (auto name = function->getAttrOfType<StringAttr>(TbeDialect::kEntryAttr))
    entryName = name.str();
  for (Refusal &refusal : decisions.refusals)
    refusals.push_back(
        {sourceName(refusal.producer), sourceName(refusal.consumer),
         stringifyBreach(refusal.rule).str(), std::move(refusal.reason)});
  for (Operation &op : function.getOps())
    llvm::TypeSwitch<Operation *>(&op)
        .Case([&](WeightsOp weights) {
          weightsBytes = weights.getBytesAttr().getInt();
        })
        .Case([&](ArenaOp arena) {
          arenaBytes = arena.getBytesAttr().getInt();
          arenaGrows = static_cast<bool>(arena.getExtra());
        })
        .Case([&](ScratchOp scratch) {
          scratchBytes = scratch.getBytesAttr().getInt();
        })
        .Case([&](LaunchOp launch) {
          // A binary of CANN's has static shapes.
          if (launch.isGroup() && !isGenerated(launch) &&
              !launch.getDims().empty())
            llvm::for_each(launch.getMemberLaunches(),
                           [&](LaunchOp member) { add(member, chip); });
          else
            add(launch, chip);
        });
  DenseMap<Value, int64_t> bins;
  function.walk([&](LaunchOp launch) {
    for (const LaunchTensor &tensor : llvm::concat<LaunchTensor>(
             launch.getInputTensors(), launch.getOutputTensors())) {
      if (isUnbounded(tensor.desc))
        assumedDim = Size::kTypical;
      if (auto bin = dyn_cast_if_present<Value>(tensor.offset))
        bins[bin] = std::max(bins[bin], slotEnd(0, largestBytes(tensor.desc)));
    }
  });
  arenaBytes += llvm::sum_of(llvm::make_second_range(bins));
}

void Report::add(LaunchOp launch, const Chip &chip) {
  Kernel &kernel = kernels.emplace_back(describeKernel(launch));
  hiddenKernels += kernel.hiddenKernels = hiddenKernelsOf(launch, chip);
  launchesWithoutBinaries += std::ssize(kernel.operators);
  ddrBytes += kernel.ddrBytes;
  estimatedMicroseconds += kernel.microseconds =
      static_cast<double>(costOf({kernel.ddrBytes, 1, kernel.hiddenKernels})) /
      static_cast<double>(costOf({}));
  launchesWithGenerated +=
      isGenerated(launch) ? 1 : std::ssize(kernel.operators);
  auto count = [&](LaunchOp single) {
    membersOnAiCpu += single != launch && single.getEngine() == Engine::AiCpu;
    if (single.getOpType() != "TransData")
      return;
    ++transData;
    conversionBytes += ddrBytesOf(single);
  };
  count(launch);
  if (isGenerated(launch))
    llvm::for_each(launch.getMemberLaunches(), count);
}

void Report::addSegment(const Report &segment) {
  ++segments;
  llvm::append_range(kernels, segment.kernels);
  llvm::append_range(conversions, segment.conversions);
  llvm::append_range(refusals, segment.refusals);
  for (int64_t Report::*sum :
       {&Report::formatCost, &Report::formatCostLowerBound,
        &Report::launchesWithoutBinaries, &Report::launchesWithGenerated,
        &Report::hiddenKernels, &Report::transData, &Report::conversionBytes,
        &Report::ddrBytes})
    this->*sum += segment.*sum;
  // Segments take turns in these buffers.
  for (int64_t Report::*most :
       {&Report::arenaBytes, &Report::arenaLowerBound, &Report::scratchBytes})
    this->*most = std::max(this->*most, segment.*most);
  arenaGrows |= segment.arenaGrows;
  assumedDim = std::max(assumedDim, segment.assumedDim);
  precisions.mode = segment.precisions.mode;
  precisions.products += segment.precisions.products;
  precisions.narrowProducts += segment.precisions.narrowProducts;
  precisions.checksOverflow |= segment.precisions.checksOverflow;
  llvm::append_range(precisions.precautions, segment.precisions.precautions);
}

Report::Totals Report::totals() const {
  return {std::ssize(kernels), transData, conversionBytes, arenaBytes};
}

std::array<std::string, 4> Report::Totals::spell() const {
  return {std::to_string(kernels), std::to_string(transData),
          spellBytes(conversionBytes),
          memoryBytes ? spellBytes(*memoryBytes) : "unassigned"};
}

Report::Totals Report::Audit::totals() const {
  return {plan.kernels, plan.transData, plan.conversionBytes,
          plan.memoryBytes > 0 ? std::optional(plan.memoryBytes)
                               : std::nullopt};
}

std::string Report::Audit::describe() const {
  std::string text = llvm::formatv("{0} group(s) checked, {1} broken rule(s)",
                                   groups, findings.size());
  if (plan.mergedKernels != 0)
    text += llvm::formatv("; {0} merged kernel(s) kept as they are, unchecked",
                          plan.mergedKernels);
  return text;
}

static std::vector<std::string>
keptNodes(const Decisions::Precisions &precisions) {
  std::vector<std::string> nodes;
  llvm::StringSet<> seen;
  for (const Decisions::Precaution &precaution : precisions.precautions)
    for (std::string node : precaution.nodes) {
      // A line cannot hold these, but a wildcard matches them.
      std::ranges::replace_if(
          node, [](char c) { return c == '\n' || c == '\r'; }, '?');
      if (seen.insert(node).second)
        nodes.push_back(node);
    }
  return nodes;
}

static std::string asUtf8(StringRef text) {
  return llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text);
}

void Report::printFigures(llvm::json::OStream &json) const {
  json.attribute("kernels", kernels.size());
  json.attribute("launches_without_binaries", launchesWithoutBinaries);
  json.attribute("launches_with_generated", launchesWithGenerated);
  json.attribute("hidden_kernels", hiddenKernels);
  json.attribute("trans_data", transData);
  json.attribute("conversion_bytes", conversionBytes);
  json.attribute("format_cost", formatCost);
  json.attribute("format_cost_lower_bound", formatCostLowerBound);
  json.attribute("ddr_bytes", ddrBytes);
  json.attribute("arena_bytes", arenaBytes);
  json.attribute("arena_lower_bound", arenaLowerBound);
  json.attribute("arena_grows", arenaGrows);
  json.attribute("assumed_dim", assumedDim);
  json.attribute("scratch_bytes", scratchBytes);
  json.attribute("weights_bytes", weightsBytes);
  json.attribute("products", precisions.products);
  json.attribute("products_in_16_bits", precisions.narrowProducts);
  json.attribute("checks_overflow", precisions.checksOverflow);
  json.attribute("capturable", isCapturable);
  json.attribute("segments", segments);
}

void Report::printLaunches(llvm::json::OStream &json) const {
  json.attributeArray("launches", [&] {
    for (const Kernel &kernel : kernels)
      json.object([&] {
        json.attribute("source", asUtf8(kernel.source));
        json.attribute("operators",
                       asUtf8(llvm::join(kernel.operators, " + ")));
        json.attribute("backend", asUtf8(kernel.backend));
        json.attribute("engine", stringifyEngine(kernel.engine));
        json.attribute("hidden_kernels", kernel.hiddenKernels);
        json.attribute("ddr_bytes", kernel.ddrBytes);
      });
  });
}

void Report::printJson(raw_ostream &os) const {
  llvm::json::OStream json(os, 2);
  auto text = [&](StringRef key, StringRef value) {
    json.attribute(key, asUtf8(value));
  };
  auto list = [&](StringRef key, const auto &entries, auto printEntry) {
    json.attributeArray(key, [&] {
      for (const auto &entry : entries)
        json.object([&] { printEntry(entry); });
    });
  };
  auto printTotals = [&](const Totals &totals) {
    json.attribute("kernels", totals.kernels);
    json.attribute("trans_data", totals.transData);
    json.attribute("conversion_bytes", totals.conversionBytes);
    json.attribute("memory_bytes", totals.memoryBytes);
  };
  json.object([&] {
    text("soc_version", socVersion);
    json.attributeObject("summary", [&] { printFigures(json); });
    if (geStrategy)
      json.attributeObject("ge_strategy", [&] { printTotals(*geStrategy); });
    if (audit)
      json.attributeObject("atc", [&] {
        printTotals(audit->totals());
        json.attribute("groups", audit->groups);
        json.attribute("merged_kernels", audit->plan.mergedKernels);
        list("findings", audit->findings, [&](const Audit::Finding &finding) {
          text("node", finding.node);
          text("rule", finding.rule);
          text("reason", finding.reason);
        });
      });
    if (!entries.empty())
      json.attributeObject("entries", [&] {
        for (const Report &entry : entries)
          json.attributeObject(asUtf8(entry.entryName), [&] {
            entry.printFigures(json);
            entry.printLaunches(json);
          });
      });
    printLaunches(json);
    list("precautions", precisions.precautions,
         [&](const Decisions::Precaution &precaution) {
           text("node", llvm::join(precaution.nodes, ", "));
           text("measure", precaution.measure);
           text("reason", precaution.reason);
         });
    json.attributeArray("kept_nodes", [&] {
      for (const std::string &node : keptNodes(precisions))
        json.value(asUtf8(node));
    });
    list("conversions", conversions,
         [&](const Decisions::Conversion &conversion) {
           text("tensor", conversion.tensor);
           json.attribute("bytes", conversion.bytes);
           text("reason", conversion.reason);
         });
    list("refusals", refusals, [&](const RefusedFusion &refusal) {
      text("producer", refusal.producer);
      text("consumer", refusal.consumer);
      text("rule", refusal.rule);
      text("reason", refusal.reason);
    });
  });
  os << "\n";
}

void Report::printKeptNodes(raw_ostream &os) const {
  for (const std::string &node : keptNodes(precisions))
    os << node << "\n";
}

std::string tbe::spellBytes(int64_t bytes) {
  if (bytes < 1024)
    return llvm::formatv("{0} B", bytes);
  auto kibibytes = static_cast<double>(bytes) / 1024;
  return kibibytes < 1024 ? llvm::formatv("{0:f1} KiB", kibibytes).str()
                          : llvm::formatv("{0:f1} MiB", kibibytes / 1024).str();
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
  line("format cost") << spellBytes(formatCost)
                      << compareWithBound(formatCost, formatCostLowerBound)
                      << "\n";
  line("DDR traffic") << spellBytes(ddrBytes) << "\n";
  line("arena") << spellBytes(arenaBytes)
                << (arenaGrows ? ", which grows with the dims"
                               : compareWithBound(arenaBytes, arenaLowerBound))
                << "\n";
  line("weights") << spellBytes(weightsBytes) << "\n";
  if (assumedDim)
    line("assumed") << *assumedDim
                    << " for each unbounded dim, in these byte figures\n";
  if (!audit)
    return;
  os << llvm::formatv("{0,-15}{1,12}{2,12}\n", "Beside ATC's", "ATC", "ours");
  for (auto [label, theirs, ours] : llvm::zip_equal(
           std::array{"kernels", "TransData", "converted", "memory"},
           audit->totals().spell(), totals().spell()))
    line(label) << llvm::formatv("{0,12}{1,12}\n", theirs, ours);
  line("audit") << audit->describe() << "\n";
}
