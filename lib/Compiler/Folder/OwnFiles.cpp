#include "OwnFiles.h"

#include "Runtime/Digest.h"
#include "Runtime/Manifest.h"
#include "Runtime/ModelFolder.h"

#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;
using namespace tbe;
namespace fs = std::filesystem;

namespace {
/// The bytes of a regular file. We write no links.
class Contents {
public:
  explicit Contents(const fs::path &path) {
    std::error_code ignored;
    if (!fs::is_regular_file(fs::symlink_status(path, ignored)))
      return;
    if (auto file = MemoryBuffer::getFile(path.string(), /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false))
      buffer = std::move(*file);
  }

  explicit operator bool() const { return buffer != nullptr; }
  StringRef text() const { return buffer ? buffer->getBuffer() : ""; }

private:
  std::unique_ptr<MemoryBuffer> buffer;
};
} // namespace

/// Whether `list` has just the lines that `report` gives as `kept_nodes`.
static bool listsKeptNodes(StringRef report, StringRef list) {
  Expected<json::Value> parsed = json::parse(report);
  if (!parsed) {
    consumeError(parsed.takeError());
    return false;
  }
  const json::Array *nodes = parsed->getAsObject()->getArray("kept_nodes");
  if (!nodes)
    return false;
  std::string expected;
  for (const json::Value &node : *nodes)
    expected += node.getAsString().value_or("").str() + "\n";
  return expected == (json::isUTF8(list) ? list.str() : json::fixUTF8(list));
}

StagedFolder::Names tbe::findOwnReports(const fs::path &folder) {
  StagedFolder::Names names;
  Contents page(folder / folder::kHtmlReport), report(folder / folder::kReport),
      kept(folder / folder::kKeptNodes);
  if (page.text().starts_with("<!DOCTYPE html>") &&
      page.text().contains("</h1>\n<p>Counts and bytes of a plan."))
    names.insert(folder::kHtmlReport);
  if (!report.text().starts_with("{\n  \"soc_version\": ") ||
      !report.text().contains("\n    \"launches_without_binaries\": "))
    return names;
  names.insert(folder::kReport);
  if (kept && listsKeptNodes(report.text(), kept.text()))
    names.insert(folder::kKeptNodes);
  return names;
}

static bool isProgramFile(const fs::path &name) {
  return name == folder::kObject || name == folder::kWeights ||
         name == folder::kHeader ||
         (name.parent_path() == folder::kKernels &&
          (name.extension() == folder::kKernelFactsSuffix ||
           name.extension() == folder::kKernelSourceSuffix));
}

StagedFolder::Names tbe::findOwnFiles(const fs::path &folder) {
  StagedFolder::Names names = findOwnReports(folder);
  absl::StatusOr<std::map<std::string, uint64_t>> digests =
      readManifest(folder / folder::kManifest);
  if (!digests.ok() || !Contents(folder / folder::kManifest))
    return names;
  names.insert(folder::kManifest);
  for (const auto &[name, digest] : *digests)
    if (Contents file(isProgramFile(name) ? folder / name : "");
        file && Digest::of(file.text()) == digest)
      names.insert(name);
  if (digests->contains(folder::kWeights))
    return names;

  // Version 1 lists neither of these, but its object has the weights' digest.
  if (Contents(folder / folder::kHeader)
          .text()
          .starts_with("/* A model that tbe-compile compiled for "))
    names.insert(folder::kHeader);
  if (Contents weights(folder / folder::kWeights);
      weights && names.contains(folder::kObject)) {
    uint64_t digest = Digest::of(weights.text());
    if (weights.text().empty() ||
        Contents(folder / folder::kObject)
            .text()
            .contains({reinterpret_cast<const char *>(&digest), sizeof digest}))
      names.insert(folder::kWeights);
  }
  return names;
}
