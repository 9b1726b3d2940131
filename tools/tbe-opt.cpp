#include "Driver.h"
#include "Flags.h"
#include "Outputs.h"
#include "tbe/Compiler/Pipeline.h"
#include "tbe/Translate/Mlir.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;

/// MLIR's driver would hand what its reader made of damaged bytecode straight
/// to the passes, so that is read once before.
static LogicalResult check(std::unique_ptr<llvm::MemoryBuffer> &input,
                           const DialectRegistry &registry,
                           const MlirOptMainConfig &config) {
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.allowUnregisteredDialects(config.shouldAllowUnregisteredDialects());
  context.printOpOnDiagnostic(false);
  if (!isBytecode(*input))
    return tbe::prepareMlir(input, context);
  return success(static_cast<bool>(
      tbe::importMlir(llvm::MemoryBuffer::getMemBuffer(
                          *input, /*RequiresNullTerminator=*/false),
                      context)));
}

int main(int argc, char **argv) {
  tbe::Process process(argc, argv);
  registerCanonicalizerPass();
  registerCSEPass();
  tbe::registerPasses();
  DialectRegistry registry;
  tbe::registerDialects(registry);
  std::string overview =
      registerCLIOptions("Runs passes on the tbe dialect\n", registry);
  // The driver registers its output only as it parses.
  {
    llvm::cl::opt<std::string> output("o");
    tbe::refuseUnknownFlags(argc, argv,
                            [](const llvm::cl::Option &) { return true; });
    output.removeArgument();
  }
  auto [inputPath, outputPath] = parseCLIOptions(argc, argv, overview);
  auto config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(MlirOptMain(
        llvm::outs(), llvm::MemoryBuffer::getMemBuffer(""), registry, config));

  std::string error;
  std::unique_ptr<llvm::MemoryBuffer> input = openInputFile(inputPath, &error);
  if (!input) {
    llvm::WithColor::error() << error << "\n";
    return 1;
  }
  if (failed(check(input, registry, config)))
    return 1;
  // The output may be the input, which is then rewritten.
  return asMainReturnCode(
      tbe::writeOutput(outputPath, {}, [&](raw_ostream &os) {
        uint64_t said = llvm::errs().tell();
        LogicalResult result =
            MlirOptMain(os, std::move(input), registry, config);
        if (failed(result) && llvm::errs().tell() == said)
          llvm::WithColor::error(llvm::errs(), inputPath)
              << tbe::kSilentParserFailure << "\n";
        return result;
      }));
}
