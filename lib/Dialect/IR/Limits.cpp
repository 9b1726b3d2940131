#include "Limits.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace tbe;
using llvm::StringRef;

/// The length of the comment, string, alias or other token that starts `text`.
static size_t tokenLength(StringRef text) {
  if (text.starts_with("//"))
    return text.find_first_of("\r\n");
  if (text.starts_with("->"))
    return 2;
  if (text.front() == '#' || text.front() == '!')
    return text.find_if_not(
        [](char c) {
          return llvm::isAlnum(c) || StringRef("_$.-").contains(c);
        },
        1);
  size_t length = 1;
  if (text.front() != '"')
    return length;
  while (length < text.size() && text[length] != '"')
    length += text[length] == '\\' ? 2 : 1;
  return length + 1;
}

std::optional<size_t> tbe::findExcessNesting(StringRef text) {
  static constexpr StringRef kOpening = "([{<", kClosing = ")]}>";
  llvm::StringMap<size_t> depthOfAlias;
  // The alias that this line defines, and its depth so far.
  std::pair<StringRef, size_t> defined;
  llvm::SmallVector<char> awaited;
  for (StringRef rest = text; !rest.empty();) {
    size_t offset = text.size() - rest.size(), inside = 0;
    StringRef token = rest.take_front(tokenLength(rest));
    rest = rest.drop_front(token.size());
    char first = token.front();
    bool isAlias = first == '#' || first == '!';
    if (size_t kind = kOpening.find(first); kind != StringRef::npos) {
      awaited.push_back(kClosing[kind]);
    } else if (!awaited.empty() && first == awaited.back()) {
      awaited.pop_back();
    } else if (awaited.empty() &&
               (first == '\n' || (isAlias && rest.ltrim().starts_with("=")))) {
      depthOfAlias[defined.first] = defined.second;
      defined = {isAlias ? token : "", 0};
      rest = rest.ltrim(" =\r\n");
    } else if (isAlias) {
      inside = depthOfAlias.lookup(token);
    }
    defined.second = std::max(defined.second, awaited.size() + inside);
    if (defined.second > kMaxMlirNesting)
      return offset;
  }
  return std::nullopt;
}
