#include "HtmlReport.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>
#include <set>

using namespace mlir;
using namespace tbe;

static constexpr StringRef kHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body { font: 14px/1.45 system-ui, sans-serif; color: #1d1d1b; background: #fff;
       max-width: 1200px; margin: 24px auto; padding: 0 20px; }
h1 { font-size: 22px; margin: 0; overflow-wrap: anywhere; }
h2 { font-size: 16px; margin: 26px 0 6px; }
p { margin: 4px 0; color: #555; }
table { border-collapse: collapse; }
th, td { padding: 4px 20px 4px 0; text-align: left; vertical-align: top;
         border-bottom: 1px solid #e4e4e0; }
td { overflow-wrap: anywhere; min-width: 6em; }
.totals td, .totals th + th { text-align: right; }
.totals td:first-child { text-align: left; }
.totals td:nth-child(2) { font-weight: 600; }
summary { cursor: pointer; padding: 3px 0; }
.graph { overflow: auto; max-height: 80vh; border: 1px solid #e4e4e0;
         border-radius: 6px; }
.key { padding: 1px 8px; margin-right: 6px; border-radius: 5px;
       border: 1px solid #777; color: #1d1d1b; white-space: nowrap; }
.arena { width: 100%; font-size: 11px; }
.arena rect { stroke: #555; stroke-width: 0.4; }
.arena rect:hover { stroke: #c0392b; stroke-width: 2; }
.arena line { stroke: #ccc; }
</style>
)";

using Cells = SmallVector<std::string, 4>;

static void writeRows(ArrayRef<StringRef> headings, ArrayRef<Cells> rows,
                      raw_ostream &os, StringRef style = "list") {
  os << "<table class=\"" << style << "\"><tr>";
  for (StringRef heading : headings)
    os << "<th>" << heading << "</th>";
  for (const Cells &row : rows) {
    os << "</tr>\n<tr>";
    for (const std::string &cell : row)
      os << "<td>" << escapeMarkup(cell) << "</td>";
  }
  os << "</tr></table>\n";
}

/// Folds away all but the first rows.
static void writeTable(ArrayRef<StringRef> headings, ArrayRef<Cells> rows,
                       raw_ostream &os) {
  constexpr size_t kShownRows = 12;
  writeRows(headings, rows.take_front(kShownRows), os);
  if (rows.size() <= kShownRows)
    return;
  os << "<details><summary>" << rows.size() - kShownRows << " more</summary>";
  writeRows(headings, rows.drop_front(kShownRows), os);
  os << "</details>\n";
}

static void writeTotals(const Report &report, raw_ostream &os) {
  SmallVector<StringRef> headings = {"", "This plan"};
  SmallVector<Cells> rows = {
      {"Kernels"}, {"TransData"}, {"Bytes converted"}, {"Memory"}};
  auto addColumn = [&](const Report::Totals &totals) {
    for (auto [row, cell] : llvm::zip_equal(rows, totals.spell()))
      row.push_back(cell);
  };
  addColumn(report.totals());
  if (report.geStrategy) {
    headings.push_back("The <code>ge</code> strategy");
    addColumn(*report.geStrategy);
  }
  if (report.audit) {
    headings.push_back("ATC, in the file");
    addColumn(report.audit->totals());
  }
  os << "<h2>Totals</h2>\n";
  writeRows(headings, rows, os, "totals");
}

static void writeAudit(const Report::Audit &audit, raw_ostream &os) {
  os << "<h2>Audit of ATC's plan</h2>\n<p>" << audit.describe() << ".</p>\n";
  SmallVector<Cells> rows;
  for (const Report::Audit::Finding &finding : audit.findings)
    rows.push_back({finding.node, finding.rule, finding.reason});
  if (!rows.empty())
    writeTable({"Node", "Rule", "Reason"}, rows, os);
}

static void writeGraph(const Diagram &diagram, Drawing &drawing, Location loc,
                       raw_ostream &os) {
  os << "<h2>Graph</h2>\n<p>";
  std::set<Format> formats;
  for (const Diagram::Node &node : diagram.nodes)
    formats.insert(node.format);
  for (Format format : formats)
    os << "<span class=\"key\" style=\"background:" << colourOf(format) << "\">"
       << (format == Format::ND ? "row-major" : stringifyFormat(format))
       << "</span>";
  os << "<span class=\"key\" style=\"border:2px solid "
        "#c0392b\">TransData</span> "
        "The fill is the layout of the result, and a frame is one fused "
        "kernel. "
        "Weights and views are left out.</p>\n";
  absl::StatusOr<std::vector<std::string>> parts = drawing.finish();
  if (!parts.ok()) {
    std::string reason = messageOf(parts.status());
    emitWarning(loc) << "report.html has no graph: " << reason;
    os << "<p>Not drawn: " << escapeMarkup(reason) << ".</p>\n";
    return;
  }
  for (auto [index, svg] : llvm::enumerate(*parts))
    os << "<details" << (index == 0 ? " open" : "") << "><summary>Steps "
       << index * kStepsPerDrawing + 1 << " to "
       << std::min((index + 1) * kStepsPerDrawing, diagram.steps)
       << "</summary><div class=\"graph\">" << svg << "</div></details>\n";
}

static void writeArena(const Report &report, const Diagram &diagram,
                       raw_ostream &os) {
  os << "<h2>Arena</h2>\n<p>" << spellBytes(report.arenaBytes);
  if (report.arenaGrows)
    os << " if each unbounded dim is " << Size::kTypical
       << ". Only tensors with bounds are drawn";
  os << ", of which at most " << spellBytes(report.arenaLowerBound)
     << " are live at once. Point at a tensor for its name.</p>\n";
  if (diagram.blocks.empty() || report.arenaBytes == 0)
    return;
  constexpr double kLeft = 70, kTop = 8, kWidth = 1120, kHeight = 180;
  constexpr int kTicks = 4;
  double perStep = kWidth / static_cast<double>(diagram.steps),
         perByte = kHeight / static_cast<double>(report.arenaBytes);
  auto x = [&](size_t step) {
    return kLeft + perStep * static_cast<double>(step);
  };
  auto y = [&](int64_t address) {
    return kTop + kHeight - perByte * static_cast<double>(address);
  };
  os << "<svg class=\"arena\" viewBox=\"0 0 1200 210\" role=\"img\" "
        "aria-label=\"Arena address against step\">\n";
  for (int tick = 0; tick <= kTicks; ++tick) {
    int64_t address = report.arenaBytes * tick / kTicks;
    size_t step = diagram.steps * tick / kTicks;
    os << llvm::formatv(
        R"(<line x1="{0}" x2="{1}" y1="{2}" y2="{2}"/>)"
        R"(<text x="{3}" y="{2}" dy="4" text-anchor="end">{4}</text>)"
        R"(<text x="{5}" y="204" text-anchor="end">step {6}</text>)",
        kLeft, kLeft + kWidth, y(address), kLeft - 6, spellBytes(address),
        x(step), step);
  }
  for (const Diagram::Block &block : diagram.blocks)
    os << llvm::formatv(
        R"(<rect x="{0}" y="{1}" width="{2}" height="{3}" fill="{4}">)"
        "<title>{5}: {6} at {7}</title></rect>\n",
        x(block.firstStep), y(block.offset + block.bytes),
        x(block.lastStep + 1) - x(block.firstStep),
        y(block.offset) - y(block.offset + block.bytes), colourOf(block.format),
        escapeMarkup(block.source), spellBytes(block.bytes), block.offset);
  os << "</svg>\n";
}

static void writePrecautions(const Report &report, raw_ostream &os) {
  SmallVector<Cells> rows;
  for (const Decisions::Precaution &precaution : report.precisions.precautions)
    rows.push_back({llvm::join(precaution.nodes, ", "), precaution.measure,
                    precaution.reason});
  if (rows.empty())
    return;
  os << "<h2>Where plain float16 would be wrong</h2>\n";
  writeTable({"Node", "Measure", "Reason"}, rows, os);
}

static void writeConversions(const Report &report, raw_ostream &os) {
  os << "<h2>Conversions, largest first</h2>\n";
  std::vector<Decisions::Conversion> ranked = report.conversions;
  llvm::sort(ranked, [](const auto &a, const auto &b) {
    return std::tie(b.bytes, a.tensor) < std::tie(a.bytes, b.tensor);
  });
  SmallVector<Cells> rows;
  for (const Decisions::Conversion &conversion : ranked)
    rows.push_back(
        {spellBytes(conversion.bytes), conversion.tensor, conversion.reason});
  if (rows.empty())
    os << "<p>None.</p>\n";
  else
    writeTable({"Bytes", "Tensor", "Reason"}, rows, os);
}

static void writeRefusals(const Report &report, raw_ostream &os) {
  os << "<h2>Refused fusions, by rule</h2>\n";
  std::map<StringRef, SmallVector<Cells>> byRule;
  for (const Report::RefusedFusion &refusal : report.refusals)
    byRule[refusal.rule].push_back(
        {refusal.producer, refusal.consumer, refusal.reason});
  if (byRule.empty())
    os << "<p>None.</p>\n";
  for (const auto &[rule, rows] : byRule) {
    os << "<details open><summary><code>" << rule << "</code>: " << rows.size()
       << "</summary>";
    writeTable({"Producer", "Consumer", "Reason"}, rows, os);
    os << "</details>\n";
  }
}

void tbe::writeHtmlReport(const Report &report, const Diagram &diagram,
                          Drawing &drawing, StringRef model, Location loc,
                          raw_ostream &os) {
  std::string title = escapeMarkup((model + " on " + report.socVersion).str());
  os << kHead << "<title>" << title << "</title>\n<h1>" << title
     << "</h1>\n<p>Counts and bytes of a plan. None of it was measured on a "
        "device.</p>\n";
  writeTotals(report, os);
  if (report.audit)
    writeAudit(*report.audit, os);
  writeGraph(diagram, drawing, loc, os);
  writeArena(report, diagram, os);
  writePrecautions(report, os);
  writeConversions(report, os);
  writeRefusals(report, os);
  os << "</html>\n";
}
