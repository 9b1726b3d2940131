// Loads a compiled folder into this process, and runs it.

#ifndef TBE_EXECUTION_COMPILEDMODEL_H
#define TBE_EXECUTION_COMPILEDMODEL_H

#include "tbe/Runtime/Session.h"

#include "llvm/Support/Error.h"

namespace llvm::orc {
class LLJIT;
} // namespace llvm::orc

namespace tbe {

struct HostRunOptions {
  /// Whether fused groups get a stand-in binary, or run member by member.
  bool buildBinaries = true;
  /// Where the host device lists the kernels that it runs, if anywhere.
  std::string tracePath;
};

class CompiledModel {
public:
  /// The folder holds machine code, so load only what you trust.
  static llvm::Expected<CompiledModel> load(llvm::StringRef folder);
  CompiledModel(CompiledModel &&) noexcept;
  ~CompiledModel();

  const ModelSignature &signature() const { return ports; }

  llvm::Expected<std::vector<Array>>
  runOnHostDevice(llvm::ArrayRef<Array> inputs,
                  const HostRunOptions &options = {}) const;

private:
  CompiledModel();

  std::string folder;
  std::unique_ptr<llvm::orc::LLJIT> linker;
  const TbeModel *model = nullptr;
  ModelSignature ports;
};

} // namespace tbe

#endif // TBE_EXECUTION_COMPILEDMODEL_H
