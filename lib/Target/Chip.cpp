#include "tbe/Target/Chip.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"

#include "ConfigFile.h"
#include <algorithm>
#include <vector>

using namespace tbe;

namespace {
struct Family {
  ChipFamily family;
  std::string_view storeName;
  int64_t l1KiB, unifiedBufferKiB;
  /// Each chip, and its AI Cores.
  std::vector<std::pair<std::string, int64_t>> chips;
};
} // namespace

static const std::vector<Family> &families() {
  using enum ChipFamily;
  // clang-format off
  static const std::vector<Family> all = {
    {Ascend310, "ascend310", 1024, 248, {{"Ascend310", 2}}},
    {Ascend310B, "ascend310b", 1024, 248,
     {{"Ascend310B1", 1}, {"Ascend310B2", 1}, {"Ascend310B3", 1}, {"Ascend310B4", 1}}},
    {Ascend310P, "ascend310p", 1024, 256,
     {{"Ascend310P1", 10}, {"Ascend310P3", 8}, {"Ascend310P5", 8}, {"Ascend310P7", 8}}},
    // The plain Ascend910B is a first-generation 910, whatever its name suggests.
    {Ascend910A, "ascend910", 1024, 256,
     {{"Ascend910A", 32}, {"Ascend910B", 30}, {"Ascend910ProA", 32}, {"Ascend910ProB", 30},
      {"Ascend910PremiumA", 32}}},
    {Ascend910B, "ascend910b", 512, 192,
     {{"Ascend910B1", 24}, {"Ascend910B2", 24}, {"Ascend910B2C", 24}, {"Ascend910B3", 20},
      {"Ascend910B4", 20}, {"Ascend910B4-1", 20}}},
    {Ascend910B, "ascend910_93", 512, 192,
     {{"Ascend910_9362", 20}, {"Ascend910_9372", 20}, {"Ascend910_9381", 24},
      {"Ascend910_9382", 24}, {"Ascend910_9391", 24}, {"Ascend910_9392", 24}}},
    {Ascend950, "ascend950", 512, 248,
     {{"Ascend950PR_9579", 28}, {"Ascend950PR_9589", 32}, {"Ascend950PR_9599", 36},
      {"Ascend950DT_9591", 36}}},
  };
  // clang-format on
  return all;
}

absl::StatusOr<Chip> Chip::find(std::string_view socVersion) {
  std::string name(socVersion);
  absl::StripAsciiWhitespace(&name);
  std::string known;
  for (const Family &family : families()) {
    for (const auto &[own, cores] : family.chips) {
      if (absl::EqualsIgnoreCase(own, name))
        return Chip{own,   family.family,      std::string(family.storeName),
                    cores, family.l1KiB << 10, family.unifiedBufferKiB << 10};
      known += (known.empty() ? "" : ", ") + own;
    }
  }
  return invalid("unknown chip '", socVersion, "'; the known ones are ", known);
}

absl::StatusOr<Chip> Chip::ofStore(std::string_view storeName) {
  auto family = std::ranges::find(families(), storeName, &Family::storeName);
  if (family == families().end())
    return invalid("'", storeName, "' is no known family of chips");
  return find(family->chips.front().first);
}

static absl::StatusOr<Chip> describe(const Sections &file) {
  auto text = [&](const char *section,
                  const char *key) -> absl::StatusOr<std::string> {
    if (const std::string *value = lookup(file, section, key);
        value && !value->empty())
      return *value;
    return invalid("[", section, "] has no ", key);
  };
  auto count = [&](const char *section,
                   const char *key) -> absl::StatusOr<int64_t> {
    TBE_ASSIGN_OR_RETURN(std::string value, text(section, key));
    if (int32_t number = 0; absl::SimpleAtoi(value, &number) && number > 0)
      return number;
    return invalid("[", section, "] ", key, " is '", value,
                   "', not a positive number");
  };
  TBE_ASSIGN_OR_RETURN(std::string name, text("version", "SoC_version"));
  TBE_ASSIGN_OR_RETURN(std::string store, text("version", "Short_SoC_version"));
  auto family = std::ranges::find(families(), absl::AsciiStrToLower(store),
                                  &Family::storeName);
  if (family == families().end())
    return invalid("[version] Short_SoC_version is '", store,
                   "', which is no known family of chips");
  Chip chip = Chip::find(name).value_or(Chip{name});
  chip.family = family->family;
  chip.storeName = family->storeName;
  TBE_ASSIGN_OR_RETURN(chip.aiCores, count("SoCInfo", "ai_core_cnt"));
  TBE_ASSIGN_OR_RETURN(chip.l1Bytes, count("AICoreSpec", "l1_size"));
  TBE_ASSIGN_OR_RETURN(chip.unifiedBufferBytes, count("AICoreSpec", "ub_size"));
  return chip;
}

absl::StatusOr<Chip> Chip::read(const std::string &path) {
  TBE_ASSIGN_OR_RETURN(Sections file, readIni(path));
  absl::StatusOr<Chip> chip = describe(file);
  return chip.ok() ? chip : invalid(path, ": ", chip.status().message());
}

int64_t Chip::c0(DataType dtype) const {
  bool is950 = family == ChipFamily::Ascend950;
  switch (dtype) {
  case DataType::Int8:
  case DataType::UInt8:
  case DataType::Int4:
  case DataType::Int2:
  case DataType::UInt2:
  case DataType::UInt1:
    return 256 / bitWidth(dtype);
  case DataType::Float32:
  case DataType::Int32:
  case DataType::Float8E4M3FN:
  case DataType::HiFloat8:
  case DataType::HiFloat4:
  case DataType::Float4E2M1:
  case DataType::Float4E1M2:
    return is950 ? 256 / bitWidth(dtype) : 16;
  default:
    return 16;
  }
}

OverflowStatus Chip::overflowStatus() const {
  return family == ChipFamily::Ascend310    ? OverflowStatus::ByOperator
         : family >= ChipFamily::Ascend910B ? OverflowStatus::OnRequest
                                            : OverflowStatus::ByCall;
}
