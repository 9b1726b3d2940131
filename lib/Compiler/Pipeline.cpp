#include "tbe/Compiler/Pipeline.h"

#include "tbe/Conversion/Passes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace tbe;

void tbe::buildLaunchPipeline(OpPassManager &passes,
                              const PipelineOptions &options,
                              Decisions *decisions) {
  OpPassManager &simplify = passes.nest<func::FuncOp>();
  simplify.addPass(createInferShapesPass());
  simplify.addPass(createFoldBatchNormPass());
  simplify.addPass(createCanonicalizerPass());
  simplify.addPass(createCSEPass());
  simplify.addPass(createFoldConstantsPass());

  passes.addPass(
      createInferFormatsPass({options.socVersion, options.formats.precisionMode,
                              options.formats.strategy},
                             decisions));

  OpPassManager &lower = passes.nest<func::FuncOp>();
  lower.addPass(createFusePass(decisions));
  lower.addPass(createPlanMemoryPass(decisions));
  lower.addPass(createLowerToLaunchPass());
}

void tbe::registerDialects(DialectRegistry &registry) {
  registry.insert<TbeDialect, func::FuncDialect, LLVM::LLVMDialect>();
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
}

namespace {
struct PipelineFlags : PassPipelineOptions<PipelineFlags> {
  Option<std::string> socVersion{
      *this, "soc-version",
      llvm::cl::desc("The chip; by default the module's tbe.target")};
  Option<PrecisionMode> precisionMode{
      *this, "precision-mode",
      llvm::cl::desc("Which float types operators compute in"),
      llvm::cl::init(PrecisionMode::ForceFp16), precisionModeValues()};
  Option<FormatStrategy> strategy{
      *this, "format-strategy", llvm::cl::desc("How layouts are chosen"),
      llvm::cl::init(FormatStrategy::Optimal), formatStrategyValues()};
  Option<bool> toLlvm{
      *this, "to-llvm",
      llvm::cl::desc("Go on from tbe.launch to the LLVM dialect"),
      llvm::cl::init(true)};
};
} // namespace

void tbe::registerPasses() {
  registerTransformsPasses();
  registerConversionPasses();
  PassPipelineRegistration<PipelineFlags>(
      "tbe-pipeline", "Run every stage of the compiler",
      [](OpPassManager &passes, const PipelineFlags &flags) {
        buildLaunchPipeline(
            passes, {flags.socVersion, {flags.precisionMode, flags.strategy}});
        if (flags.toLlvm)
          passes.addPass(createConvertTbeToLLVMPass());
      });
}
