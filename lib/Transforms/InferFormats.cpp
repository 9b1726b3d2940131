#include "Analysis/Concurrency.h"
#include "Analysis/Crossings.h"
#include "Analysis/Formats/KeptNodes.h"
#include "Analysis/Stages.h"
#include "ApplyFormats.h"
#include "Constants.h"
#include "EntryPoints/CrossingForms.h"
#include "Precision/PrecisionPlan.h"
#include "Runnable.h"
#include "SingleRows.h"
#include "tbe/Transforms/Passes.h"

namespace tbe {
#define GEN_PASS_DEF_INFERFORMATSPASS
#include "tbe/Transforms/Passes.h.inc"
} // namespace tbe

using namespace mlir;
using namespace tbe;

llvm::cl::ValuesClass tbe::precisionModeValues() {
  return llvm::cl::values(
      clEnumValN(PrecisionMode::Auto, "auto",
                 "the model's numbers, or an error that names the node"),
      clEnumValN(PrecisionMode::ForceFp16, "force_fp16",
                 "float16 wherever there is a kernel"),
      clEnumValN(PrecisionMode::AllowFp32ToFp16, "allow_fp32_to_fp16",
                 "float16 on the cube, and where float32 has no kernel"),
      clEnumValN(PrecisionMode::MustKeepOriginDtype, "must_keep_origin_dtype",
                 "never less precise than the model"),
      clEnumValN(PrecisionMode::ForceFp32, "force_fp32",
                 "float32 wherever there is a kernel"),
      clEnumValN(PrecisionMode::AllowMixPrecision, "allow_mix_precision",
                 "by the store's white and black lists, and else the cheaper"),
      clEnumValN(PrecisionMode::AllowMixPrecision, "allow_mix_precision_fp16",
                 "the same as allow_mix_precision"),
      clEnumValN(PrecisionMode::AllowFp32ToBf16, "allow_fp32_to_bf16",
                 "bfloat16 on the cube, and where float32 has no kernel"),
      clEnumValN(PrecisionMode::AllowMixPrecisionBf16,
                 "allow_mix_precision_bf16",
                 "allow_mix_precision, with bfloat16"),
      clEnumValN(PrecisionMode::ForceFp32, "cube_fp16in_fp32out",
                 "the same as force_fp32"));
}

llvm::cl::ValuesClass tbe::formatStrategyValues() {
  return llvm::cl::values(
      clEnumValN(FormatStrategy::Optimal, "optimal", "the cheapest legal plan"),
      clEnumValN(FormatStrategy::Ge, "ge", "GE's selection algorithm"),
      clEnumValN(FormatStrategy::Origin, "origin",
                 "blocked formats only where required"));
}

/// Whether `plan` is in all but its back ends as good as `other`: no operator
/// has another type, or a slower engine.
static bool computesAlike(const FormatPlan &plan, const FormatPlan &other) {
  return llvm::equal(plan.rows, other.rows, [](const auto &a, const auto &b) {
    const Row &own = a.second, &theirs = b.second;
    return own.engine == Engine::View || theirs.engine == Engine::View ||
           (own.engine <= theirs.engine &&
            own.results[0].dtype == theirs.results[0].dtype &&
            (own.operands.empty() ||
             own.operands[0].dtype == theirs.operands[0].dtype));
  });
}

/// Whether the plan for `target` would go on to save launches by fusion.
static bool gainsFromFusion(func::FuncOp function, const Target &target,
                            const FormatOptions &options,
                            const Boundary &boundary) {
  OwningOpRef<func::FuncOp> copy = function.clone();
  FailureOr<FormatPlan> plan =
      planFormats(copy->front(), target, options, boundary);
  if (failed(plan) || failed(applyFormats(*copy, *plan)))
    return true;
  FailureOr<FusionPlan> fusion =
      planFusion(copy->front(), target, /*explain=*/false);
  return failed(fusion) || !fusion->groups.empty();
}

/// Takes aclnn alone where that is no dearer, since only such a model can be
/// captured, and needs no op compiler on the device.
static FailureOr<FormatPlan> choosePlan(func::FuncOp function,
                                        const Target &target,
                                        const FormatOptions &options,
                                        const Boundary &boundary) {
  FailureOr<FormatPlan> mixed =
      planFormats(function.front(), target, options, boundary);
  auto isDecided = [](Operation &op) {
    auto kernel = dyn_cast<KernelOpInterface>(op);
    return isa<FusedOp>(op) || (kernel && kernel.getKernelAttr());
  };
  auto isGeOrAclnn = [](const auto &entry) {
    return llvm::is_contained<StringRef>({"", kGeBackend, kAclnnBackend},
                                         entry.second.backend);
  };
  if (failed(mixed) || !target.backend().empty() ||
      !target.allows(kGeBackend) ||
      llvm::any_of(function.getOps(), isDecided) ||
      !llvm::all_of(mixed->rows, isGeOrAclnn))
    return mixed;
  Silence quiet(function.getContext());
  FailureOr<FormatPlan> alone = planFormats(
      function.front(), target.only(kAclnnBackend), options, boundary);
  if (succeeded(alone) && computesAlike(*alone, *mixed) &&
      (prefersCapture(function, target) ||
       (alone->cost <= mixed->cost &&
        !gainsFromFusion(function, target, options, boundary)))) {
    // A step that is to be captured has no other back end to choose from.
    if (!prefersCapture(function, target))
      alone->lowerBound = mixed->lowerBound;
    return alone;
  }
  return mixed;
}

static LogicalResult prepare(func::FuncOp function,
                             const FormatOptions &options) {
  KeptNodes kept(options.keepDtype);
  if (failed(kept.checkNames(function)) ||
      failed(foldConstants(function.front())))
    return failure();
  kept.mark(function);
  return success();
}

static LogicalResult inferFormats(ModuleOp module, const Target &target,
                                  FormatOptions options, DecisionLog *log) {
  auto graphs = llvm::filter_to_vector(module.getOps<func::FuncOp>(), isGraph);
  for (func::FuncOp function : graphs)
    if (failed(prepare(function, options)))
      return failure();
  options.keepDtype.clear();

  func::FuncOp program;
  std::optional<Crossings> crossings;
  if (!graphs.empty() && isSegment(graphs[0])) {
    program = cast<func::FuncOp>(module.getBody()->front());
    if (!llvm::all_of(graphs, [](func::FuncOp segment) {
          return succeeded(verifySizedGraph(segment));
        }))
      return failure();
    crossings = Crossings::of(program);
  }
  if (options.precisionMode == PrecisionMode::Auto) {
    DenseMap<Operation *, Surroundings> surroundings;
    if (crossings && !target.chip().hasFloat32Cube())
      surroundings = findSurroundings(*crossings, target);
    for (func::FuncOp function : graphs)
      if (!precisionOf(function) &&
          failed(assignPrecision(function, target, {},
                                 surroundings.lookup(function),
                                 DecisionLog::of(log, function))))
        return failure();
  }
  for (func::FuncOp function : graphs)
    if (options.strategy == FormatStrategy::Optimal &&
        !prefersCapture(function, target) &&
        convolveSingleRows(function.front(), target, options) &&
        failed(foldConstants(function.front())))
      return failure();

  auto planner = [&](func::FuncOp function, const Boundary &boundary) {
    return choosePlan(function, target, options, boundary);
  };
  auto finish = [&](func::FuncOp function, FormatPlan &plan) {
    return succeeded(carryOutFormats(function, plan, target,
                                     options.precisionMode,
                                     DecisionLog::of(log, function)));
  };
  if (!crossings || options.strategy != FormatStrategy::Optimal)
    return success(llvm::all_of(graphs, [&](func::FuncOp function) {
      FailureOr<FormatPlan> plan = planner(function, {});
      return succeeded(plan) && finish(function, *plan);
    }));
  FailureOr<std::vector<SegmentPlan>> plans =
      planSegments(program, target, planner);
  return success(succeeded(plans) &&
                 llvm::all_of(*plans, [&](SegmentPlan &segment) {
                   return finish(segment.function, segment.plan);
                 }));
}

namespace {
struct InferFormatsPass : tbe::impl::InferFormatsPassBase<InferFormatsPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(setTarget(getOperation(),
                         {socVersion, *opInfo, platformConfig, backend})))
      return signalPassFailure();
    FailureOr<Target> target = lookupTarget(getOperation());
    if (failed(target) || failed(checkBackend(getOperation(), *target)))
      return signalPassFailure();
    if (precisionMode >= PrecisionMode::AllowFp32ToBf16 &&
        !target->op("Cast").hasAiCoreKernel({{DataType::Float32}},
                                            {DataType::BFloat16})) {
      emitError(getOperation().getLoc())
          << target->chip().name
          << " has no bfloat16; use a precision mode with float16";
      return signalPassFailure();
    }
    if (strategy != FormatStrategy::Optimal && target->allows(kGeBackend))
      target = target->only(kGeBackend);
    if (failed(inferFormats(getOperation(), *target,
                            {precisionMode, strategy, *keepDtype}, log)))
      signalPassFailure();
  }

  DecisionLog *log = nullptr;
};
} // namespace

std::unique_ptr<Pass>
tbe::createInferFormatsPass(const InferFormatsPassOptions &options,
                            DecisionLog *log) {
  auto pass = std::make_unique<InferFormatsPass>(options);
  pass->log = log;
  return pass;
}
