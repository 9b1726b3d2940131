#include "Checks.h"

#include "Transforms/Constants.h"
#include "tbe/Compiler/Pipeline.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/PrettyStackTrace.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::fuzz;

static constexpr StringRef kTargets[] = {
    "tbe-set-target{soc-version=Ascend310P3}",
    "tbe-set-target{soc-version=Ascend910B2}",
    "tbe-set-target{soc-version=Ascend310}"};

static constexpr StringRef kStages[] = {"func.func(tbe-infer-shapes)",
                                        "func.func(tbe-lower-quantization)",
                                        "func.func(tbe-fold-batch-norm)",
                                        "canonicalize",
                                        "func.func(tbe-recognize)",
                                        "func.func(tbe-fold-constants)",
                                        "cse",
                                        "tbe-infer-formats",
                                        "func.func(tbe-fuse)",
                                        "func.func(tbe-fuse-l1)",
                                        "func.func(tbe-fuse-generated)",
                                        "func.func(tbe-plan-memory)",
                                        "func.func(tbe-lower-to-launch)",
                                        "convert-tbe-to-llvm"};

static constexpr StringRef kOtherPasses[] = {
    "func.func(tbe-check-fusion)",
    "func.func(tbe-check-memory)",
    "func.func(tbe-generate-kernels)",
    "tbe-tile-kernels",
    "ascendc-assign-buffers",
    "convert-ascendc-to-emitc",
    "func.func(tbe-lower-quantization{keep-float32})",
    "func.func(tbe-pin-layouts{pins=arg0:NC1HWC0})",
    "func.func(tbe-pin-layouts{pins=result0:FRACTAL_NZ})",
    "tbe-infer-formats{format-strategy=ge}",
    "tbe-infer-formats{format-strategy=origin}",
    "tbe-infer-formats{precision-mode=must_keep_origin_dtype}",
    "tbe-infer-formats{precision-mode=allow_mix_precision}",
    "tbe-pipeline"};

static StringRef pick(ArrayRef<StringRef> choices, std::mt19937 &random) {
  return choices[random() % choices.size()];
}

Checker::Checker() : context(MLIRContext::Threading::DISABLED) {
  static std::once_flag registered;
  std::call_once(registered, [] {
    registerCanonicalizerPass();
    registerCSEPass();
    registerPasses();
  });
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  context.printOpOnDiagnostic(false);
  context.getDiagEngine().registerHandler([this](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
      errors += diagnostic.str() + "\n";
  });
}

void Checker::noteFault(const Twine &what) {
  faults +=
      (what + ", after [" + history + "]\n" + std::exchange(errors, {})).str();
}

bool Checker::checkOutcome(ModuleOp module) {
  if (std::exchange(errors, {}).empty() && !module)
    noteFault("a failure without an error");
  if (!module)
    return false;
  bool isValid = succeeded(verify(module));
  if (!isValid)
    noteFault("a result that does not verify");
  return isValid;
}

static std::string textOf(ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream os(text);
  module.print(os, OpPrintingFlags().assumeVerified());
  return text;
}

void Checker::checkRoundTrips(ModuleOp module) {
  std::string text = textOf(module), bytecode;
  llvm::raw_string_ostream os(bytecode);
  if (failed(writeBytecodeToFile(module, os)))
    noteFault("no bytecode");
  for (StringRef stored : {text, bytecode}) {
    // In this context, its resources would get new names.
    Checker other;
    OwningOpRef<ModuleOp> again =
        parseSourceString<ModuleOp>(stored, &other.context);
    if (!again || textOf(*again) != text)
      noteFault(Twine(stored == text ? "text" : "bytecode") +
                " that does not read back: " + other.errors);
  }
}

bool Checker::run(StringRef pass, ModuleOp module) {
  history += (history.empty() ? "" : ",") + pass.str();
  llvm::PrettyStackTraceFormat trace("running %s", history.c_str());
  PassManager passes(&context, ModuleOp::getOperationName());
  passes.enableVerifier(false);
  if (failed(parsePassPipeline(pass, passes)))
    noteFault("no such pass");
  bool ran = succeeded(passes.run(module));
  ++passesRun;
  passesSucceeded += ran;
  return checkOutcome(ran ? module : ModuleOp());
}

/// Large ones are within the limits, but slow.
static void evaluateSmallConstants(ModuleOp module) {
  module.walk([](DeferredOp op) {
    if (llvm::all_of(op.getBody()->without_terminator(), [](Operation &step) {
          return storageBytes(step.getResult(0)) <= 1 << 16;
        }))
      std::ignore = evaluateConstant(op);
  });
}

void Checker::runPasses(ModuleOp module, int detours, std::mt19937 &random) {
  OwningOpRef<ModuleOp> staged = module.clone();
  history.clear();
  if (!module->hasAttr(TbeDialect::kTargetAttr) &&
      !run(pick(kTargets, random), *staged))
    return;
  for (StringRef stage : kStages) {
    for (int detour = 0; detour < detours; ++detour) {
      OwningOpRef<ModuleOp> copy = staged->clone();
      std::string before = history;
      while (run(random() % 3 == 0 ? pick(kOtherPasses, random)
                                   : pick(kStages, random),
                 *copy))
        if (random() % 4 == 0)
          break;
      history = before;
    }
    if (stage == std::end(kStages)[-1])
      evaluateSmallConstants(*staged);
    if (!run(stage, *staged))
      return;
  }
}
