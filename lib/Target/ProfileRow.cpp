#include "ProfileRow.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

#include <algorithm>

using namespace tbe;
using namespace tbe::msprof;

std::string msprof::lettersOf(const std::string &text) {
  std::string letters = absl::AsciiStrToLower(
      absl::StrReplaceAll(text, {{"µ", "u"}, {"μ", "u"}}));
  std::erase_if(letters, std::not_fn(absl::ascii_isalpha));
  return letters;
}

bool msprof::isAbsent(const std::string &cell) {
  return cell.empty() || cell == "-" || cell == "#N/A" ||
         absl::EqualsIgnoreCase(cell, "N/A");
}

static DataType dataTypeOf(const std::string &name) {
  // As in f16, i32 and u8. An optional operand that is absent has no type.
  for (auto [letter, word] :
       {std::pair{'f', "float"}, {'i', "int"}, {'u', "uint"}})
    if (name.size() > 1 && name[0] == letter && absl::ascii_isdigit(name[1]))
      return dataTypeOf(word + name.substr(1));
  return parseDataType(name).value_or(DataType::Undefined);
}

/// Leaves none if a dim is dynamic, or if the row does not tell their sizes.
template <typename Tensors>
static absl::Status readTensors(const Row &row, Column column, Tensors &tensors,
                                Cells &doubts) {
  // One scalar has an empty cell for its shape.
  bool isScalar =
      row[column].empty() && !absl::StrContains(row[column + 1], ';');
  if ((isAbsent(row[column]) && !isScalar) || isAbsent(row[column + 1]) ||
      isAbsent(row[column + 2]))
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
    std::optional<Format> format =
        parseFormat(formats[i].substr(0, formats[i].find(':')));
    KernelOutline::Tensor &tensor = tensors.emplace_back(KernelOutline::Tensor{
        {}, dataTypeOf(types[i]), format.value_or(Format::ND)});
    for (absl::string_view dim :
         absl::StrSplit(shapes[i], ',', absl::SkipEmpty()))
      if (!absl::SimpleAtoi(dim, &tensor.shape.emplace_back()))
        return invalid("'", shapes[i], "' is no shape, such as 1,3,224,224");
    bool isUntyped =
        tensor.dtype == DataType::Undefined && tensor.elements() > 1;
    if (isUntyped)
      doubts.push_back("have the unknown type '" + types[i] +
                       "', and get no estimate");
    else if (!format && !formats[i].empty() && tensor.elements() > 1)
      doubts.push_back("have the unknown format '" + formats[i] +
                       "', which counts as ND");
    if (isUntyped ||
        std::ranges::any_of(tensor.shape, [](int64_t n) { return n < 0; })) {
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
std::string msprof::membersIn(const Row &row) {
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

absl::StatusOr<ProfiledKernel> msprof::describe(const Row &row, Cells &doubts) {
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
  TBE_RETURN_IF_ERROR(readTensors(row, InputShapes, outline.inputs, doubts));
  if (!outline.inputs.empty() || isAbsent(row[InputTypes]))
    TBE_RETURN_IF_ERROR(
        readTensors(row, OutputShapes, outline.outputs, doubts));
  return kernel;
}
