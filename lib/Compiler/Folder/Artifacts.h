// The files of a compiled model, other than the report.

#ifndef TBE_LIB_COMPILER_FOLDER_ARTIFACTS_H
#define TBE_LIB_COMPILER_FOLDER_ARTIFACTS_H

#include "StagedFolder.h"
#include "tbe/Compiler/Compiler.h"

#include <future>

namespace tbe {

/// By the path of each file within the folder.
using FileDigests = std::map<std::string, uint64_t>;

/// The size of their file. Refuses what is past a limit, before the first
/// weight is computed.
mlir::FailureOr<int64_t> measureWeights(mlir::func::FuncOp function);

/// These three take a list of launches. The first leaves the file's digest on
/// `tbe.weights`.
llvm::LogicalResult writeWeights(mlir::func::FuncOp function,
                                 llvm::raw_ostream &os, FileDigests &digests);
void writeHeader(mlir::func::FuncOp function, llvm::StringRef socVersion,
                 llvm::raw_ostream &os);
llvm::LogicalResult writeKernelRequests(mlir::func::FuncOp function,
                                        StagedFolder &staged,
                                        FileDigests &digests);

/// This takes the LLVM dialect. Its machine code is made on another thread.
mlir::FailureOr<std::future<llvm::SmallString<0>>>
startObject(mlir::ModuleOp module, HostCpu cpu);

void writeManifest(const FileDigests &digests, llvm::raw_ostream &os);

/// Writes all but the reports, in two steps between which other work can go on.
class ProgramWriter {
public:
  explicit ProgramWriter(StagedFolder &staged) : staged(staged) {}

  /// Uses the module up.
  llvm::LogicalResult start(mlir::func::FuncOp function, llvm::StringRef chip,
                            HostCpu cpu);
  llvm::LogicalResult finish();

private:
  StagedFolder &staged;
  FileDigests digests;
  mlir::FailureOr<std::future<llvm::SmallString<0>>> object;
};

} // namespace tbe

#endif // TBE_LIB_COMPILER_FOLDER_ARTIFACTS_H
