#include "tbe/Layout/DataType.h"

#include "absl/strings/ascii.h"

#include <array>
#include <ostream>

using namespace tbe;

namespace {
struct Info {
  std::string_view name;
  int64_t bits = 0;
  DataTypeKind kind = DataTypeKind::Other;
};
} // namespace

/// Indexed by number. An unused number has no name.
static constexpr auto kInfos = [] {
  std::array<Info, static_cast<size_t>(DataType::HiFloat4) + 1> infos;
#define TBE_DATA_TYPE(enumerator, number, name, bits, kind)                    \
  infos[number] = {name, bits, DataTypeKind::kind};
#include "tbe/Layout/DataTypes.def"
  return infos;
}();

static constexpr std::pair<std::string_view, DataType> kSynonyms[] = {
    {"float", DataType::Float32},   {"fp32", DataType::Float32},
    {"half", DataType::Float16},    {"fp16", DataType::Float16},
    {"float64", DataType::Float64}, {"bf16", DataType::BFloat16},
};

static const Info &infoOf(DataType dtype) {
  return kInfos[static_cast<size_t>(dtype)];
}

std::string_view tbe::stringifyDataType(DataType dtype) {
  return infoOf(dtype).name;
}

std::ostream &tbe::operator<<(std::ostream &stream, DataType dtype) {
  return stream << stringifyDataType(dtype);
}

std::optional<DataType> tbe::parseDataType(std::string_view name) {
  std::string lower = absl::AsciiStrToLower(std::string(name));
  absl::StripAsciiWhitespace(&lower);
  if (lower.starts_with("dt_"))
    lower.erase(0, std::size("dt_") - 1);
  for (int64_t number = 0; number < std::ssize(kInfos); ++number)
    if (kInfos[number].name == lower)
      return dataTypeFromNumber(number);
  for (auto [synonym, dtype] : kSynonyms)
    if (lower == synonym)
      return dtype;
  return std::nullopt;
}

std::optional<DataType> tbe::dataTypeFromNumber(int64_t number) {
  if (number < 0 || number >= std::ssize(kInfos) || kInfos[number].name.empty())
    return std::nullopt;
  return static_cast<DataType>(number);
}

DataTypeKind tbe::kindOf(DataType dtype) { return infoOf(dtype).kind; }

int64_t tbe::bitWidth(DataType dtype) { return infoOf(dtype).bits; }
