// What tbe-compile, tbe-run and tbe-translate share: flags and diagnostics.

#ifndef TBE_TOOLS_DRIVER_H
#define TBE_TOOLS_DRIVER_H

#include "tbe/Compiler/Compiler.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"

namespace tbe {

/// Adds our version to `--version`, turns LLVM's aborts into errors, and has
/// temporary folders removed however the program ends.
class Process {
public:
  Process(int &argc, char **&argv);

private:
  std::optional<llvm::InitLLVM> llvm;
};

/// `--help` lists only the flags in this category.
llvm::cl::OptionCategory &flagCategory();

/// The flags that say what a model is compiled for.
struct ModelFlags {
  ModelFlags();

  llvm::cl::opt<std::string> socVersion;
  llvm::cl::list<std::string> inputShape;
};

/// The flags that say how.
struct CompileFlags : ModelFlags {
  CompileFlags();

  /// Fails if a file of names cannot be read, or a flag can have no effect.
  mlir::FailureOr<CompileOptions> options(mlir::Location loc) const;

  llvm::cl::opt<PrecisionMode> precisionMode;
  llvm::cl::opt<FormatStrategy> strategy;
  llvm::cl::list<std::string> opInfo, keepDtype, calibrationInputs;
  llvm::cl::opt<double> calibrationTolerance;
  llvm::cl::opt<std::string> platformConfig, timeFigures;
  llvm::cl::list<std::string> pins;
  llvm::cl::opt<BufferOptimize> bufferOptimize;
  llvm::cl::opt<std::string> backend;
  llvm::cl::opt<int64_t> kvCache;
};

/// `text` with the control characters escaped, for a terminal.
std::string printable(llvm::StringRef text);

/// Parses the command line, with ATC's underscores too, and owns a context
/// whose diagnostics go to standard error.
class Driver {
public:
  Driver(int argc, char **argv, llvm::StringRef overview);

  /// Reports an error that has no place in a model, and gives the exit code.
  int fail(const llvm::Twine &message);

  /// Fails, with "--flag has no effect" and `when`, if one of them was given.
  llvm::LogicalResult refuse(llvm::ArrayRef<const llvm::cl::Option *> flags,
                             const llvm::Twine &when);

  /// Checks the chip's name, and parses `--input-shape`.
  mlir::FailureOr<InputShapes> check(const ModelFlags &flags);

  mlir::MLIRContext context;
};

} // namespace tbe

#endif // TBE_TOOLS_DRIVER_H
