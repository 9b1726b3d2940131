#include "tbe/Target/Chip.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"

#include <vector>

using namespace tbe;

static const std::vector<Chip> &knownChips() {
  using enum ChipFamily;
  static const std::vector<Chip> chips = {
      {"Ascend310", Ascend310, 2},
      {"Ascend310B1", Ascend310B, 1},
      {"Ascend310B2", Ascend310B, 1},
      {"Ascend310B3", Ascend310B, 1},
      {"Ascend310B4", Ascend310B, 1},
      {"Ascend310P1", Ascend310P, 10},
      {"Ascend310P3", Ascend310P, 8},
      {"Ascend310P5", Ascend310P, 8},
      {"Ascend310P7", Ascend310P, 8},
      {"Ascend910A", Ascend910A, 32},
      // This one is a first-generation 910, whatever its name suggests.
      {"Ascend910B", Ascend910A, 30},
      {"Ascend910ProA", Ascend910A, 32},
      {"Ascend910ProB", Ascend910A, 30},
      {"Ascend910PremiumA", Ascend910A, 32},
      {"Ascend910B1", Ascend910B, 24},
      {"Ascend910B2", Ascend910B, 24},
      {"Ascend910B2C", Ascend910B, 24},
      {"Ascend910B3", Ascend910B, 20},
      {"Ascend910B4", Ascend910B, 20},
      {"Ascend910B4-1", Ascend910B, 20},
      {"Ascend910_9362", Ascend910B, 20},
      {"Ascend910_9372", Ascend910B, 20},
      {"Ascend910_9381", Ascend910B, 24},
      {"Ascend910_9382", Ascend910B, 24},
      {"Ascend910_9391", Ascend910B, 24},
      {"Ascend910_9392", Ascend910B, 24},
      {"Ascend950PR_9579", Ascend950, 28},
      {"Ascend950PR_9589", Ascend950, 32},
      {"Ascend950DT_9591", Ascend950, 36}};
  return chips;
}

absl::StatusOr<Chip> Chip::find(std::string_view socVersion) {
  std::string name(socVersion);
  absl::StripAsciiWhitespace(&name);
  for (const Chip &chip : knownChips())
    if (absl::EqualsIgnoreCase(chip.name, name))
      return chip;
  return invalid(
      "unknown chip '", socVersion, "'; the known ones are ",
      absl::StrJoin(knownChips(), ", ", [](std::string *out, const Chip &chip) {
        out->append(chip.name);
      }));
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

int64_t Chip::cubeC0(DataType dtype) const {
  return family == ChipFamily::Ascend910B && dtype == DataType::Float32
             ? 8
             : c0(dtype);
}
