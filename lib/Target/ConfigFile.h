// CANN's ini and JSON configuration files, as sections of keys.

#ifndef TBE_LIB_TARGET_CONFIGFILE_H
#define TBE_LIB_TARGET_CONFIGFILE_H

#include "tbe/Layout/Status.h"

#include <map>
#include <string>

namespace tbe {

/// Keys are in lower case, and values have no blanks around them.
using Section = std::map<std::string, std::string>;
using Sections = std::map<std::string, Section>;

/// With plain line ends, and without a byte order mark.
absl::StatusOr<std::string> readText(const std::string &path);

absl::StatusOr<Sections> readIni(const std::string &path);
/// `path` is only for errors.
absl::StatusOr<Sections> parseIni(std::string text, const std::string &path);

/// `{"A": {"b": {"c": "1"}}}` gives what `[A]` and `b.c=1` do.
absl::StatusOr<Sections> readJsonSections(const std::string &path);

/// Null if it is absent. Letter case does not matter.
const std::string *lookup(const Section &section, const std::string &key);
const std::string *lookup(const Sections &file, const std::string &section,
                          const std::string &key);

} // namespace tbe

#endif // TBE_LIB_TARGET_CONFIGFILE_H
