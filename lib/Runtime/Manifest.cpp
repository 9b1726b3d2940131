#include "Manifest.h"

#include "ModelFolder.h"
#include "tbe/Runtime/Model.h"

#include "absl/strings/numbers.h"
#include "nlohmann/json.hpp"

#include <filesystem>
#include <fstream>

using namespace tbe;
using nlohmann::json;

static constexpr uintmax_t kMaxBytes = 8 << 20;

absl::StatusOr<std::map<std::string, uint64_t>>
tbe::readManifest(const std::string &path) {
  std::error_code error;
  uintmax_t bytes = std::filesystem::file_size(path, error);
  if (error)
    return invalid("cannot read '", path, "': ", error.message(),
                   "; tbe-compile writes it, unless it has --plan-only");
  json manifest = bytes > kMaxBytes ? json()
                                    : json::parse(std::ifstream(path), nullptr,
                                                  /*allow_exceptions=*/false);
  auto version = manifest.find("version");
  if (version == manifest.end() || !version->is_number_unsigned() ||
      *version == 0)
    return invalid("'", path, "' is damaged: it gives no version");
  // Nothing else in a newer folder need look as it does today.
  if (version->get<uint64_t>() > TbeModelVersion)
    return invalid("'", path, "' has format version ", *version,
                   ", but the newest that this release reads is ",
                   int{TbeModelVersion},
                   "; upgrade, or compile the model again");
  const json &listed = manifest["digests"];
  if (!listed.contains(folder::kObject))
    return invalid("'", path, "' is damaged: it gives no digest of ",
                   folder::kObject);
  std::map<std::string, uint64_t> digests;
  for (const auto &[file, digest] : listed.items())
    if (!digest.is_string() ||
        !absl::SimpleHexAtoi(digest.get<std::string>(), &digests[file]))
      return invalid("'", path, "' is damaged: a digest is not hexadecimal");
  return digests;
}
