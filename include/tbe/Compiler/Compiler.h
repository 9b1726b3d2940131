// From a model file to a compiled folder. Errors are MLIR diagnostics; Graph.h
// gives them as values.

#ifndef TBE_COMPILER_COMPILER_H
#define TBE_COMPILER_COMPILER_H

#include "tbe/Compiler/Pipeline.h"
#include "tbe/Compiler/Report.h"
#include "tbe/Transforms/InputShapes.h"

#include "llvm/Support/MemoryBuffer.h"

namespace tbe {

/// The chip to compile for if neither the options nor the module name one.
inline constexpr char kDefaultSocVersion[] = "Ascend310P3";

enum class HostCpu : uint8_t { Native, X86, AArch64 };

llvm::cl::ValuesClass hostCpuValues();

struct CompileOptions : PipelineOptions {
  /// Sets an option by the name of its flag, such as "soc-version". "op-info",
  /// "keep-dtype", "calibration-input" and "gear" add one entry each time.
  absl::Status set(llvm::StringRef name, llvm::StringRef value);

  HostCpu hostCpu = HostCpu::Native;
  /// Writes only the report. A weight without values counts as ordinary.
  bool planOnly = false;
  /// Also writes report.html, which takes a second plan.
  bool htmlReport = false;
  /// The model's symbol is `tbe_model_` and this, or else the function's name.
  std::string modelName;
  /// Files that the caller has read for this compile, which it must not
  /// replace.
  std::vector<std::string> otherInputs;
  /// An `op_summary.csv` or `kernel_details.csv` of msprof's, for the report.
  std::string profile;
};

/// Reads `.mlir` and `.mlirbc` files as MLIR, and any other as a GE graph or
/// ONNX, by its contents. The context needs `registerDialects`. Null after an
/// error. `mapWeights` leaves the weights in the file, to save time and memory.
/// Like ONNX's external data, it must then not change while the context lives.
/// `outNodes` is ATC's `--out_nodes`, for ONNX.
mlir::OwningOpRef<mlir::ModuleOp> loadModel(llvm::StringRef path,
                                            mlir::MLIRContext &context,
                                            const InputShapes &inputShapes = {},
                                            bool mapWeights = false,
                                            llvm::StringRef outNodes = "");
mlir::OwningOpRef<mlir::ModuleOp>
loadModel(std::unique_ptr<llvm::MemoryBuffer> file, mlir::MLIRContext &context,
          const InputShapes &inputShapes = {}, llvm::StringRef outNodes = "");

/// The files that `module` came from, and those that `options` name.
std::vector<std::string> inputFiles(mlir::ModuleOp module,
                                    const CompileOptions &options);

/// Turns each function of `module` into an entry point of launches. A graph
/// that GE has planned is audited, and then planned afresh.
mlir::FailureOr<Report> plan(mlir::ModuleOp module,
                             const PipelineOptions &options);

/// The same, and then writes `folder`, which uses the module up. The folder
/// changes only if all went well, and only files that an earlier compile wrote
/// are replaced.
mlir::FailureOr<Report> compile(mlir::ModuleOp module,
                                const CompileOptions &options,
                                llvm::StringRef folder);

} // namespace tbe

#endif // TBE_COMPILER_COMPILER_H
