#include "tbe/Compiler/Pipeline.h"

#include "PipelineParts.h"
#include "tbe/Compiler/Compiler.h"
#include "tbe/Conversion/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace tbe;

llvm::cl::ValuesClass tbe::bufferOptimizeValues() {
  return llvm::cl::values(
      clEnumValN(BufferOptimize::Off, "off_optimize", "no L1 fusion"),
      clEnumValN(BufferOptimize::Off, "l2_optimize", "the same"),
      clEnumValN(BufferOptimize::L1, "l1_optimize",
                 "L1 fusion, which confines a kernel to one core"));
}

void tbe::addSimplifyingPasses(OpPassManager &passes,
                               const PipelineOptions &options) {
  passes.addPass(createSetTargetPass({options.target.socVersion,
                                      llvm::to_vector(options.target.opInfo),
                                      options.target.platformConfig}));
  OpPassManager &simplify = passes.nest<func::FuncOp>();
  simplify.addPass(createInferShapesPass());
  PrecisionMode mode = options.formats.precisionMode;
  simplify.addPass(
      createLowerQuantizationPass({mode == PrecisionMode::MustKeepOriginDtype ||
                                   mode == PrecisionMode::ForceFp32}));
  simplify.addPass(createFoldBatchNormPass());
  simplify.addPass(createCanonicalizerPass(
      // A graph is one block, whose dead ops go anyway.
      GreedyRewriteConfig()
          .setUseTopDownTraversal()
          .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled)));
  simplify.addPass(createRecognizePass());
  simplify.addPass(createFoldConstantsPass());
  if (!options.pins.empty())
    simplify.addPass(createPinLayoutsPass({options.pins}));
  // After the pins, which tell twins apart.
  simplify.addPass(createCSEPass());
}

void tbe::addFormatPass(OpPassManager &passes, const PipelineOptions &options,
                        Decisions *decisions) {
  passes.addPass(createInferFormatsPass(
      {.keepDtype = llvm::to_vector(options.formats.keepDtype),
       .precisionMode = options.formats.precisionMode,
       .strategy = options.formats.strategy},
      decisions));
}

PipelineOptions tbe::withDefaultChip(PipelineOptions options, ModuleOp module) {
  if (options.target.socVersion.empty() &&
      options.target.platformConfig.empty() &&
      !module->hasAttr(TbeDialect::kTargetAttr))
    options.target.socVersion = kDefaultSocVersion;
  return options;
}

void tbe::addPlanningPasses(OpPassManager &passes,
                            const PipelineOptions &options,
                            Decisions *decisions) {
  addFormatPass(passes, options, decisions);
  OpPassManager &lower = passes.nest<func::FuncOp>();
  lower.addPass(createFusePass(decisions));
  if (options.bufferOptimize == BufferOptimize::L1)
    lower.addPass(createFuseL1Pass(decisions));
  lower.addPass(createPlanMemoryPass(decisions));
  lower.addPass(createLowerToLaunchPass());
}

void tbe::buildLaunchPipeline(OpPassManager &passes,
                              const PipelineOptions &options,
                              Decisions *decisions) {
  addSimplifyingPasses(passes, options);
  addPlanningPasses(passes, options, decisions);
}

void tbe::registerDialects(DialectRegistry &registry) {
  registry.insert<TbeDialect, arith::ArithDialect, func::FuncDialect,
                  LLVM::LLVMDialect>();
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
}

namespace {
struct PipelineFlags : PassPipelineOptions<PipelineFlags> {
  Option<std::string> socVersion{
      *this, "soc-version",
      llvm::cl::desc("The chip; by default the module's tbe.target")};
  ListOption<std::string> opInfo{
      *this, "op-info",
      llvm::cl::desc("Operator stores: JSON or ini files, or folders of them")};
  Option<std::string> platformConfig{
      *this, "platform-config", llvm::cl::desc("The chip's platform file")};
  ListOption<std::string> keepDtype{
      *this, "keep-dtype",
      llvm::cl::desc("Nodes that keep the model's float type")};
  Option<std::string> pins{
      *this, "pin-layout",
      llvm::cl::desc("Layouts of named values, as in x:NC1HWC0;y:ND")};
  Option<PrecisionMode> precisionMode{
      *this, "precision-mode",
      llvm::cl::desc("Which float types operators compute in"),
      llvm::cl::init(PrecisionMode::ForceFp16), precisionModeValues()};
  Option<FormatStrategy> strategy{
      *this, "format-strategy", llvm::cl::desc("How layouts are chosen"),
      llvm::cl::init(FormatStrategy::Optimal), formatStrategyValues()};
  Option<BufferOptimize> bufferOptimize{
      *this, "buffer-optimize", llvm::cl::desc("Whether to fuse through L1"),
      llvm::cl::init(BufferOptimize::Off), bufferOptimizeValues()};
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
        buildLaunchPipeline(passes,
                            {{flags.socVersion,
                              {flags.opInfo.begin(), flags.opInfo.end()},
                              flags.platformConfig},
                             {flags.precisionMode,
                              flags.strategy,
                              {flags.keepDtype.begin(), flags.keepDtype.end()}},
                             flags.pins,
                             flags.bufferOptimize});
        if (flags.toLlvm)
          passes.addPass(createConvertTbeToLLVMPass());
      });
}
