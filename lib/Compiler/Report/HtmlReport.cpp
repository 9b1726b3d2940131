#include "HtmlReport.h"

#include "Advice.h"
#include "Folding.h"
#include "Names.h"
#include "PageData.h"
#include "TimeTables.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/SHA256.h"

using namespace mlir;
using namespace tbe;

static constexpr size_t kShownAdvice = 3;

/// The policy lets only our own script run, and nothing load.
static void writeHead(StringRef title, raw_ostream &os) {
  os << "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
        "<meta name=viewport content=\"width=device-width\">\n"
        "<meta http-equiv=Content-Security-Policy content=\"default-src "
        "'none'; base-uri 'none'; form-action 'none'; style-src "
        "'unsafe-inline'; script-src 'sha256-"
     << llvm::encodeBase64(
            llvm::SHA256::hash(llvm::arrayRefFromStringRef(kPageScript)))
     << "'\">\n<title>" << Escaped{title} << "</title>\n<style>\n"
     << kPageStyle << "</style>\n";
}

static void writeHeadline(const Outline &outline, raw_ostream &os) {
  const Report &report = outline.report;
  auto figure = [&](StringRef label, const Twine &value) {
    os << "<div><dt>" << label << "</dt><dd>" << value << "</dd></div>";
  };
  os << "<dl class=figures>";
  figure("Estimated time", spellMicroseconds(outline.total.estimated));
  if (size_t measured = outline.total.measuredKernels)
    figure("Measured, for " + spellCount(measured, "kernel"),
           spellMicroseconds(outline.total.measured));
  if (outline.total.estimated > 0)
    figure("Of the estimate, launches",
           spellShare(report.launchMicroseconds / outline.total.estimated));
  figure("Kernels", Twine(report.kernels.size()));
  figure("On the AI CPU",
         Twine(std::ranges::count(report.kernels, Engine::AiCpu,
                                  &Report::Kernel::engine)));
  figure("TransData", Twine(report.transData));
  figure("Arena", spellBytes(report.arenaBytes));
  figure("Weights", spellBytes(report.weightsBytes));
  os << "</dl>\n";
  if (llvm::any_of(outline.steps, [](const Step &step) {
        return step.result() &&
               !cast<ShapedType>(step.result()).hasStaticShape();
      })) {
    os << "<p>A dynamic dim counts as its upper bound";
    if (report.assumedDim)
      os << ", or as " << *report.assumedDim
         << " if it has none. For the sizes that you run, give "
            "<code>--input-shape</code>";
    os << ".</p>\n";
  }
  if (report.segments != 0)
    os << "<p>Each of the " << report.segments
       << " segments counts once, however often the host runs it.</p>\n";
}

static void writeAdvice(ArrayRef<Advice> all, raw_ostream &os) {
  os << "<section><h2>What would gain most</h2>\n";
  if (all.empty())
    os << "<p>The plan shows no change of yours that would gain 1%.</p>\n";
  os << "<ol class=advice>";
  for (const Advice &advice : all.take_front(kShownAdvice)) {
    os << "<li><h3>" << Escaped{advice.title}
       << "</h3><p class=gain>Saves an estimated <b>"
       << spellMicroseconds(advice.gain) << "</b>, "
       << spellShare(advice.gain / advice.baseline) << "</p><p>"
       << Escaped{advice.detail} << "</p>";
    if (!advice.command.empty())
      os << "<code>" << Escaped{advice.command} << "</code>";
    os << "</li>\n";
  }
  os << "</ol></section>\n";
}

static void writeTotals(const Report &report, raw_ostream &os) {
  SmallVector<StringRef> headings = {""};
  std::vector<TableRow> rows = {{"Kernels"},
                                {"TransData"},
                                {"Bytes converted"},
                                {"Memory"},
                                {"Estimated time"}};
  auto addColumn = [&](StringRef heading, const Report::Totals &totals) {
    headings.push_back(heading);
    for (auto [row, cell] : llvm::zip(rows, totals.spell()))
      row.figures.push_back(cell);
    rows.back().figures.push_back(totals.microseconds
                                      ? spellMicroseconds(*totals.microseconds)
                                      : "unknown");
  };
  addColumn("This plan", report.totals());
  if (report.geStrategy)
    addColumn(report.takesGeStrategy ? "The ge strategy, taken as faster"
                                     : "The ge strategy",
              *report.geStrategy);
  if (report.audit)
    addColumn("ATC, in the file", report.audit->totals());
  writeTable(headings, rows, os << "<section class=totals><h2>Totals</h2>\n");
  os << "</section>\n";
}

static void writeAudit(const Report::Audit &audit, raw_ostream &os) {
  os << "<section><h2>Audit of ATC's plan</h2>\n<p>" << audit.describe()
     << ".</p>\n";
  std::vector<TableRow> rows;
  rows.reserve(audit.findings.size());
  for (const Report::Audit::Finding &finding : audit.findings)
    rows.push_back({finding.node, finding.reason, {finding.rule}});
  if (!rows.empty())
    writeTable({"Node", "Rule"}, rows, os);
  os << "</section>\n";
}

/// It may be of ATC's plan, whose kernels are not ours.
static void writeProfile(const Report::Profile &profile, raw_ostream &os) {
  os << "<section><h2>Your profile, heaviest first</h2>\n";
  if (profile.medianError)
    os << "<p>The estimates for its kernels are off by a median of "
       << spellShare(*profile.medianError) << ".</p>\n";
  std::vector<TableRow> rows;
  rows.reserve(profile.entries.size());
  for (const Report::Profile::Entry &entry : profile.entries)
    rows.push_back(
        {entry.name,
         entry.type,
         {std::to_string(entry.runs),
          entry.estimated ? spellMicroseconds(*entry.estimated) : "unknown",
          spellMicroseconds(entry.measured)}});
  writeTable({"Kernel, for one run", "Runs", "Estimate", "Measured"}, rows, os);
  os << "</section>\n";
}

static void writeDrawings(const Report &report, raw_ostream &os) {
  os << "<section class=graph><h2>Graph</h2>\n<noscript><p>The graph and the "
        "arena are drawn by script.</p></noscript></section>\n"
        "<section class=arena><h2>Arena</h2>\n<p>"
     << spellBytes(report.arenaBytes);
  if (report.arenaGrows)
    os << " if each unbounded dim is " << Size::kTypical
       << ". The drawing is for such sizes, and leaves out the room that "
          "groups need until they are built";
  else
    os << ", of which at most " << spellBytes(report.arenaLowerBound)
       << " are live at once";
  os << ".</p></section>\n";
}

static void writePrecautions(const Report &report, raw_ostream &os) {
  std::vector<TableRow> rows;
  for (const auto &measure : foldBy(
           llvm::make_pointer_range(report.precisions.precautions),
           [](const auto *one) { return StringRef(one->measure); },
           [](const auto *) { return 1; })) {
    rows.push_back({measure.key, "", {std::to_string(measure.items.size())}});
    for (const Decisions::Precaution *one : measure.items)
      rows.back().children.push_back({abbreviate(llvm::join(one->nodes, ", ")),
                                      abbreviateQuoted(one->reason)});
  }
  if (rows.empty())
    return;
  writeTable({"Measure", "Operators"}, rows,
             os << "<section><h2>Where plain float16 would be wrong</h2>\n");
  os << "</section>\n";
}

static void writeEntry(const Report &report, const Diagram &diagram,
                       const PipelineOptions &options, raw_ostream &os) {
  Outline outline(report, diagram);
  Layers layers(outline);
  Causes causes(outline);
  writeHeadline(outline, os << "<article>\n");
  writeAdvice(advise(outline, options), os);
  writeTimeTables(outline, layers, os);
  if (report.profile)
    writeProfile(*report.profile, os);
  writeDrawings(report, os);
  writeTotals(report, os);
  if (report.audit)
    writeAudit(*report.audit, os);
  writePrecautions(report, os);
  causes.writeConversions(os);
  causes.writeRefusals(os);
  writePageData(outline, layers, causes,
                os << "<script type=application/json>");
  os << "</script>\n</article>\n";
}

void tbe::writeHtmlReport(const Report &report,
                          const llvm::StringMap<Diagram> &diagrams,
                          const PipelineOptions &options, StringRef model,
                          raw_ostream &os) {
  std::string title = (model + " on " + report.socVersion).str();
  writeHead(title, os);
  // A later compile knows the page as its own by these first words.
  os << "<h1>" << Escaped{title}
     << "</h1>\n<p>Counts and bytes of a plan. Every time is an estimate, "
        "unless it is headed Measured and comes from your profile.</p>\n";
  const Diagram none;
  auto write = [&](const Report &entry) {
    auto found = diagrams.find(entry.entryName);
    writeEntry(entry, found == diagrams.end() ? none : found->second, options,
               os);
  };
  if (report.entries.empty())
    write(report);
  for (const Report &entry : report.entries) {
    // Only `report` has the totals to compare with.
    bool isMain = entry.entryName == report.entryName;
    os << "<details class=entry" << (isMain ? " open" : "")
       << "><summary>Entry point <b>" << Escaped{entry.entryName}
       << "</b>: " << spellCount(entry.kernels.size(), "kernel")
       << ", an estimated " << spellMicroseconds(entry.estimatedMicroseconds)
       << "</summary>\n";
    write(isMain ? report : entry);
    os << "</details>\n";
  }
  os << "<script>" << kPageScript << "</script>\n</html>\n";
}
