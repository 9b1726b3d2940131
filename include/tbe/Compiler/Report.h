// What a compile decided, in figures. docs/tools.md explains each one.

#ifndef TBE_COMPILER_REPORT_H
#define TBE_COMPILER_REPORT_H

#include "tbe/Dialect/Transforms/Passes.h"

namespace tbe {

struct Report {
  struct Kernel {
    std::string source;
    /// One GE operator, or the members of a group.
    std::vector<std::string> operators;
    Engine engine;
    int64_t ddrBytes;
  };

  /// `function` is a list of launches.
  Report(mlir::func::FuncOp function, std::string socVersion,
         Decisions decisions);

  void printJson(llvm::raw_ostream &os) const;
  void printSummary(llvm::raw_ostream &os) const;

  std::string socVersion;
  /// Its locations live in the context of the compiled module.
  Decisions decisions;
  std::vector<Kernel> kernels;
  int64_t launchesWithoutBinaries = 0;
  int64_t transData = 0;
  int64_t conversionBytes = 0;
  int64_t ddrBytes = 0;
  int64_t arenaBytes = 0;
  int64_t scratchBytes = 0;
  int64_t weightsBytes = 0;
};

} // namespace tbe

#endif // TBE_COMPILER_REPORT_H
