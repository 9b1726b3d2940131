#include "Names.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

/// Bounds each recursion over the layers.
static constexpr size_t kDeepest = 12;

SmallVector<StringRef, 8> tbe::scopesOf(StringRef name) {
  SmallVector<StringRef, 8> scopes;
  char separator = name.contains('/') ? '/' : '.';
  size_t start = 0;
  for (size_t end = name.find(separator);
       end != StringRef::npos && scopes.size() < kDeepest;
       end = name.find(separator, end + 1)) {
    if (separator == '.' && end + 1 < name.size() && isDigit(name[end + 1]))
      continue;
    if (end != start)
      scopes.push_back(name.slice(start, end));
    start = end + 1;
  }
  return scopes;
}

/// Unless `inWords`, "fc1" and "3x3" stay. So does the count of an
/// abbreviation.
static std::string starNumbers(StringRef name, bool inWords) {
  std::string text;
  text.reserve(name.size());
  while (!name.empty()) {
    StringRef word = name.take_until(isDigit),
              number = name.drop_front(word.size()).take_while(isDigit);
    name = name.drop_front(word.size() + number.size());
    bool isInWord = (!word.empty() && isAlpha(word.back())) ||
                    (!name.empty() && isAlpha(name.front()));
    text += word;
    text += number.empty() || word.ends_with(" +") || (isInWord && !inWords)
                ? number
                : "*";
  }
  return text;
}

std::string tbe::familyOf(StringRef scope) {
  return starNumbers(scope, /*inWords=*/false);
}

std::string tbe::patternOf(StringRef name) {
  return starNumbers(name, /*inWords=*/!name.contains('/'));
}

std::string tbe::abbreviate(StringRef names) {
  size_t others = names.count(", ");
  std::string text = names.split(", ").first.str();
  return others == 0 ? text : text + " +" + std::to_string(others);
}

/// Copies `reason`, but has `replace` write each quotation, and consume what it
/// likes of the rest. A quote within a word, as in "caller's", opens none.
static std::string rewriteQuoted(
    StringRef reason,
    function_ref<void(std::string &, StringRef, StringRef &)> replace) {
  std::string text;
  for (size_t open; (open = reason.find('\'')) != StringRef::npos;) {
    text += reason.take_front(open);
    reason = reason.drop_front(open + 1);
    if (!text.empty() && text.back() != ' ') {
      text += '\'';
      continue;
    }
    size_t close = reason.find('\'');
    while (close < reason.size() - 1 &&
           !StringRef(" ,;:)").contains(reason[close + 1]))
      close = reason.find('\'', close + 1);
    if (close == StringRef::npos) {
      text += '\'';
      break;
    }
    StringRef quoted = reason.take_front(close);
    reason = reason.drop_front(close + 1);
    replace(text, quoted, reason);
  }
  return text += reason;
}

std::string tbe::causeOf(StringRef reason) {
  return rewriteQuoted(
      reason, [](std::string &text, StringRef, StringRef &rest) {
        if (rest.consume_front(" (")) {
          auto [type, after] = rest.split(')');
          text += type;
          rest = after;
        } else if (text.ends_with("input ") || text.ends_with("output ")) {
          text.pop_back();
          text.insert(text.rfind(' ') + 1, "an ");
        } else {
          text += "a node";
        }
      });
}

std::string tbe::abbreviateQuoted(StringRef reason) {
  return rewriteQuoted(reason,
                       [](std::string &text, StringRef quoted, StringRef &) {
                         text += "'" + abbreviate(quoted) + "'";
                       });
}
