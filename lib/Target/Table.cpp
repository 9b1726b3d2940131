#include "Table.h"

#include "absl/strings/ascii.h"

#include <algorithm>

using namespace tbe;

Table::Table(std::string_view text, std::string_view title) : rest(text) {
  size_t place = std::min(text.size(),
                          absl::AsciiStrToLower(std::string(text)).find(title));
  std::string_view header = text.substr(text.rfind('\n', place) + 1);
  header = header.substr(0, header.find('\n'));
  for (char other : {';', '\t', '|'})
    if (std::ranges::count(header, other) > std::ranges::count(header, between))
      between = other;
}

absl::StatusOr<std::string> Table::nextCell() {
  std::string cell;
  rest.remove_prefix(std::min(rest.find_first_not_of(' '), rest.size()));
  for (bool isFirst = true; rest.starts_with('"'); isFirst = false) {
    size_t end = rest.find('"', 1);
    if (end == std::string_view::npos)
      return invalid("a quotation mark is never closed");
    // Two in a row stand for one.
    cell += rest.substr(isFirst, end - isFirst);
    rest.remove_prefix(end + 1);
  }
  nextLine += std::ranges::count(cell, '\n');
  size_t end =
      std::min(rest.find_first_of(std::string{between, '\n'}), rest.size());
  cell += rest.substr(0, end);
  rest.remove_prefix(end);
  absl::StripAsciiWhitespace(&cell);
  return cell;
}

absl::StatusOr<std::vector<std::string>> Table::nextRow() {
  std::vector<std::string> cells;
  while (!rest.empty() && std::ranges::all_of(cells, &std::string::empty)) {
    cells.clear();
    rowLine = nextLine;
    for (bool hasMore = true; hasMore;) {
      TBE_ASSIGN_OR_RETURN(cells.emplace_back(), nextCell());
      hasMore = rest.starts_with(between);
      rest.remove_prefix(!rest.empty());
    }
    ++nextLine;
  }
  if (std::ranges::all_of(cells, &std::string::empty))
    cells.clear();
  return cells;
}
