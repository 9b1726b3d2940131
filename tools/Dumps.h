// Saves the outputs of each launch, and compares a run with such a folder.

#ifndef TBE_TOOLS_DUMPS_H
#define TBE_TOOLS_DUMPS_H

#include "Outputs.h"
#include "tbe/Runtime/Session.h"

namespace tbe {

/// Its files are `launch_N_K.npy`, for output K of launch N.
class Dump {
public:
  Dump(llvm::StringRef folder, mlir::Location loc) : files(folder, loc) {}

  llvm::LogicalResult open() { return files.open(); }
  absl::Status add(const LaunchResult &launch);
  llvm::LogicalResult commit(llvm::ArrayRef<std::string> inputs);

private:
  ArrayFolder files;
  int64_t launches = 0;
};

class DumpComparison {
public:
  DumpComparison(std::string folder, double tolerance)
      : folder(std::move(folder)), tolerance(tolerance) {}

  /// Fails if the folder is no dump of this model.
  absl::Status add(const LaunchResult &launch);
  /// Fails in the same way, and if a launch differs.
  absl::Status finish(llvm::raw_ostream &os) const;

private:
  std::string folder, firstDifference;
  double tolerance;
  int64_t launches = 0;
};

} // namespace tbe

#endif // TBE_TOOLS_DUMPS_H
