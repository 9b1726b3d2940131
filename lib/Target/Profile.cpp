#include "Profile.h"

#include "ConfigFile.h"
#include "Table.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

#include <algorithm>
#include <cmath>
#include <set>

using namespace tbe;
using Cells = std::vector<std::string>;

double tbe::quantile(std::vector<double> values, double share) {
  auto rank = static_cast<ptrdiff_t>(
      std::ceil(share * static_cast<double>(values.size())) - 1);
  std::ranges::nth_element(values, values.begin() + rank);
  return values[rank];
}

namespace {
/// Those before `Name` tell one kind of kernel from another.
enum Column : uint8_t {
  Type,
  Core,
  Fused,
  ChipName,
  Source,
  InputShapes,
  InputTypes,
  InputFormats,
  OutputShapes,
  OutputTypes,
  OutputFormats,
  Name,
  Duration,
  NumColumns,
};
using Row = std::array<std::string, NumColumns>;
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

static std::string lettersOf(const std::string &text) {
  std::string letters = absl::AsciiStrToLower(text);
  std::erase_if(letters, std::not_fn(absl::ascii_isalpha));
  return letters;
}

static bool isAbsent(const std::string &cell) {
  return cell.empty() || absl::EqualsIgnoreCase(cell, "N/A");
}

static DataType dataTypeOf(const std::string &name) {
  // As in f16, i32 and u8. An optional operand that is absent has no type.
  for (auto [letter, word] :
       {std::pair{'f', "float"}, {'i', "int"}, {'u', "uint"}})
    if (name.size() > 1 && name[0] == letter && absl::ascii_isdigit(name[1]))
      return dataTypeOf(word + name.substr(1));
  return parseDataType(name).value_or(DataType::Undefined);
}

/// Leaves none if a dim is dynamic.
template <typename Tensors>
static absl::Status readTensors(const Row &row, Column column,
                                Tensors &tensors) {
  if (isAbsent(row[column + 1]))
    return absl::OkStatus();
  auto split = [&](size_t index) -> Cells {
    return absl::StrSplit(
        absl::StrReplaceAll(row[index], {{"\"", ""}, {" ", ""}}), ';');
  };
  Cells shapes = split(column), types = split(column + 1),
        formats = split(column + 2);
  types.resize(shapes.size());
  formats.resize(shapes.size());
  for (size_t i = 0; i < shapes.size(); ++i) {
    Format format = parseFormat(formats[i].substr(0, formats[i].find(':')))
                        .value_or(Format::ND);
    KernelOutline::Tensor &tensor = tensors.emplace_back(
        KernelOutline::Tensor{{}, dataTypeOf(types[i]), format});
    for (absl::string_view dim :
         absl::StrSplit(shapes[i], ',', absl::SkipEmpty()))
      if (!absl::SimpleAtoi(dim, &tensor.shape.emplace_back()))
        return invalid("'", shapes[i], "' is no shape, such as 1,3,224,224");
    if (std::ranges::any_of(tensor.shape, [](int64_t n) { return n < 0; })) {
      tensors.clear();
      break;
    }
    if (tensor.shape.size() > kMaxRank ||
        !byteSize(tensor.shape, DataType::Int64).ok())
      return invalid("no device holds a tensor of the shape '", shapes[i], "'");
  }
  return absl::OkStatus();
}

/// ATC names a group by stringing the names of its members together.
static std::string membersIn(const Row &row) {
  if (classOf(row[Type]) > KernelClass::MatMul &&
      !absl::StrContains(row[Type], "Fusion"))
    return "";
  std::string name = absl::StrReplaceAll(absl::AsciiStrToLower(row[Name]),
                                         {{"matmul", ""}, {"addmm", ""}});
  std::string members;
  for (const char *member : {"hardsigmoid", "hardswish", "sigmoid", "tanh",
                             "gelu", "/mul", "/add", "/sub", "/div"})
    if (absl::StrReplaceAll({{member, ""}}, &name) != 0)
      members += std::string("+") + member;
  return members;
}

static absl::StatusOr<ProfiledKernel> describe(const Row &row) {
  ProfiledKernel kernel{.chip = row[ChipName], .source = row[Source]};
  KernelOutline &outline = kernel.outline;
  // MindSpore's groups are FusionOp_Conv2D_Relu and the like.
  Cells members = absl::StartsWith(row[Type], "FusionOp_")
                      ? absl::StrSplit(row[Type].substr(9), '_')
                      : Cells{row[Type]};
  outline.type = members.front();
  outline.fused = absl::StrSplit(row[Fused], '+', absl::SkipEmpty());
  // Such a group counts as one of its members.
  if (absl::StrContains(outline.type, "Fusion") && !outline.fused.empty()) {
    outline.type = outline.fused.front();
    outline.fused.erase(outline.fused.begin());
  }
  outline.fused.insert(outline.fused.end(), members.begin() + 1, members.end());
  outline.isOnAiCpu = lettersOf(row[Core]) == "aicpu";
  TBE_RETURN_IF_ERROR(readTensors(row, InputShapes, outline.inputs));
  if (!outline.inputs.empty() || isAbsent(row[InputTypes]))
    TBE_RETURN_IF_ERROR(readTensors(row, OutputShapes, outline.outputs));
  return kernel;
}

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

static absl::StatusOr<std::vector<ProfiledKernel>>
readKernels(Table &table, std::vector<int64_t> &damagedLines) {
  Cells titles;
  std::map<Column, size_t> columns;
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

  struct Runs {
    ProfiledKernel kernel;
    std::set<std::string> names;
    std::vector<double> times;
  };
  std::vector<Runs> kinds;
  std::map<Row, size_t> known;
  while (true) {
    TBE_ASSIGN_OR_RETURN(Cells cells, table.nextRow());
    if (cells.empty())
      break;
    Row row;
    for (auto [column, index] : columns) {
      if (index >= cells.size() && (column == Type || column == Duration))
        return invalid("the row ends before its '", titles[index], "'");
      row[column] = index < cells.size() ? std::move(cells[index]) : "";
    }
    if (isAbsent(row[Duration]) ||
        !(row[Core].empty() || absl::StrContains(lettersOf(row[Core]), "ai") ||
          absl::StrContains(lettersOf(row[Core]), "vector")))
      continue;
    TBE_ASSIGN_OR_RETURN(
        double time,
        readDuration(std::exchange(row[Duration], ""), table.separator()));
    if (!columns.contains(Fused))
      row[Fused] = membersIn(row);
    std::string name = row[Name];
    // Without shapes, only the name tells kernels apart.
    if (!isAbsent(row[OutputTypes]))
      row[Name].clear();
    if (!known.contains(row)) {
      absl::StatusOr<ProfiledKernel> kernel = describe(row);
      if (!kernel.ok() && cells.size() < titles.size()) {
        damagedLines.push_back(table.line());
        continue;
      }
      known[row] = kinds.size();
      TBE_ASSIGN_OR_RETURN(kinds.emplace_back().kernel, std::move(kernel));
    }
    Runs &runs = kinds[known[row]];
    if (runs.names.insert(name).second)
      runs.kernel.names.push_back(name);
    runs.times.push_back(time);
  }
  std::vector<ProfiledKernel> kernels;
  for (Runs &runs : kinds) {
    runs.kernel.runs = std::ssize(runs.times);
    runs.kernel.microseconds = quantile(runs.times);
    if (runs.kernel.microseconds > 0)
      kernels.push_back(std::move(runs.kernel));
  }
  if (kernels.empty())
    return invalid("the profile has no kernel with a duration");
  return kernels;
}

absl::StatusOr<Profile> tbe::readProfile(const std::string &path) {
  TBE_ASSIGN_OR_RETURN(std::string text, readText(path));
  if (text.find('\0') != std::string::npos)
    return invalid(path, ": this is UTF-16, or no text; save it as CSV in "
                         "UTF-8");
  Table table(text, "type");
  std::vector<int64_t> damaged;
  absl::StatusOr<std::vector<ProfiledKernel>> kernels =
      readKernels(table, damaged);
  if (!kernels.ok())
    return invalid(path, ":", std::max<int64_t>(table.line(), 1), ": ",
                   kernels.status().message());
  return Profile{
      *std::move(kernels),
      damaged.empty()
          ? ""
          : absl::StrCat(path, ":", damaged[0], ": ", damaged.size(),
                         " row(s) from here on lack a cell, and are left out")};
}
