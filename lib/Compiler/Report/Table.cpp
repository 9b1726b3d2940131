#include "Table.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

#include <cmath>

using namespace llvm;
using namespace tbe;

static constexpr size_t kShownRows = 8;
/// These keep the page small, whatever the model.
static constexpr size_t kMostRows = 600, kLongestText = 400;

raw_ostream &tbe::operator<<(raw_ostream &os, Escaped escaped) {
  std::string mended;
  StringRef text = escaped.text;
  if (!json::isUTF8(text))
    text = mended = json::fixUTF8(text);
  size_t written = 0;
  for (auto [at, c] : enumerate(text)) {
    bool isMarkup = c == '<' || c == '>' || c == '&' || c == '"';
    if (!isMarkup && (isPrint(c) || !isASCII(c)))
      continue;
    os << text.slice(std::exchange(written, at + 1), at);
    if (isMarkup)
      os << "&#" << static_cast<int>(c) << ";";
    else
      os << "?";
  }
  return os << text.drop_front(written);
}

std::string tbe::spellShare(double share) {
  return formatv(share < 0.0995 ? "{0:p1}" : "{0:p0}", share);
}

std::string tbe::spellCount(size_t count, StringRef noun) {
  return (Twine(count) + " " + noun + (count == 1 ? "" : "s")).str();
}

static void writeClipped(StringRef text, raw_ostream &os) {
  os << Escaped{text.take_front(kLongestText)}
     << (text.size() > kLongestText ? "…" : "");
}

/// `cell` is the tag of each.
static void writeCells(const TableRow &row, StringRef cell, raw_ostream &os) {
  if (auto percent = std::lround(100 * row.share))
    os << " style=--bar:" << percent << "%";
  os << "><" << cell << ">";
  if (row.step || row.layer)
    os << "<a href=#graph data-" << (row.step ? "step=" : "layer=")
       << (row.step ? *row.step : *row.layer) << ">";
  writeClipped(row.label, os);
  if (row.step || row.layer)
    os << "</a>";
  if (!row.note.empty()) {
    writeClipped(row.note, os << "<small>");
    os << "</small>";
  }
  os << "</" << cell << ">";
  for (const std::string &figure : row.figures)
    os << "<" << cell << ">" << Escaped{figure} << "</" << cell << ">";
}

static size_t countBelow(const TableRow &row) {
  return row.children.size() + sum_of(map_range(row.children, countBelow));
}

/// Writes at most `budget` rows, which the levels below share by their need.
static void writeFolds(ArrayRef<TableRow> rows, size_t budget,
                       raw_ostream &os) {
  ArrayRef<TableRow> kept = rows.take_front(budget);
  size_t below = sum_of(map_range(kept, countBelow));
  if (kept.size() + below > budget && below != 0) {
    kept = rows.take_front(std::max(budget / 4, std::min(budget, kShownRows)));
    below = sum_of(map_range(kept, countBelow));
  }
  size_t spare = budget - kept.size();
  bool folds = kept.size() > kShownRows + 1;
  for (auto [index, row] : enumerate(kept)) {
    if (folds && index == kShownRows)
      os << "<details class=more><summary>" << rows.size() - index
         << " more</summary>";
    size_t share = below == 0 ? 0 : spare * countBelow(row) / below;
    if (share == 0) {
      writeCells(row, "span", os << "<div class=row");
      os << "</div>\n";
      continue;
    }
    os << (row.isOpen ? "<details open>" : "<details>");
    writeCells(row, "span", os << "<summary class=row");
    writeFolds(row.children, share, os << "</summary><div class=inner>\n");
    os << "</div></details>\n";
  }
  if (kept.size() != rows.size())
    os << "<p class=more>" << rows.size() - kept.size()
       << " more are left out; report.json has all.</p>";
  if (folds)
    os << "</details>\n";
}

void tbe::writeTable(ArrayRef<StringRef> headings, ArrayRef<TableRow> rows,
                     raw_ostream &os) {
  // No row of a <table> can hold others.
  bool isPlain = rows.size() <= kShownRows + 1 &&
                 all_of(rows, [](auto &row) { return row.children.empty(); });
  StringRef cell = isPlain ? "th" : "span";
  os << (isPlain ? "<table class=table><tr" : "<div class=table><div")
     << " class=\"row head\">";
  for (StringRef heading : headings)
    os << "<" << cell << ">" << Escaped{heading} << "</" << cell << ">";
  if (!isPlain) {
    writeFolds(rows, kMostRows, os << "</div>\n");
    os << "</div>\n";
    return;
  }
  for (const TableRow &row : rows)
    writeCells(row, "td", os << "</tr>\n<tr class=row");
  os << "</tr></table>\n";
}
