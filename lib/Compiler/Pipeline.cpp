#include "tbe/Compiler/Pipeline.h"

#include "Analysis/Formats/KeptNodes.h"
#include "Analysis/Stages.h"
#include "Compiler/Atc/TuningFiles.h"
#include "Compiler/Boundary/Boundary.h"
#include "PipelineParts.h"
#include "Transforms/Precision/PrecisionPlan.h"
#include "tbe/Compiler/Compiler.h"
#include "tbe/Conversion/Passes.h"
#include "tbe/Translate/Tosa.h"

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

namespace {
/// Refuses options that cannot take effect, while every node still has its
/// name.
struct CheckOptionsPass
    : PassWrapper<CheckOptionsPass, OperationPass<func::FuncOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(CheckOptionsPass)
  explicit CheckOptionsPass(PipelineOptions given) : given(std::move(given)) {}

  /// Of those that are not at their default.
  StringRef firstPlanningFlag() const {
    const FormatOptions &formats = given.formats;
    return formats.precisionMode != PrecisionMode::Auto  ? "--precision-mode"
           : formats.strategy != FormatStrategy::Optimal ? "--format-strategy"
           : !formats.keepDtype.empty()                  ? "--keep-dtype"
           : !given.calibration.inputs.empty()           ? "--calibration-input"
           : !given.target.backend.empty() &&
                   given.target.backend != kAnyBackend
               ? "--backend"
           : !given.pins.empty()                         ? "--pin-layout"
           : given.bufferOptimize != BufferOptimize::Off ? "--buffer-optimize"
                                                         : "";
  }

  LogicalResult check(func::FuncOp function) const {
    if (isProgram(function))
      return success();
    if (!given.calibration.inputs.empty() &&
        given.formats.precisionMode != PrecisionMode::Auto)
      return emitError(function.getLoc(), "--calibration-input takes effect "
                                          "only with --precision-mode=auto");
    if (given.calibration.inputs.empty() &&
        given.calibration.tolerance != kDefaultTolerance)
      return emitError(function.getLoc(),
                       "--calibration-tolerance needs --calibration-input");
    if (StringRef flag = firstPlanningFlag();
        !flag.empty() && !function.isExternal() && !isGraph(function))
      return emitError(function.getLoc())
             << flag << " has no effect on a list of launches";
    return KeptNodes(given.formats.keepDtype).checkNames(function);
  }

  void runOnOperation() override {
    markAllAnalysesPreserved();
    if (failed(check(getOperation())))
      signalPassFailure();
  }

  PipelineOptions given;
};

struct AdaptBoundaryPass
    : PassWrapper<AdaptBoundaryPass, OperationPass<func::FuncOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(AdaptBoundaryPass)
  explicit AdaptBoundaryPass(PipelineOptions given) : given(std::move(given)) {}

  void runOnOperation() override {
    if (failed(adaptBoundary(getOperation(), given)))
      signalPassFailure();
  }

  PipelineOptions given;
};

struct MarkKeptPass : PassWrapper<MarkKeptPass, OperationPass<func::FuncOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(MarkKeptPass)
  explicit MarkKeptPass(std::vector<std::string> names)
      : names(std::move(names)) {}

  void runOnOperation() override { KeptNodes(names).mark(getOperation()); }

  std::vector<std::string> names;
};

/// Samples reach a segment only by way of the others.
struct CalibrateProgramPass
    : PassWrapper<CalibrateProgramPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(CalibrateProgramPass)
  CalibrateProgramPass(PipelineOptions given, DecisionLog *log)
      : given(std::move(given)), log(log) {}

  void runOnOperation() override {
    for (func::FuncOp program : getOperation().getOps<func::FuncOp>()) {
      if (!isProgram(program))
        continue;
      FailureOr<Target> target = lookupTarget(program);
      if (failed(target) ||
          failed(calibrateProgram(program, *target,
                                  {llvm::to_vector(given.calibration.inputs),
                                   given.calibration.tolerance},
                                  log, given.progress)))
        return signalPassFailure();
    }
  }

  PipelineOptions given;
  DecisionLog *log;
};
} // namespace

void tbe::addSimplifyingPasses(OpPassManager &passes,
                               const PipelineOptions &options,
                               DecisionLog *log) {
  // The baselines are GE's.
  bool isBaseline =
      options.formats.strategy != FormatStrategy::Optimal &&
      (options.target.backend.empty() || options.target.backend == kAnyBackend);
  passes.addPass(createSetTargetPass(
      {options.target.socVersion, llvm::to_vector(options.target.opInfo),
       options.target.platformConfig,
       isBaseline ? kGeBackend : options.target.backend,
       options.target.timeFigures}));
  if (!options.mixlist.empty() || !options.fusionSwitches.empty())
    passes.addPass(createReadTuningPass(options));
  OpPassManager &adapt = passes.nest<func::FuncOp>();
  adapt.addPass(std::make_unique<CheckOptionsPass>(options));
  adapt.addPass(createInferShapesPass());
  // A gear gives the model's own shapes, which AIPP replaces by a picture's.
  bool gearsGoFirst = !options.gears.empty() && !options.aippConfig.empty() &&
                      options.calibration.inputs.empty();
  if (gearsGoFirst)
    passes.addPass(createSplitGearsPass({llvm::to_vector(options.gears)}));
  if (!options.float16Inputs.empty() || !options.outputType.empty() ||
      !options.aippConfig.empty())
    passes.addNestedPass<func::FuncOp>(
        std::make_unique<AdaptBoundaryPass>(options));
  if (options.kvCache)
    passes.addPass(createSplitDecoderPass({*options.kvCache}));
  // Samples fit only one gear, so all gears take their types from one plan.
  auto addGears = [&](bool afterCalibration) {
    if (!options.gears.empty() && !gearsGoFirst &&
        afterCalibration != options.calibration.inputs.empty())
      passes.addPass(createSplitGearsPass({llvm::to_vector(options.gears)}));
  };
  addGears(/*afterCalibration=*/false);

  OpPassManager &simplify = passes.nest<func::FuncOp>();
  PrecisionMode mode = options.formats.precisionMode;
  simplify.addPass(
      createLowerQuantizationPass({mode == PrecisionMode::Auto ||
                                   mode == PrecisionMode::MustKeepOriginDtype ||
                                   mode == PrecisionMode::ForceFp32}));
  simplify.addPass(createFoldBatchNormPass());
  simplify.addPass(createCanonicalizerPass(
      // A graph is one block, whose dead ops go anyway.
      GreedyRewriteConfig()
          .setUseTopDownTraversal()
          .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled)));
  simplify.addPass(createRecognizePass());
  simplify.addPass(createFoldConstantsPass());
  // A mixlist names the steps of a layer, which must then keep their own types.
  bool narrows =
      mode == PrecisionMode::ForceFp16 ||
      mode == PrecisionMode::AllowFp32ToFp16 ||
      (mode == PrecisionMode::AllowMixPrecision && options.mixlist.empty());
  simplify.addPass(createRecognizeLayersPass({narrows}));
  simplify.addPass(createDecomposePass({narrows}));
  if (!options.pins.empty())
    simplify.addPass(createPinLayoutsPass({options.pins}));
  if (!options.formats.keepDtype.empty())
    simplify.addPass(std::make_unique<MarkKeptPass>(options.formats.keepDtype));
  // After the pins and the marks, which tell twins apart.
  simplify.addPass(createCSEPass());
  if (mode == PrecisionMode::Auto)
    simplify.addPass(
        createAssignPrecisionPass({llvm::to_vector(options.calibration.inputs),
                                   options.calibration.tolerance},
                                  log, options.progress));
  if (!options.calibration.inputs.empty())
    passes.addPass(std::make_unique<CalibrateProgramPass>(options, log));
  addGears(/*afterCalibration=*/true);
}

void tbe::addFormatPass(OpPassManager &passes, const PipelineOptions &options,
                        DecisionLog *log) {
  passes.addPass(
      createInferFormatsPass({.precisionMode = options.formats.precisionMode,
                              .strategy = options.formats.strategy},
                             log));
}

PipelineOptions tbe::withDefaultChip(PipelineOptions options, ModuleOp module) {
  if (options.target.socVersion.empty() &&
      options.target.platformConfig.empty() &&
      !module->hasAttr(TbeDialect::kTargetAttr))
    options.target.socVersion = kDefaultSocVersion;
  return options;
}

void tbe::addPlanningPasses(OpPassManager &passes,
                            const PipelineOptions &options, DecisionLog *log,
                            bool needsSources) {
  addFormatPass(passes, options, log);
  OpPassManager &lower = passes.nest<func::FuncOp>();
  lower.addPass(createFusePass(log));
  if (options.bufferOptimize == BufferOptimize::L1)
    lower.addPass(createFuseL1Pass(log));
  lower.addPass(createFuseGeneratedPass(log));
  lower.addPass(createPlanMemoryPass(log));
  if (needsSources)
    lower.addPass(createGenerateKernelsPass());
  lower.addPass(createLowerToLaunchPass());
}

void tbe::buildLaunchPipeline(OpPassManager &passes,
                              const PipelineOptions &options,
                              DecisionLog *log) {
  addSimplifyingPasses(passes, options, log);
  addPlanningPasses(passes, options, log, /*needsSources=*/true);
}

void tbe::registerDialects(DialectRegistry &registry) {
  registry.insert<TbeDialect, arith::ArithDialect, func::FuncDialect,
                  LLVM::LLVMDialect>();
  registerKernelDialects(registry);
  registerTosaDialects(registry);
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
  Option<std::string> backend{
      *this, "backend",
      llvm::cl::desc("The only back end to use, such as ge or aclnn")};
  Option<std::string> timeFigures{
      *this, "time-figures",
      llvm::cl::desc(
          "Figures of the time model, as tbe-fit-times writes them")};
  ListOption<std::string> keepDtype{
      *this, "keep-dtype",
      llvm::cl::desc("Nodes that keep the model's float type")};
  Option<std::string> pins{
      *this, "pin-layout",
      llvm::cl::desc("Layouts of named values, as in x:NC1HWC0;y:ND")};
  Option<PrecisionMode> precisionMode{
      *this, "precision-mode",
      llvm::cl::desc("Which float types operators compute in"),
      llvm::cl::init(PrecisionMode::Auto), precisionModeValues()};
  ListOption<std::string> calibrationInputs{
      *this, "calibration-input",
      llvm::cl::desc("A .npy file for each input, and further rounds for "
                     "further samples")};
  Option<double> tolerance{
      *this, "calibration-tolerance",
      llvm::cl::desc("The error norm that an output may have"),
      llvm::cl::init(kDefaultTolerance)};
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
  registerPass(createConvertTosaToTbePass);
  PassPipelineRegistration<PipelineFlags>(
      "tbe-pipeline", "Run every stage of the compiler",
      [](OpPassManager &passes, const PipelineFlags &flags) {
        buildLaunchPipeline(
            passes,
            {{flags.socVersion,
              {flags.opInfo.begin(), flags.opInfo.end()},
              flags.platformConfig,
              flags.backend,
              flags.timeFigures},
             {flags.precisionMode,
              flags.strategy,
              {flags.keepDtype.begin(), flags.keepDtype.end()}},
             flags.pins,
             flags.bufferOptimize,
             {{flags.calibrationInputs.begin(), flags.calibrationInputs.end()},
              flags.tolerance}});
        if (flags.toLlvm)
          passes.addPass(createConvertTbeToLLVMPass());
      });
}
