// What one row of a profile says of its kernel.

#ifndef TBE_LIB_TARGET_PROFILEROW_H
#define TBE_LIB_TARGET_PROFILEROW_H

#include "Profile.h"

#include <array>

namespace tbe::msprof {

using Cells = std::vector<std::string>;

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

/// In lower case.
std::string lettersOf(const std::string &text);
bool isAbsent(const std::string &cell);

/// What stands in for the column `Fused`.
std::string membersIn(const Row &row);

/// Each of `doubts` completes "3 rows".
absl::StatusOr<ProfiledKernel> describe(const Row &row, Cells &doubts);

} // namespace tbe::msprof

#endif // TBE_LIB_TARGET_PROFILEROW_H
