// The files of a compiled model, other than the report.

#ifndef TBE_LIB_COMPILER_ARTIFACTS_H
#define TBE_LIB_COMPILER_ARTIFACTS_H

#include "StagedFolder.h"
#include "tbe/Compiler/Compiler.h"

namespace tbe {

/// By the path of each file within the folder.
using FileDigests = std::map<std::string, uint64_t>;

/// These three take a list of launches. The first leaves the file's digest on
/// `tbe.weights`.
llvm::LogicalResult writeWeights(mlir::func::FuncOp function,
                                 llvm::raw_ostream &os);
void writeHeader(mlir::func::FuncOp function, llvm::StringRef socVersion,
                 llvm::raw_ostream &os);
llvm::LogicalResult writeKernelRequests(mlir::func::FuncOp function,
                                        StagedFolder &staged,
                                        FileDigests &digests);

/// This takes the LLVM dialect.
llvm::LogicalResult writeObject(mlir::ModuleOp module, HostCpu cpu,
                                llvm::raw_pwrite_stream &os);

void writeManifest(const FileDigests &digests, llvm::raw_ostream &os);

} // namespace tbe

#endif // TBE_LIB_COMPILER_ARTIFACTS_H
