#include "tbe/Compiler/Compiler.h"

#include "Analysis/Concurrency.h"
#include "Analysis/Stages.h"
#include "Compiler/Boundary/Aipp.h"
#include "Compiler/Folder/Artifacts.h"
#include "Compiler/Folder/OwnFiles.h"
#include "Compiler/Report/Audit.h"
#include "Compiler/Report/HtmlReport.h"
#include "Compiler/Report/Measured.h"
#include "PipelineParts.h"
#include "Runtime/ModelFolder.h"
#include "tbe/Conversion/Passes.h"

#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace mlir;
using namespace tbe;

/// The entry point that the report describes in full: a decoder's step, or else
/// the first.
static func::FuncOp mainFunction(ModuleOp module) {
  Block &body = *module.getBody();
  return cast<func::FuncOp>(body.back().hasAttr(TbeDialect::kCacheLengthAttr)
                                ? body.back()
                                : body.front());
}

static void announce(const CompileOptions &options, StringRef stage) {
  if (options.progress)
    options.progress(stage);
}

static std::optional<Report::Totals> planAsGe(OwningOpRef<ModuleOp> simplified,
                                              PipelineOptions options);

namespace {
/// What report.html needs of the stages that the graph goes through.
struct Snapshots {
  std::optional<Report::Totals> geTotals;
  /// Ready once they are. Not valid if the module was lowered already.
  std::future<void> gePlan;
  /// Of each function, once it has a memory plan.
  DenseMap<Operation *, Diagram> planned;
};

/// Reports progress, and takes the snapshots if the options ask for the page.
struct Observer : PassInstrumentation {
  Observer(const CompileOptions &options, Snapshots &snapshots)
      : options(options), snapshots(snapshots) {}

  void runBeforePass(Pass *pass, Operation *op) override {
    // A program has been announced for all of its segments.
    bool isSegment = isa<func::FuncOp>(op) && op->getPrevNode() &&
                     isProgram(cast<func::FuncOp>(op->getBlock()->front()));
    if (!pass->getArgument().empty() && !isSegment)
      announce(options, pass->getArgument());
    if (auto module = dyn_cast<ModuleOp>(op);
        options.htmlReport && pass->getArgument() == "tbe-infer-formats" &&
        llvm::hasSingleElement(*module.getBody()) &&
        isGraph(*module.getOps<func::FuncOp>().begin()))
      snapshots.gePlan =
          runInBackground(op->getContext(),
                          [&totals = snapshots.geTotals, &options = options,
                           simplified = OwningOpRef(module.clone())]() mutable {
                            totals = planAsGe(std::move(simplified), options);
                          });
  }

  void runAfterPass(Pass *pass, Operation *op) override {
    if (auto function = dyn_cast<func::FuncOp>(op);
        options.htmlReport && pass->getArgument() == "tbe-plan-memory" &&
        isGraph(function))
      snapshots.planned[function] = Diagram::of(function);
  }

  const CompileOptions &options;
  Snapshots &snapshots;
};
} // namespace

static llvm::StringMap<Diagram>
diagramsByEntry(ModuleOp module, DenseMap<Operation *, Diagram> planned) {
  auto entryOf = [](Operation *function) {
    auto name = function->getAttrOfType<StringAttr>(TbeDialect::kEntryAttr);
    return name ? name.getValue() : "";
  };
  llvm::StringMap<Diagram> diagrams;
  if (func::FuncOp first = mainFunction(module); isProgram(first))
    diagrams[entryOf(first)] = Diagram::ofProgram(first, planned);
  else
    for (auto &[function, diagram] : planned)
      diagrams[entryOf(function)] = std::move(diagram);
  return diagrams;
}

/// Ends `passes` with those that plan and lower, and runs them.
static FailureOr<Report> lower(ModuleOp module, PassManager &passes,
                               const PipelineOptions &options, DecisionLog &log,
                               bool needsSources) {
  addPlanningPasses(passes, options, &log, needsSources);
  passes.addPass(createShareWeightsPass());
  if (failed(passes.run(module)))
    return failure();
  FailureOr<Target> target = lookupTarget(module);
  if (failed(target))
    return failure();
  auto describe = [&](func::FuncOp function) {
    return Report(function, *target, *DecisionLog::of(&log, function));
  };
  Report report = describe(mainFunction(module));
  bool hasSegments = isProgram(mainFunction(module));
  for (func::FuncOp function : module.getOps<func::FuncOp>())
    if (hasSegments && !isProgram(function))
      report.addSegment(describe(function));
    else if (!hasSegments && function->hasAttr(TbeDialect::kEntryAttr))
      report.entries.push_back(describe(function));
  return report;
}

/// The baseline is only there to compare with, so it fails in silence.
static std::optional<Report::Totals> planAsGe(OwningOpRef<ModuleOp> simplified,
                                              PipelineOptions options) {
  MLIRContext *context = simplified->getContext();
  Silence silence(context);
  options.formats.strategy = FormatStrategy::Ge;
  PassManager passes(context);
  // Nothing is kept of it but its totals.
  passes.enableVerifier(false);
  // Setting a target drops the loaded one, which the real plan may be using.
  if (FailureOr<Target> target = lookupTarget(*simplified);
      failed(target) || target->backend() != kGeBackend)
    passes.addPass(createSetTargetPass({.backend = kGeBackend}));
  passes.nest<func::FuncOp>().addPass(createDecomposePass());
  DecisionLog log;
  FailureOr<Report> report =
      lower(*simplified, passes, options, log, /*needsSources=*/false);
  return succeeded(report) ? std::optional(report->totals()) : std::nullopt;
}

/// The estimate for `module`, on a copy and in silence.
static std::optional<double> estimate(ModuleOp module,
                                      const PipelineOptions &options) {
  OwningOpRef<ModuleOp> copy = module.clone();
  Silence silence(module.getContext());
  PassManager passes(module.getContext());
  DecisionLog log;
  addSimplifyingPasses(passes, options, &log);
  FailureOr<Report> report =
      lower(*copy, passes, options, log, /*needsSources=*/false);
  return succeeded(report) ? std::optional(report->estimatedMicroseconds)
                           : std::nullopt;
}

/// Takes GE's plan off `function`, unless ours would be slower.
static void replan(func::FuncOp function, const PipelineOptions &options,
                   Report::Audit &audit) {
  auto module = function->getParentOfType<ModuleOp>();
  OwningOpRef<func::FuncOp> given = function.clone();
  // A dump from before the end of a compile is no plan that could run.
  if (llvm::all_of(function.getOps<KernelOpInterface>(),
                   [](KernelOpInterface op) {
                     return op.getKernelAttr() ||
                            isa<CastOp, ReshapeOp, TransposeOp>(op) ||
                            llvm::all_of(op->getOperands(), isConstant);
                   }))
    audit.microseconds = estimate(module, options);
  stripGePlan(function);
  if (!audit.microseconds ||
      options.formats.strategy != FormatStrategy::Optimal)
    return;
  audit.isKept = estimate(module, options) > audit.microseconds;
  if (audit.isKept)
    function.getBody().takeBody(given->getBody());
}

/// Of those that are given, and that speak of a graph's inputs or outputs.
static StringRef firstFlagForOneGraph(const PipelineOptions &options) {
  return options.kvCache                  ? "--kv-cache"
         : !options.gears.empty()         ? "a gear"
         : !options.pins.empty()          ? "--pin-layout"
         : !options.aippConfig.empty()    ? "AIPP"
         : !options.float16Inputs.empty() ? "--input-fp16-nodes"
         : !options.outputType.empty()    ? "--output-type"
                                          : "";
}

static FailureOr<Report> decide(ModuleOp module, const CompileOptions &options,
                                Snapshots &snapshots) {
  FailureOr<func::FuncOp> function = firstFunction(module);
  if (failed(function))
    return failure();
  if (StringRef flag = firstFlagForOneGraph(options);
      isProgram(*function) && !flag.empty())
    return emitError(module.getLoc())
           << flag << " needs a model without control flow at run time, and "
           << "without dims from data";
  PipelineOptions pipeline = withDefaultChip(options, module);
  std::optional<Report::Audit> audit;
  if (std::optional<GePlan> theirs = GePlan::lookup(module);
      theirs && isGraph(*function)) {
    if (theirs->mergedKernels != 0 && !options.planOnly)
      return emitError(module.getLoc())
             << "GE has merged " << theirs->mergedKernels
             << " group(s) of this graph, whose members are lost, so it cannot "
                "be launched; use --plan-only";
    announce(options, "audit");
    if (failed(setTarget(module, pipeline.target)))
      return failure();
    audit = auditGePlan(*function, *theirs);
    if (!audit)
      return failure();
    replan(*function, pipeline, *audit);
  }
  if (isGraph(*function) && function->getBody().hasOneBlock()) {
    // A plan alone can keep a node that we cannot replace.
    std::optional<ScopedDiagnosticHandler> silence;
    if (options.planOnly)
      silence.emplace(module.getContext(), [](Diagnostic &) {});
    if (failed(replaceAippNodes(function->front())) && !options.planOnly)
      return failure();
    retypeFunction(*function);
  }

  PassManager passes(module.getContext());
  passes.addInstrumentation(std::make_unique<Observer>(options, snapshots));
  DecisionLog log;
  addSimplifyingPasses(passes, pipeline, &log);
  FailureOr<Report> report =
      lower(module, passes, pipeline, log, !options.planOnly);
  if (succeeded(report))
    report->audit = std::move(audit);
  return report;
}

FailureOr<Report> tbe::plan(ModuleOp module, const PipelineOptions &options) {
  CompileOptions planOnly{options};
  planOnly.planOnly = true;
  Snapshots unused;
  return decide(module, planOnly, unused);
}

std::vector<std::string> tbe::inputFiles(ModuleOp module,
                                         const CompileOptions &options) {
  std::vector<std::string> paths = options.otherInputs;
  llvm::append_range(paths, options.calibration.inputs);
  llvm::append_range(paths, options.target.opInfo);
  paths.push_back(options.target.platformConfig);
  paths.insert(paths.end(),
               {options.aippConfig, options.mixlist, options.fusionSwitches,
                options.profile, options.target.timeFigures});
  if (auto file = module.getLoc()->findInstanceOf<FileLineColLoc>())
    paths.push_back(file.getFilename().str());
  // The importer lists the model's external data there.
  if (auto loc = dyn_cast<FusedLocWith<ArrayAttr>>(module.getLoc()))
    for (Attribute entry : loc.getMetadata())
      if (auto path = dyn_cast<StringAttr>(entry))
        paths.push_back(path.str());
  return paths;
}

static LogicalResult checkOutputOptions(const CompileOptions &options,
                                        Location loc) {
  if (!llvm::all_of(options.modelName,
                    [](char c) { return llvm::isAlnum(c) || c == '_'; }))
    return emitError(loc) << "--model-name is '" << options.modelName
                          << "', but a symbol has only letters, digits and '_'";
  if (options.planOnly && options.hostCpu != HostCpu::Native)
    return emitError(
        loc,
        "--host-env-cpu has no effect with --plan-only, which writes no code");
  return success();
}

FailureOr<Report> tbe::compile(ModuleOp module, const CompileOptions &options,
                               StringRef folder) {
  if (failed(checkOutputOptions(options, UnknownLoc::get(module.getContext()))))
    return failure();
  std::vector<std::string> inputs = inputFiles(module, options);
  absl::StatusOr<Profile> profile =
      options.profile.empty() ? Profile() : readProfile(options.profile);
  if (!profile.ok())
    return emitError(UnknownLoc::get(module.getContext()))
           << messageOf(profile.status());
  if (!profile->warning.empty())
    emitWarning(UnknownLoc::get(module.getContext()), profile->warning);
  Snapshots snapshots;
  FailureOr<Report> report = decide(module, options, snapshots);
  if (failed(report))
    return failure();
  if (!profile->kernels.empty())
    addProfile(*report, profile->kernels, *lookupTarget(module));
  llvm::StringMap<Diagram> diagrams =
      diagramsByEntry(module, std::move(snapshots.planned));

  // Writing the program loads dialects, which no other thread may be using.
  if (snapshots.gePlan.valid()) {
    announce(options, "the ge strategy, to compare");
    snapshots.gePlan.get();
    report->geStrategy = snapshots.geTotals;
  }

  // The function is gone once the program is written.
  func::FuncOp function = *module.getOps<func::FuncOp>().begin();
  if (!options.modelName.empty())
    function.setName(options.modelName);
  for (auto [index, other] :
       llvm::drop_begin(llvm::enumerate(module.getOps<func::FuncOp>())))
    other.setName((function.getName() + "." + Twine(index)).str());
  StringRef name = function.getName();
  announce(options, "writing the folder");
  StagedFolder staged(folder, UnknownLoc::get(module.getContext()));
  ProgramWriter program(staged);
  if (failed(staged.open()) ||
      (!options.planOnly &&
       failed(program.start(function, report->socVersion, options.hostCpu))))
    return failure();
  auto json = [&](raw_ostream &os) {
    report->printJson(os);
    return success();
  };
  auto html = [&](raw_ostream &os) {
    writeHtmlReport(*report, diagrams, options, name, os);
    return success();
  };
  auto kept = [&](raw_ostream &os) {
    report->printKeptNodes(os);
    return success();
  };
  if (failed(staged.addFile(folder::kReport, json)) ||
      (report->precisions.isCalibrated &&
       failed(staged.addFile(folder::kKeptNodes, kept))) ||
      (options.htmlReport &&
       failed(staged.addFile(folder::kHtmlReport, html))) ||
      (!options.planOnly && failed(program.finish())) ||
      failed(options.planOnly
                 ? staged.commit(findOwnReports, inputs, {folder::kReport})
                 : staged.commit(
                       findOwnFiles, inputs,
                       {folder::kReport, folder::kManifest, folder::kObject})))
    return failure();
  if (options.planOnly &&
      llvm::sys::fs::exists(folder + "/" + folder::kManifest))
    emitWarning(UnknownLoc::get(module.getContext()))
        << "'" << folder
        << "' still holds the model of an earlier compile, which the new "
           "reports do not describe";
  return report;
}
