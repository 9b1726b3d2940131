#include "Profile.h"

#include "ConfigFile.h"
#include "ProfileRow.h"
#include "Table.h"

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

#include <algorithm>
#include <cmath>
#include <set>

using namespace tbe;
using namespace tbe::msprof;

double tbe::quantile(std::vector<double> values, double share) {
  auto rank = static_cast<ptrdiff_t>(
      std::ceil(share * static_cast<double>(values.size())) - 1);
  std::ranges::nth_element(values, values.begin() + rank);
  return values[rank];
}

namespace {
/// The rows that are left out or may be misread, by cause.
class Doubts {
public:
  explicit Doubts(const Table &table) : table(table) {}

  /// Of the row that was read last. `cause` follows "3 row(s)".
  void add(const std::string &cause) {
    constexpr size_t kMostCauses = 8;
    if (causes.size() < kMostCauses || causes.contains(cause))
      ++causes.try_emplace(cause, table.line(), 0).first->second.second;
  }

  std::vector<std::string> describe(const std::string &path) const {
    std::vector<std::string> warnings;
    warnings.reserve(causes.size());
    for (const auto &[cause, rows] : causes)
      warnings.push_back(absl::StrCat(path, ":", rows.first, ": ", rows.second,
                                      " row(s) from here on ", cause));
    return warnings;
  }

private:
  const Table &table;
  /// The first line, and the count.
  std::map<std::string, std::pair<int64_t, int64_t>> causes;
};
} // namespace

/// In lower case, without anything but letters.
static constexpr std::pair<std::string_view, Column> kTitles[] = {
    {"optype", Type},
    {"type", Type},
    {"tasktype", Core},
    {"acceleratorcore", Core},
    {"coretype", Core},
    {"fused", Fused},
    {"chip", ChipName},
    {"source", Source},
    {"inputshapes", InputShapes},
    {"inputdatatypes", InputTypes},
    {"inputdtypes", InputTypes},
    {"inputformats", InputFormats},
    {"outputshapes", OutputShapes},
    {"outputdatatypes", OutputTypes},
    {"outputdtypes", OutputTypes},
    {"outputformats", OutputFormats},
    {"opname", Name},
    {"name", Name},
    {"taskdurationus", Duration},
    {"durationus", Duration},
    {"medianus", Duration}};

static absl::StatusOr<double> readDuration(std::string text, char separator) {
  // Where a comma is the decimal mark, spreadsheets separate otherwise.
  if (separator != ',' && !absl::StrContains(text, '.'))
    std::ranges::replace(text, ',', '.');
  constexpr double kLongest = 1e12;
  double time = 0;
  if (absl::SimpleAtod(text, &time) && time >= 0 && time < kLongest)
    return time;
  return invalid("the duration '", text, "' is no plain number",
                 absl::StrContains(text, ',')
                     ? ", as its comma could mark decimals or thousands"
                     : "");
}

namespace {
/// Notices durations such as 3.139 among whole ones, where a spreadsheet may
/// have marked thousands.
struct Thousands {
  void see(const std::string &duration) {
    size_t mark = duration.find_first_of(".,");
    if (mark == std::string::npos)
      (duration.size() <= 3 ? whole : others) += 1;
    else
      (mark <= 3 && duration.size() == mark + 4 && duration[0] != '0'
           ? marked
           : others) += 1;
  }
  bool areLikely() const {
    return others == 0 && marked != 0 && whole > marked;
  }

  int64_t whole = 0, marked = 0, others = 0;
};

class Reader {
public:
  explicit Reader(std::string_view text) : table(text, "type") {}

  absl::Status readTitles();
  absl::Status readRows();
  Profile finish(const std::string &path) &&;
  int64_t line() const { return table.line(); }

private:
  struct Runs {
    ProfiledKernel kernel;
    Cells doubts;
    std::set<std::string> names;
    std::vector<double> times;
  };

  absl::Status readRow(Cells cells);

  Table table;
  Doubts doubts{table};
  Thousands thousands;
  Cells titles;
  std::map<Column, size_t> columns;
  std::vector<Runs> kinds;
  std::map<Row, size_t> known;
};
} // namespace

absl::Status Reader::readTitles() {
  // Someone may have typed a heading above the titles.
  while (!columns.contains(Type) || !columns.contains(Duration)) {
    TBE_ASSIGN_OR_RETURN(titles, table.nextRow());
    if (titles.empty())
      return invalid(
          "no row has the titles of msprof's op_summary.csv, such as 'OP Type' "
          "and 'Task Duration(us)', or of its kernel_details.csv");
    columns.clear();
    for (size_t i = 0; i < titles.size(); ++i)
      for (auto [title, column] : kTitles)
        if (lettersOf(titles[i]) == title)
          columns.emplace(column, i);
  }
  while (titles.back().empty())
    titles.pop_back();
  return absl::OkStatus();
}

absl::Status Reader::readRow(Cells cells) {
  while (cells.size() > titles.size() && cells.back().empty())
    cells.pop_back();
  Row row;
  for (auto [column, index] : columns)
    row[column] = index < cells.size() ? std::move(cells[index]) : "";
  for (Column shapes : {InputShapes, OutputShapes})
    if (!columns.contains(shapes))
      row[shapes] = "N/A";
  std::string core = isAbsent(row[Core]) ? "ai" : lettersOf(row[Core]),
              duration = std::exchange(row[Duration], ""), name = row[Name];
  bool isWhole = cells.size() == titles.size(),
       isKernel =
           absl::StrContains(core, "ai") || absl::StrContains(core, "vector");
  if (isWhole && (!isKernel || isAbsent(duration)))
    return absl::OkStatus();
  if (!columns.contains(Fused))
    row[Fused] = membersIn(row);
  // Without shapes, only the name tells kernels apart.
  if (!isAbsent(row[OutputTypes]) && row[OutputShapes] != "N/A")
    row[Name].clear();
  absl::StatusOr<double> time = readDuration(duration, table.separator());
  // A spreadsheet drops empty cells from the end. Tensors in their columns show
  // that nothing else has moved.
  if (!isWhole) {
    Cells theirs;
    absl::StatusOr<ProfiledKernel> kernel = describe(row, theirs);
    if (!time.ok() || !kernel.ok() || !kernel->hasShapes() || !theirs.empty()) {
      doubts.add("have other cells than the titles, and are left out");
      return absl::OkStatus();
    }
  }
  TBE_RETURN_IF_ERROR(time.status());
  thousands.see(duration);
  auto [kind, isNew] = known.try_emplace(row, kinds.size());
  Runs &runs = isNew ? kinds.emplace_back() : kinds[kind->second];
  if (isNew) {
    TBE_ASSIGN_OR_RETURN(runs.kernel, describe(row, runs.doubts));
  }
  if (!runs.doubts.empty())
    doubts.add(runs.doubts.front());
  if (runs.names.insert(name).second)
    runs.kernel.names.push_back(name);
  runs.times.push_back(*time);
  return absl::OkStatus();
}

absl::Status Reader::readRows() {
  while (true) {
    TBE_ASSIGN_OR_RETURN(Cells cells, table.nextRow());
    if (cells.empty())
      return absl::OkStatus();
    TBE_RETURN_IF_ERROR(readRow(std::move(cells)));
  }
}

Profile Reader::finish(const std::string &path) && {
  constexpr double kOneNanosecond = 1e-3;
  Profile profile{.warnings = doubts.describe(path)};
  for (Runs &runs : kinds) {
    runs.kernel.runs = std::ssize(runs.times);
    runs.kernel.microseconds = quantile(runs.times);
    if (runs.kernel.microseconds >= kOneNanosecond)
      profile.kernels.push_back(std::move(runs.kernel));
  }
  if (thousands.areLikely())
    profile.warnings.push_back(absl::StrCat(
        path, ": ", thousands.marked,
        " duration(s) are read with three decimals, but all others are whole; "
        "if the mark is for thousands, save the file without it"));
  return profile;
}

absl::StatusOr<Profile> tbe::readProfile(const std::string &path) {
  TBE_ASSIGN_OR_RETURN(std::string text, readText(path));
  if (text.find('\0') != std::string::npos)
    return invalid(path, ": this is UTF-16, or no text; save it as CSV in "
                         "UTF-8");
  Reader reader(text);
  if (absl::Status status = reader.readTitles(); !status.ok())
    return invalid(path, ": ", status.message());
  if (absl::Status status = reader.readRows(); !status.ok())
    return invalid(path, ":", reader.line(), ": ", status.message());
  Profile profile = std::move(reader).finish(path);
  if (profile.kernels.empty())
    return invalid(profile.warnings.empty() ? path + ":"
                                            : profile.warnings[0] + ";",
                   " the profile has no kernel with a duration");
  return profile;
}
