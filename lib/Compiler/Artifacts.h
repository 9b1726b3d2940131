// The files of a compiled model, other than the report.

#ifndef TBE_LIB_COMPILER_ARTIFACTS_H
#define TBE_LIB_COMPILER_ARTIFACTS_H

#include "StagedFolder.h"
#include "tbe/Compiler/Compiler.h"

namespace tbe {

/// These three take a list of launches.
llvm::LogicalResult writeWeights(mlir::func::FuncOp function,
                                 llvm::raw_ostream &os);
void writeHeader(mlir::func::FuncOp function, llvm::StringRef socVersion,
                 llvm::raw_ostream &os);
llvm::LogicalResult writeKernelRequests(mlir::func::FuncOp function,
                                        StagedFolder &staged);

/// This takes the LLVM dialect.
llvm::LogicalResult writeObject(mlir::ModuleOp module, HostCpu cpu,
                                llvm::raw_pwrite_stream &os);

} // namespace tbe

#endif // TBE_LIB_COMPILER_ARTIFACTS_H
