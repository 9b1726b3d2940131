#include "Planning.h"

#include "Analysis/Concurrency.h"
#include "Analysis/Stages.h"
#include "Compiler/Boundary/Aipp.h"
#include "Compiler/Report/Audit.h"
#include "PipelineParts.h"
#include "tbe/Conversion/Passes.h"

#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"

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

void tbe::announce(const CompileOptions &options, StringRef stage) {
  if (options.progress)
    options.progress(stage);
}

static std::optional<Report::Totals> totalsAsGe(ModuleOp simplified,
                                                const PipelineOptions &options);

/// Whether GE's plan is one that the options leave the compiler free to take.
static bool mayTakeGePlan(ModuleOp module, const PipelineOptions &options) {
  FailureOr<Target> target = lookupTarget(module);
  return options.formats.strategy == FormatStrategy::Optimal &&
         succeeded(target) && target->allows(kGeBackend);
}

namespace {
/// What is kept of the stages that the graph goes through.
struct Snapshots {
  /// Before its formats are chosen, if it is a single graph.
  OwningOpRef<ModuleOp> simplified;
  std::optional<Report::Totals> geTotals;
  /// Ready once they are. Not valid without `simplified`.
  std::future<void> gePlan;
  /// Of each function, once it has a memory plan, if the page is asked for.
  DenseMap<Operation *, Diagram> planned;
};

/// Reports progress, and takes the snapshots.
struct Observer : PassInstrumentation {
  Observer(const CompileOptions &options, Snapshots &snapshots)
      : options(options), snapshots(snapshots) {}

  void runBeforePass(Pass *pass, Operation *op) override {
    // A program has been announced for all of its segments.
    bool isSegment = isa<func::FuncOp>(op) && op->getPrevNode() &&
                     isProgram(cast<func::FuncOp>(op->getBlock()->front()));
    if (!pass->getArgument().empty() && !isSegment)
      announce(options, pass->getArgument());
    auto module = dyn_cast<ModuleOp>(op);
    if (pass->getArgument() != "tbe-infer-formats" || snapshots.simplified ||
        !llvm::hasSingleElement(*module.getBody()) ||
        !isGraph(*module.getOps<func::FuncOp>().begin()) ||
        (!options.htmlReport && !mayTakeGePlan(module, options)))
      return;
    snapshots.simplified = module.clone();
    snapshots.gePlan = runInBackground(
        op->getContext(), [&snapshots = snapshots, &options = options] {
          snapshots.geTotals = totalsAsGe(*snapshots.simplified, options);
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

/// Runs `passes`, and then plans and lowers as the `ge` strategy does.
static FailureOr<Report> lowerAsGe(ModuleOp simplified, PassManager &passes,
                                   PipelineOptions options, DecisionLog &log) {
  options.formats.strategy = FormatStrategy::Ge;
  // Setting a target drops the loaded one, which the real plan may be using.
  if (FailureOr<Target> target = lookupTarget(simplified);
      failed(target) || target->backend() != kGeBackend)
    passes.addPass(createSetTargetPass({.backend = kGeBackend}));
  passes.nest<func::FuncOp>().addPass(createDecomposePass());
  return lower(simplified, passes, options, log, /*needsSources=*/false);
}

/// On a copy and in silence.
static std::optional<Report::Totals>
totalsAsGe(ModuleOp simplified, const PipelineOptions &options) {
  OwningOpRef<ModuleOp> copy = simplified.clone();
  Silence silence(simplified.getContext());
  PassManager passes(simplified.getContext());
  // Nothing is kept of it but its totals.
  passes.enableVerifier(false);
  DecisionLog log;
  FailureOr<Report> report = lowerAsGe(*copy, passes, options, log);
  return succeeded(report) ? std::optional(report->totals()) : std::nullopt;
}

/// The solver foresees fusion only pair by pair, so GE's plan may come out
/// faster. Then it replaces the one in `module`.
static FailureOr<Report> takeFaster(Report ours, ModuleOp module,
                                    const CompileOptions &options,
                                    Snapshots &snapshots) {
  if (!snapshots.gePlan.valid())
    return ours;
  announce(options, "the ge strategy, to compare");
  snapshots.gePlan.get();
  ours.geStrategy = snapshots.geTotals;
  constexpr double kRounding = 1e-4;
  if (!ours.geStrategy || ours.isCapturable ||
      !mayTakeGePlan(module, options) ||
      ours.geStrategy->microseconds >= ours.estimatedMicroseconds - kRounding)
    return ours;
  module.getBodyRegion().takeBody(snapshots.simplified->getBodyRegion());
  snapshots.planned.clear();
  DecisionLog log;
  Decisions::Precisions &precisions =
      DecisionLog::of(&log, mainFunction(module))->precisions;
  precisions = {.isCalibrated = ours.precisions.isCalibrated,
                .precautions = std::move(ours.precisions.precautions)};
  // Its remarks would repeat those of our plan.
  ScopedDiagnosticHandler errorsOnly(module.getContext(), [](Diagnostic &said) {
    return success(said.getSeverity() != DiagnosticSeverity::Error);
  });
  PassManager passes(module.getContext());
  passes.addInstrumentation(std::make_unique<Observer>(options, snapshots));
  FailureOr<Report> theirs = lowerAsGe(module, passes, options, log);
  if (succeeded(theirs)) {
    theirs->geStrategy = ours.geStrategy;
    theirs->takesGeStrategy = true;
  }
  return theirs;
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

FailureOr<Plan> tbe::decide(ModuleOp module, const CompileOptions &options) {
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

  Snapshots snapshots;
  PassManager passes(module.getContext());
  passes.addInstrumentation(std::make_unique<Observer>(options, snapshots));
  DecisionLog log;
  addSimplifyingPasses(passes, pipeline, &log);
  FailureOr<Report> report =
      lower(module, passes, pipeline, log, !options.planOnly);
  if (succeeded(report))
    report = takeFaster(*std::move(report), module, options, snapshots);
  if (failed(report))
    return failure();
  report->audit = std::move(audit);
  return Plan{*std::move(report),
              diagramsByEntry(module, std::move(snapshots.planned))};
}
