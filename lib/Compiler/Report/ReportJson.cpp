// report.json, and the list of kept nodes.

#include "tbe/Compiler/Report.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace tbe;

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

/// To a nanosecond, which is far finer than any estimate is right.
static void printTime(llvm::json::OStream &json, StringRef key,
                      std::optional<double> microseconds) {
  json.attributeBegin(key);
  json.rawValue(microseconds ? llvm::formatv("{0:f3}", *microseconds).str()
                             : "null");
  json.attributeEnd();
}

void Report::printFigures(llvm::json::OStream &json) const {
  json.attribute("kernels", kernels.size());
  json.attribute("launches_without_binaries", launchesWithoutBinaries);
  json.attribute("launches_with_generated", launchesWithGenerated);
  json.attribute("hidden_kernels", hiddenKernels);
  printTime(json, "estimated_microseconds", estimatedMicroseconds);
  printTime(json, "estimated_microseconds_without_binaries",
            estimatedWithoutBinaries);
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
  json.attribute("takes_ge_strategy", takesGeStrategy);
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
        printTime(json, "estimated_microseconds", kernel.microseconds);
        printTime(json, "measured_microseconds", kernel.measuredMicroseconds);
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
    printTime(json, "estimated_microseconds", totals.microseconds);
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
    if (profile)
      json.attributeObject("profile", [&] {
        json.attribute("median_error", profile->medianError);
        list("kernels", profile->entries, [&](const Profile::Entry &entry) {
          text("name", entry.name);
          text("type", entry.type);
          json.attribute("runs", entry.runs);
          printTime(json, "measured_microseconds", entry.measured);
          printTime(json, "estimated_microseconds", entry.estimated);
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
