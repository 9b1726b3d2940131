// Loads a compiled folder into this process, and opens sessions on it.

#ifndef TBE_EXECUTION_COMPILEDMODEL_H
#define TBE_EXECUTION_COMPILEDMODEL_H

#include "tbe/Runtime/Session.h"

namespace tbe {

struct ExecutionOptions {
  /// The path of CANN's libascendcl.so. If empty, the host device is used.
  std::string aclLibrary;
  DeviceOptions device;
  /// Whether a fused group runs as one kernel if it can. The host device builds
  /// its stand-in binaries; a named library takes those in `kernel_meta`.
  bool useBinaries = true;
  /// As in SessionOptions.
  void *stream = nullptr;
  bool checkChip = true;
  /// Has the host device run the source of the generated kernels, which takes a
  /// C++ compiler, and the other groups member by member.
  bool runsSources = false;
};

/// Copies share the code, which their sessions keep alive too. Any number of
/// threads may use it.
class CompiledModel {
public:
  /// The folder holds machine code, so load only what you trust. Damage is
  /// noticed, but tampering is not.
  static absl::StatusOr<CompiledModel> load(const std::string &folder);

  const ModelSignature &signature() const { return ports; }

  /// Reads the weights and the kernels from the folder, and puts them on the
  /// device. The session then needs no file.
  absl::StatusOr<Session> open(const ExecutionOptions &options = {}) const;

private:
  CompiledModel() = default;

  std::string folder;
  std::map<std::string, uint64_t> digests;
  std::shared_ptr<const TbeModel> model;
  ModelSignature ports;
};

/// Has the host device write a line of JSON for each kernel that it runs from
/// now on, for any session. An empty path ends the trace.
absl::Status traceHostDevice(const std::string &path);

} // namespace tbe

#endif // TBE_EXECUTION_COMPILEDMODEL_H
