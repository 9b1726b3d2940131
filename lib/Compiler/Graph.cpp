#include "tbe/Compiler/Graph.h"

#include "Analysis/Stages.h"
#include "PipelineParts.h"
#include "tbe/Analysis/FusionChecker.h"
#include "tbe/Translate/Tosa.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;
using namespace tbe;

static void addDialects(MLIRContext &context) {
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  context.loadDialect<TbeDialect, func::FuncDialect>();
}

std::unique_ptr<MLIRContext> Graph::createContext() {
  auto context =
      std::make_unique<MLIRContext>(MLIRContext::Threading::DISABLED);
  context->printOpOnDiagnostic(false);
  addDialects(*context);
  return context;
}

Result<Graph> Graph::create(std::unique_ptr<MLIRContext> owned,
                            MLIRContext &context,
                            function_ref<OwningOpRef<ModuleOp>()> read) {
  return collectMessages<Graph>(context, [&]() -> FailureOr<Graph> {
    OwningOpRef<ModuleOp> module = read();
    if (!module || failed(verify(*module)) || failed(firstFunction(*module)) ||
        failed(convertTosa(*module)))
      return failure();
    return Graph({std::move(owned), std::move(module)});
  });
}

/// `source` is a path or a buffer.
template <typename Source>
static OwningOpRef<ModuleOp> read(Source source, StringRef inputShapes,
                                  StringRef outNodes, MLIRContext &context) {
  FailureOr<InputShapes> shapes =
      InputShapes::parse(inputShapes, UnknownLoc::get(&context));
  if (failed(shapes))
    return nullptr;
  if constexpr (std::is_same_v<Source, StringRef>)
    return loadModel(source, context, *shapes, /*mapWeights=*/false, outNodes);
  else
    return loadModel(std::move(source), context, *shapes, outNodes);
}

Result<Graph> Graph::load(StringRef path, StringRef inputShapes,
                          StringRef outNodes) {
  std::unique_ptr<MLIRContext> owned = createContext();
  MLIRContext &context = *owned;
  return create(std::move(owned), context,
                [&] { return read(path, inputShapes, outNodes, context); });
}

Result<Graph> Graph::parse(StringRef contents, StringRef name,
                           StringRef inputShapes, StringRef outNodes) {
  std::unique_ptr<MLIRContext> owned = createContext();
  MLIRContext &context = *owned;
  return create(std::move(owned), context, [&] {
    return read(llvm::MemoryBuffer::getMemBufferCopy(contents, name),
                inputShapes, outNodes, context);
  });
}

Result<Graph> Graph::copyOf(ModuleOp module) {
  addDialects(*module.getContext());
  return create(nullptr, *module.getContext(), [&] { return module.clone(); });
}

Result<> Graph::registerOperator(const CustomOperator &custom) {
  MLIRContext &context = *module().getContext();
  return collectMessages(context, [&]() -> FailureOr<std::monostate> {
    if (failed(tbe::registerOperator(context, custom)))
      return failure();
    return std::monostate();
  });
}

/// Asks `question` of a copy of `module`.
template <typename T>
static Result<T> ask(ModuleOp module,
                     function_ref<FailureOr<T>(ModuleOp)> question) {
  OwningOpRef<ModuleOp> copy = module.clone();
  return collectMessages<T>(*module.getContext(),
                            [&] { return question(*copy); });
}

static FailureOr<func::FuncOp> chooseFormats(ModuleOp module,
                                             PipelineOptions options) {
  func::FuncOp function = *module.getOps<func::FuncOp>().begin();
  if (!isGraph(function))
    return emitError(function.getLoc(),
                     "the model is already a list of launches");
  options = withDefaultChip(std::move(options), module);
  PassManager passes(module.getContext());
  addSimplifyingPasses(passes, options, nullptr);
  addFormatPass(passes, options, nullptr);
  if (failed(passes.run(module)))
    return failure();
  return function;
}

static KernelFormats::Operand describeOperand(Value value) {
  Layout layout = blockingOf(value) ? blockingOf(value).getValue() : Layout();
  Shape shape = toShape(dimsOf(value));
  return {dataTypeOf(value), layout, shape,
          storageShape(layout, shape).value_or(shape)};
}

Result<std::vector<KernelFormats>>
Graph::inferFormats(const PipelineOptions &options) const {
  using Kernels = std::vector<KernelFormats>;
  return ask<Kernels>(module(), [&](ModuleOp copy) -> FailureOr<Kernels> {
    FailureOr<func::FuncOp> function = chooseFormats(copy, options);
    if (failed(function))
      return failure();
    Kernels kernels;
    for (Operation &op : function->getOps())
      for (KernelOpInterface kernel : kernelsOf(&op)) {
        KernelFormats &formats = kernels.emplace_back(
            KernelFormats{sourceName(kernel.getLoc()),
                          kernel.getKernelAttr().getOpType().str(),
                          kernel.getKernelAttr().getEngine()});
        for (Value input : kernel->getOperands())
          formats.inputs.push_back(describeOperand(input));
        for (Value output : kernel->getResults())
          formats.outputs.push_back(describeOperand(output));
      }
    return kernels;
  });
}

static bool isConversion(Operation *op) {
  return isa_and_present<CastOp, TransDataOp>(op);
}

/// The operators that `nodes` became, and the conversions between them.
static FailureOr<SmallVector<Operation *>>
findMembers(func::FuncOp function, ArrayRef<std::string> nodes) {
  if (nodes.empty())
    return emitError(function.getLoc(), "name the nodes of the group");
  // A conversion shares its name with the node before it.
  llvm::StringMap<SmallVector<Operation *>> operators, conversions;
  function.walk([&](KernelOpInterface op) {
    if (op.getKernelAttr())
      for (const std::string &name : sourceNames(op.getLoc()))
        (isConversion(op) ? conversions : operators)[name].push_back(op);
  });
  SetVector<Operation *> members;
  for (const std::string &node : nodes) {
    if (!operators.contains(node) && !conversions.contains(node))
      return emitError(function.getLoc())
             << "no operator that is left after folding comes from a node '"
             << node << "'";
    members.insert_range(
        (operators.contains(node) ? operators : conversions)[node]);
  }
  for (Operation *member : llvm::to_vector(members))
    for (Value operand : member->getOperands()) {
      SmallVector<Operation *> between;
      Operation *source = viewSource(operand).getDefiningOp();
      for (; isConversion(source) && !members.contains(source);
           source = viewSource(source->getOperand(0)).getDefiningOp())
        between.push_back(source);
      if (members.contains(source))
        members.insert_range(between);
    }
  return llvm::to_vector(members);
}

Result<FusionAnswer> Graph::checkFusion(ArrayRef<std::string> nodes,
                                        const PipelineOptions &options) const {
  return ask<FusionAnswer>(
      module(), [&](ModuleOp copy) -> FailureOr<FusionAnswer> {
        FailureOr<func::FuncOp> function = chooseFormats(copy, options);
        if (failed(function))
          return failure();
        FailureOr<SmallVector<Operation *>> members =
            findMembers(*function, nodes);
        FailureOr<Target> target = lookupTarget(copy);
        if (failed(members) || failed(target))
          return failure();
        FailureOr<FusionChecker> checker =
            FusionChecker::create(function->front(), *target);
        if (failed(checker))
          return failure();
        FusionVerdict verdict = checker->check(*members);
        FusionAnswer answer{verdict.pattern.str()};
        for (const Violation &violation : verdict.violations)
          answer.broken.push_back(
              {violation.op ? sourceName(violation.op->getLoc()) : "",
               stringifyBreach(violation.rule).str(), violation.reason});
        return answer;
      });
}

Result<Report> Graph::plan(const PipelineOptions &options) const {
  return ask<Report>(module(),
                     [&](ModuleOp copy) { return tbe::plan(copy, options); });
}

Result<Report> Graph::compile(StringRef folder,
                              const CompileOptions &options) const {
  return ask<Report>(module(), [&](ModuleOp copy) {
    return tbe::compile(copy, options, folder);
  });
}
