// Finds a chip's files in an installed CANN toolkit.

#include "tbe/Target/Target.h"

#include "absl/strings/str_split.h"

#include <cstdlib>
#include <filesystem>
#include <ranges>

using namespace tbe;
namespace fs = std::filesystem;

/// The first of these variables that is set, or nothing.
static fs::path fromEnvironment(std::initializer_list<const char *> names) {
  for (const char *name : names)
    if (const char *value = std::getenv(name); value && *value)
      return value;
  return {};
}

static bool isThere(const fs::path &path) {
  std::error_code error;
  return !fs::is_empty(path, error) && !error;
}

void TargetSpec::useCannInstall() {
  absl::StatusOr<Chip> chip = findChip();
  if (!chip.ok())
    return;
  fs::path home = fromEnvironment({"ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME"});
  if (platformConfig.empty() && !home.empty())
    for (const char *folder : {"aarch64-linux", "x86_64-linux"})
      if (fs::path file =
              home / folder / "data/platform_config" / (chip->name + ".ini");
          isThere(file))
        platformConfig = file;
  if (!opInfo.empty())
    return;

  auto addPackage = [&](const fs::path &package) {
    if (fs::path folder =
            package / "op_impl/ai_core/tbe/config" / chip->storeName;
        isThere(folder))
      opInfo.push_back(folder);
  };
  if (fs::path operators = fromEnvironment({"ASCEND_OPP_PATH"});
      !operators.empty() || !home.empty())
    addPackage((operators.empty() ? home / "opp" : operators) / "built-in");
  // As in CANN, the first custom package wins.
  std::vector<std::string> custom =
      absl::StrSplit(fromEnvironment({"ASCEND_CUSTOM_OPP_PATH"}).string(), ':',
                     absl::SkipEmpty());
  for (const std::string &package : std::views::reverse(custom))
    addPackage(package);
}
