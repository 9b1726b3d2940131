// Text with a row on each line, and commas, semicolons or tabs between cells.

#ifndef TBE_LIB_TARGET_TABLE_H
#define TBE_LIB_TARGET_TABLE_H

#include "tbe/Layout/Status.h"

#include <string>
#include <vector>

namespace tbe {

class Table {
public:
  /// The first line that has `title`, in any letter case, tells the separator.
  Table(std::string_view text, std::string_view title);

  /// The cells of the next row that has any text, without quotes and blanks
  /// around them. Empty at the end.
  absl::StatusOr<std::vector<std::string>> nextRow();

  char separator() const { return between; }
  /// Where that row starts.
  int64_t line() const { return rowLine; }

private:
  absl::StatusOr<std::string> nextCell();

  std::string_view rest;
  char between = ',';
  int64_t rowLine = 0, nextLine = 1;
};

} // namespace tbe

#endif // TBE_LIB_TARGET_TABLE_H
