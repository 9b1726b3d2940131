#include "Driver.h"
#include "tbe/Compiler/Pipeline.h"
#include "tbe/Translate/Mlir.h"

#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/ToolOutputFile.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;

static int fail(const std::string &message) {
  llvm::WithColor::error() << message << "\n";
  return 1;
}

int main(int argc, char **argv) {
  registerCanonicalizerPass();
  registerCSEPass();
  tbe::registerPasses();
  DialectRegistry registry;
  tbe::registerDialects(registry);
  tbe::setUpProcess();
  auto [inputPath, outputPath] = registerAndParseCLIOptions(
      argc, argv, "Runs passes on the tbe dialect\n", registry);
  auto config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(
        MlirOptMain(argc, argv, inputPath, outputPath, registry));

  // The files are opened here so that the text is checked before parsing.
  llvm::InitLLVM init(argc, argv);
  std::string error;
  std::unique_ptr<llvm::MemoryBuffer> input = openInputFile(inputPath, &error);
  if (!input)
    return fail(error);
  if (MLIRContext context(MLIRContext::Threading::DISABLED);
      failed(tbe::prepareMlir(input, context)))
    return 1;
  std::unique_ptr<llvm::ToolOutputFile> output =
      openOutputFile(outputPath, &error);
  if (!output)
    return fail(error);
  if (failed(MlirOptMain(output->os(), std::move(input), registry, config)))
    return 1;
  output->keep();
  return 0;
}
