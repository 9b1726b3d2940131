// Reads a model in any of the formats that the compiler takes.

#include "Analysis/Stages.h"
#include "Analysis/States.h"
#include "PipelineParts.h"
#include "tbe/Compiler/Compiler.h"
#include "tbe/Translate/Ge.h"
#include "tbe/Translate/Mlir.h"
#include "tbe/Translate/Onnx.h"
#include "tbe/Translate/Tosa.h"

#include "mlir/IR/Verifier.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;
using namespace tbe;

FailureOr<func::FuncOp> tbe::firstFunction(ModuleOp module) {
  auto isDefinition = [](Operation &op) {
    auto function = dyn_cast<func::FuncOp>(op);
    return function && !function.isExternal();
  };
  if (module.getBody()->empty() || !llvm::all_of(module.getOps(), isDefinition))
    return emitError(module.getLoc(),
                     "a model is a module that defines a func.func for "
                     "each entry point, and nothing else");
  return cast<func::FuncOp>(module.getBody()->front());
}

static OwningOpRef<ModuleOp> load(std::unique_ptr<llvm::MemoryBuffer> file,
                                  MLIRContext &context,
                                  const InputShapes &inputShapes,
                                  bool mapWeights, StringRef outNodes) {
  StringRef path = file->getBufferIdentifier();
  bool givesShapes = !inputShapes.byName.empty() || !inputShapes.data.empty();
  OwningOpRef<ModuleOp> module;
  if (path.ends_with_insensitive(".mlir") ||
      path.ends_with_insensitive(".mlirbc")) {
    context.loadDialect<TbeDialect>();
    module = importMlir(std::move(file), context);
  } else if (path.ends_with_insensitive(".json") ||
             (!path.ends_with_insensitive(".onnx") &&
              isGeGraph(file->getBuffer()))) {
    module = importGe(*file, context);
    if (module && failed(flattenGe(*module)))
      return nullptr;
    if (module && givesShapes)
      dropRanges(*module->getOps<func::FuncOp>().begin());
  } else {
    return importOnnx(*file, context, inputShapes, mapWeights, outNodes);
  }
  if (!module)
    return nullptr;
  if (!outNodes.empty()) {
    emitError(module->getLoc(), "--out-nodes cuts only ONNX models");
    return nullptr;
  }
  FailureOr<func::FuncOp> function = firstFunction(*module);
  if (failed(function))
    return nullptr;
  if (!llvm::hasSingleElement(*module->getBody()) || hasState(*function)) {
    if (inputShapes.byName.empty())
      return succeeded(convertTosa(*module)) ? std::move(module) : nullptr;
    emitError(module->getLoc(),
              "--input-shape needs a model of one entry point, without state");
    return nullptr;
  }
  if (isGraph(*function) &&
      (failed(inputShapes.apply(*function)) || failed(convertTosa(*function))))
    return nullptr;
  if (!isGraph(*function) && !inputShapes.byName.empty()) {
    emitError(function->getLoc(),
              "--input-shape has no effect on a list of launches");
    return nullptr;
  }
  // An operator may not take the shapes that were given.
  if (givesShapes && failed(verify(*module)))
    return nullptr;
  return module;
}

OwningOpRef<ModuleOp> tbe::loadModel(StringRef path, MLIRContext &context,
                                     const InputShapes &inputShapes,
                                     bool mapWeights, StringRef outNodes) {
  auto file = llvm::MemoryBuffer::getFile(
      path, /*IsText=*/false,
      /*RequiresNullTerminator=*/!path.ends_with_insensitive(".onnx"),
      /*IsVolatile=*/!mapWeights);
  if (!file) {
    emitError(UnknownLoc::get(&context))
        << "cannot read '" << path << "': " << file.getError().message();
    return nullptr;
  }
  // Weights are opened again by name, which a deleted file no longer has.
  SmallString<128> name;
  bool isMapped =
      mapWeights &&
      (*file)->getBufferKind() == llvm::MemoryBuffer::MemoryBuffer_MMap &&
      !llvm::sys::fs::real_path(path, name);
  return load(std::move(*file), context, inputShapes, isMapped, outNodes);
}

OwningOpRef<ModuleOp> tbe::loadModel(std::unique_ptr<llvm::MemoryBuffer> file,
                                     MLIRContext &context,
                                     const InputShapes &inputShapes,
                                     StringRef outNodes) {
  return load(std::move(file), context, inputShapes, /*mapWeights=*/false,
              outNodes);
}
