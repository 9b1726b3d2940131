#include "Analysis/Concurrency.h"
#include "Analysis/Crossings.h"
#include "Analysis/Formats/KeptNodes.h"
#include "Analysis/Stages.h"
#include "Backend/Ge/Operators.h"
#include "Constants.h"
#include "EntryPoints/CrossingForms.h"
#include "Precision/PrecisionPlan.h"
#include "Runnable.h"
#include "SingleRows.h"
#include "tbe/Transforms/Passes.h"

#include "mlir/IR/Remarks.h"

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

static void explainFallback(Location loc, StringRef type, DataType dtype,
                            const Target &target) {
  StringRef dtypeName = stringifyDataType(dtype);
  InFlightDiagnostic remark = emitRemark(loc);
  remark << target.chip().name << " has no AI Core kernel of " << type
         << " for " << dtypeName
         << ", so it runs on the AI CPU in its origin format";
  if (!llvm::is_contained(target.op(type).aiCpuTypes, dtype))
    remark << "; CANN 8.1 lists no AI CPU kernel for that either, so a real "
              "device may refuse it";
}

static std::string nameOf(Value value) {
  auto input = dyn_cast<BlockArgument>(value);
  if (!input)
    return sourceName(value.getLoc());
  return inputName(cast<func::FuncOp>(input.getOwner()->getParentOp()),
                   input.getArgNumber());
}

static void explain(const FormatPlan &plan, const Target &target,
                    Decisions *decisions) {
  // Once for each kind, not for each layer. The report lists every node.
  DenseSet<std::pair<StringRef, DataType>> said;
  auto fallsBack = [&](Location loc, StringRef type, DataType dtype) {
    if (said.insert({type, dtype}).second)
      explainFallback(loc, type, dtype, target);
  };
  for (const auto &[op, row] : plan.rows)
    if (row.engine == Engine::AiCpu)
      fallsBack(
          op->getLoc(),
          row.backend == kGeBackend ? row.type : ge::operatorOf(op),
          (row.operands.empty() ? row.results[0] : row.operands[0]).dtype);
  for (const TensorPlan &tensor : plan.tensors) {
    for (const ConversionStep &step : tensor.steps) {
      const Form &source =
          step.source ? tensor.steps[*step.source].form : tensor.produced;
      if (step.bytes != 0 && step.kernel.getEngine() == Engine::AiCpu)
        fallsBack(tensor.value.getLoc(), "Cast", source.dtype);
      if (step.reason.empty())
        continue;
      remark::analysis(
          tensor.value.getLoc(),
          remark::RemarkOpts::name("TransData").category("tbe-formats"))
          << remark::reason("{0}", step.reason)
          << remark::metric("Bytes", step.bytes);
      if (decisions)
        decisions->conversions.push_back(
            {nameOf(tensor.value), step.reason, step.bytes, step.microseconds});
    }
  }
}

/// `original` keeps its encoding, with axis names and range, where it can.
static Type typeIn(const Form &form, Type original,
                   LayoutAttr originalBlocking) {
  return getTensorType(
      sizesOf(original), toElementType(original.getContext(), form.dtype),
      form.layout == originalBlocking ? layoutOf(original) : form.layout);
}

static void convert(const TensorPlan &tensor) {
  Value value = tensor.value;
  Type original = value.getType();
  LayoutAttr blocking = blockingOf(value);
  value.setType(typeIn(tensor.produced, original, blocking));
  for (const TensorPlan::Use &use : tensor.uses)
    if (use.operand->get() != value)
      use.operand->set(value);
  if (tensor.steps.empty())
    return;

  // A result is converted at once, so that it dies early; an input only when
  // needed.
  OpBuilder builder(value.getContext());
  builder.setInsertionPointAfterValue(value);
  if (auto input = dyn_cast<BlockArgument>(value))
    builder.setInsertionPoint(input.getOwner()->findAncestorOpInBlock(
        *tensor.uses.front().operand->getOwner()));
  Location loc =
      isa<BlockArgument>(value) && !isa<NameLoc>(value.getLoc())
          ? NameLoc::get(builder.getStringAttr(nameOf(value)), value.getLoc())
          : value.getLoc();
  SmallVector<Value> results;
  for (const ConversionStep &step : tensor.steps) {
    Value source = step.source ? results[*step.source] : value;
    Type type = typeIn(step.form, original, blocking);
    bool casts = step.form.dtype != dataTypeOf(source);
    // Conversions of constants get no kernel, and are folded next.
    KernelAttr kernel = isConstant(value) ? KernelAttr() : step.kernel;
    bool saturates = isConstant(value) && step.form.dtype == DataType::Float16;
    results.push_back(
        casts ? Value(CastOp::create(builder, loc, type, source, saturates,
                                     kernel))
              : TransDataOp::create(builder, loc, type, source, kernel));
  }
  for (const TensorPlan::Use &use : tensor.uses)
    use.operand->set(use.step ? results[*use.step] : value);
}

/// Whether float16 could overflow where the model's own types would not, or
/// without giving the infinity that they would.
static bool needsOverflowCheck(const FormatPlan &plan, const Chip &chip) {
  return llvm::any_of(plan.tensors, [&](const TensorPlan &tensor) {
    auto isHalf = [](const Form &form) {
      return form.dtype == DataType::Float16;
    };
    return (isHalf(tensor.produced) ||
            std::ranges::any_of(tensor.steps, isHalf, &ConversionStep::form)) &&
           (chip.saturates() || dataTypeOf(tensor.value) != DataType::Float16);
  });
}

static void countProducts(const FormatPlan &plan,
                          Decisions::Precisions &counts) {
  for (const auto &[op, row] : plan.rows)
    if (isFloatProduct(op)) {
      ++counts.products;
      counts.narrowProducts += bitWidth(row.operands[0].dtype) == 16;
    }
}

static LogicalResult apply(func::FuncOp function, FormatPlan &plan) {
  function->removeDiscardableAttr(TbeDialect::kPrecisionAttr);
  for (auto &[op, row] : plan.rows) {
    op.setKernelAttr(kernelOf(function.getContext(), row));
    op->removeDiscardableAttr(TbeDialect::kPrecisionAttr);
  }
  for (const TensorPlan &tensor : plan.tensors)
    convert(tensor);
  for (TransDataOp op : llvm::reverse(plan.replaced))
    op.erase();
  retypeFunction(function);
  return foldConstants(function.front());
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
  if (failed(plan) || failed(apply(*copy, *plan)))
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

/// The model widens float16, or narrows to it, where the plan has done the
/// opposite. Together the two change nothing.
static void dropRoundTrips(Block &block) {
  for (CastOp narrowing : llvm::to_vector(block.getOps<CastOp>())) {
    auto widening = narrowing.getInput().getDefiningOp<CastOp>();
    if (!widening || widening.getInput().getType() != narrowing.getType() ||
        dataTypeOf(narrowing) != DataType::Float16 ||
        dataTypeOf(widening) != DataType::Float32 || narrowing.getSaturate() ||
        !narrowing->getDiscardableAttrs().empty() ||
        !widening->getDiscardableAttrs().empty())
      continue;
    narrowing.replaceAllUsesWith(widening.getInput());
    narrowing.erase();
    if (widening->use_empty())
      widening.erase();
  }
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

static LogicalResult carryOut(func::FuncOp function, FormatPlan &plan,
                              const Target &target, PrecisionMode mode,
                              Decisions *decisions) {
  explain(plan, target, decisions);
  if (mode == PrecisionMode::Auto && needsOverflowCheck(plan, target.chip()))
    function->setDiscardableAttr(TbeDialect::kCheckOverflowAttr,
                                 UnitAttr::get(function.getContext()));
  if (decisions) {
    decisions->precisions.mode = mode;
    decisions->precisions.checksOverflow =
        function->hasAttr(TbeDialect::kCheckOverflowAttr);
    countProducts(plan, decisions->precisions);
  }
  if (failed(apply(function, plan)))
    return failure();
  if (decisions) {
    decisions->formatCost = scoreFormats(function.front(), target);
    decisions->formatCostLowerBound = plan.lowerBound;
  }
  dropRoundTrips(function.front());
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
    return succeeded(carryOut(function, plan, target, options.precisionMode,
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
