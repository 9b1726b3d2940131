#include "tbe/Compiler/Compiler.h"

#include "Artifacts.h"
#include "PipelineParts.h"
#include "tbe/Analysis/Stages.h"
#include "tbe/Conversion/Passes.h"
#include "tbe/Runtime/ModelFolder.h"
#include "tbe/Translate/Onnx.h"

#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace tbe;

static FailureOr<func::FuncOp> onlyFunction(ModuleOp module) {
  auto function = dyn_cast_or_null<func::FuncOp>(
      llvm::hasSingleElement(*module.getBody()) ? &module.getBody()->front()
                                                : nullptr);
  if (!function || function.isExternal())
    return emitError(
        module.getLoc(),
        "a model is a module that defines one func.func and nothing else");
  return function;
}

OwningOpRef<ModuleOp> tbe::loadModel(StringRef path, MLIRContext &context,
                                     const InputShapes &inputShapes) {
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file) {
    emitError(UnknownLoc::get(&context))
        << "cannot read '" << path << "': " << file.getError().message();
    return nullptr;
  }
  if (!path.ends_with_insensitive(".mlir") &&
      !path.ends_with_insensitive(".mlirbc"))
    return importOnnx(**file, context, inputShapes);

  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(std::move(*file), SMLoc());
  context.loadDialect<TbeDialect>();
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, &context);
  if (!module)
    return nullptr;
  FailureOr<func::FuncOp> function = onlyFunction(*module);
  if (failed(function) ||
      (isGraph(*function) && failed(inputShapes.apply(*function))))
    return nullptr;
  return module;
}

static LogicalResult writeProgram(ModuleOp module, func::FuncOp function,
                                  const CompileOptions &options,
                                  const Report &report, StagedFolder &staged) {
  PassManager toLlvm(module.getContext());
  toLlvm.addPass(createConvertTbeToLLVMPass());
  auto header = [&](raw_ostream &os) {
    writeHeader(function, report.socVersion, os);
    return success();
  };
  auto weights = [&](raw_ostream &os) { return writeWeights(function, os); };
  auto object = [&](llvm::raw_pwrite_stream &os) {
    return writeObject(module, options.hostCpu, os);
  };
  return success(succeeded(staged.addFile(folder::kHeader, header)) &&
                 succeeded(writeKernelRequests(function, staged)) &&
                 succeeded(staged.addFile(folder::kWeights, weights)) &&
                 succeeded(toLlvm.run(module)) &&
                 succeeded(staged.addFile(folder::kObject, object)));
}

FailureOr<Report> tbe::compile(ModuleOp module, const CompileOptions &options,
                               StringRef folder) {
  FailureOr<func::FuncOp> function = onlyFunction(module);
  if (failed(function))
    return failure();
  Decisions decisions;
  PassManager passes(module.getContext());
  buildLaunchPipeline(passes, withDefaultChip(options, module), &decisions);
  if (failed(passes.run(module)))
    return failure();
  FailureOr<Chip> chip = lookupChip(module);
  if (failed(chip))
    return failure();

  Report report(*function, chip->name, std::move(decisions));
  auto writeReport = [&](raw_ostream &os) {
    report.printJson(os);
    return success();
  };
  StagedFolder staged(folder, UnknownLoc::get(module.getContext()));
  if (failed(staged.open()) ||
      (!options.planOnly &&
       failed(writeProgram(module, *function, options, report, staged))) ||
      failed(staged.addFile(folder::kReport, writeReport)) ||
      failed(staged.commit()))
    return failure();
  return report;
}
