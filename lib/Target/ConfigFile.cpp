#include "ConfigFile.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "nlohmann/json.hpp"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>

using namespace tbe;

static absl::StatusOr<std::ifstream> open(const std::string &path) {
  if (std::error_code error; std::filesystem::is_directory(path, error))
    return invalid("cannot read '", path, "': it is a folder");
  std::ifstream file(path);
  if (!file)
    return invalid("cannot read '", path, "': ", std::strerror(errno));
  return file;
}

static std::string trim(absl::string_view text) {
  return std::string(absl::StripAsciiWhitespace(text));
}

absl::StatusOr<std::string> tbe::readText(const std::string &path) {
  TBE_ASSIGN_OR_RETURN(std::ifstream file, open(path));
  return absl::StrReplaceAll(
      std::string(std::istreambuf_iterator<char>(file), {}),
      {{"\r\n", "\n"}, {"\r", "\n"}, {"\xEF\xBB\xBF", ""}});
}

absl::StatusOr<Sections> tbe::readIni(const std::string &path) {
  TBE_ASSIGN_OR_RETURN(std::string text, readText(path));
  return parseIni(std::move(text), path);
}

// docs/targets.md says why this is not inih.
absl::StatusOr<Sections> tbe::parseIni(std::string text,
                                       const std::string &path) {
  Sections sections;
  Section *section = nullptr;
  std::ranges::replace(text, '\t', ' ');
  int64_t number = 0;
  for (absl::string_view whole : absl::StrSplit(text, '\n')) {
    ++number;
    whole = whole.substr(0, std::min(whole.find(" #"), whole.find(" ;")));
    std::string line = trim(whole);
    size_t equals = line.find('=');
    if (line.empty() || line[0] == '#' || line[0] == ';')
      continue;
    if (line[0] == '[' && line.back() == ']')
      section = &sections[trim(line.substr(1, line.size() - 2))];
    else if (section && equals != std::string::npos)
      (*section)[absl::AsciiStrToLower(trim(line.substr(0, equals)))] =
          trim(line.substr(equals + 1));
    else
      return invalid(path, ":", number,
                     ": expected [section] or, after one, key=value, in UTF-8");
  }
  return sections;
}

absl::StatusOr<Sections> tbe::readJsonSections(const std::string &path) {
  using nlohmann::json;
  TBE_ASSIGN_OR_RETURN(std::ifstream file, open(path));
  json root;
  try {
    root = json::parse(file);
  } catch (const json::exception &error) {
    return invalid(path, ": this is not JSON in UTF-8: ", error.what());
  }
  if (!root.is_object())
    return invalid(path,
                   ": expected an object with an entry for each operator");
  Sections sections;
  for (const auto &[name, groups] : root.items()) {
    if (!groups.is_object())
      return invalid(path, ": operator '", name, "' is not an object");
    Section &section = sections[trim(name)];
    for (const auto &[group, keys] : groups.items()) {
      if (!keys.is_object())
        return invalid(path, ": operator '", name, "': ", group,
                       " is not an object");
      for (const auto &[key, value] : keys.items()) {
        if (value.is_structured())
          return invalid(path, ": operator '", name, "': ", group, ".", key,
                         " is not a string");
        section[absl::AsciiStrToLower(trim(group) + "." + trim(key))] =
            value.is_string() ? trim(value.get_ref<const std::string &>())
                              : value.dump();
      }
    }
  }
  return sections;
}

const std::string *tbe::lookup(const Section &section, const std::string &key) {
  auto found = section.find(absl::AsciiStrToLower(key));
  return found == section.end() ? nullptr : &found->second;
}

const std::string *tbe::lookup(const Sections &file, const std::string &section,
                               const std::string &key) {
  for (const auto &[name, keys] : file)
    if (absl::EqualsIgnoreCase(name, section))
      return lookup(keys, key);
  return nullptr;
}
