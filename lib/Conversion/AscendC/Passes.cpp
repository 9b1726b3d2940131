// The stages of a generated kernel as passes, and all of them as one.

#include "tbe/Conversion/Passes.h"

#include "Analysis/Concurrency.h"
#include "Analysis/Stages.h"
#include "Backend/AscendC/Tiling.h"
#include "Stages.h"

#include "mlir/Dialect/EmitC/IR/EmitC.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

namespace tbe {
#define GEN_PASS_DEF_ASSIGNBUFFERSPASS
#define GEN_PASS_DEF_CONVERTASCENDCTOEMITCPASS
#define GEN_PASS_DEF_GENERATEKERNELSPASS
#define GEN_PASS_DEF_TILEKERNELSPASS
#include "tbe/Conversion/Passes.h.inc"
} // namespace tbe

using namespace mlir;
using namespace tbe;
using namespace tbe::ascendc;

void tbe::registerKernelDialects(DialectRegistry &registry) {
  registry.insert<AscendCDialect, emitc::EmitCDialect, scf::SCFDialect>();
}

namespace {
struct Generator {
  static FailureOr<Generator> of(Operation *op) {
    FailureOr<Chip> chip = lookupChip(op);
    if (failed(chip))
      return failure();
    std::optional<VectorUnit> unit = VectorUnit::of(*chip);
    if (!unit)
      return emitError(op->getLoc(), "no kernels are generated for ")
             << chip->name;
    return Generator{*chip, *unit};
  }

  /// With the largest tiles that fit. Null after an error.
  OwningOpRef<func::FuncOp> tile(const Group &group, FusedOp fused,
                                 Arithmetic &arithmetic) const;
  FailureOr<BufferPlan> planBuffers(func::FuncOp kernel) const;
  FailureOr<DictionaryAttr> generate(FusedOp fused) const;

  Chip chip;
  VectorUnit unit;
};
} // namespace

OwningOpRef<func::FuncOp> Generator::tile(const Group &group, FusedOp fused,
                                          Arithmetic &arithmetic) const {
  KernelPlan plan = planKernel(group, unit, arithmetic);
  if (!plan.refusal.empty()) {
    fused.emitOpError("cannot be generated: ") << plan.refusal;
    return nullptr;
  }
  std::string name = group.stem();
  for (int64_t elements = kLargestTile;;) {
    OwningOpRef<func::FuncOp> kernel = buildKernel(group, plan, unit, name);
    int64_t bytes = BufferPlan::of(*kernel, unit)->bytes();
    if (bytes <= unit.bufferBytes || elements == 0)
      return kernel;
    elements = std::min(elements * 3 / 4, elements * unit.bufferBytes / bytes);
    for (Nest &nest : plan.nests)
      resize(nest, elements, unit);
  }
}

FailureOr<BufferPlan> Generator::planBuffers(func::FuncOp kernel) const {
  std::optional<BufferPlan> plan = BufferPlan::of(kernel, unit);
  if (!plan)
    return kernel.emitOpError("holds more tiles at once than its ")
           << unit.queues << " queues can";
  if (plan->bytes() > unit.bufferBytes)
    return kernel.emitOpError("needs ")
           << plan->bytes() << " bytes of the Unified Buffer, but " << chip.name
           << " has " << unit.bufferBytes;
  return *std::move(plan);
}

FailureOr<DictionaryAttr> Generator::generate(FusedOp fused) const {
  Group group(fused);
  Arithmetic arithmetic;
  OwningOpRef<ModuleOp> scratch = ModuleOp::create(fused.getLoc());
  func::FuncOp kernel = tile(group, fused, arithmetic).release();
  if (!kernel)
    return failure();
  scratch->push_back(kernel);
  kernel->setLoc(fused.getLoc());
  FailureOr<BufferPlan> buffers = planBuffers(kernel);
  if (failed(buffers))
    return failure();
  assignBuffers(kernel, *buffers);
  FailureOr<Operation *> file = convertToEmitC(kernel, unit);
  FailureOr<std::string> text =
      succeeded(file) ? printSource(*file) : FailureOr<std::string>(failure());
  if (failed(text))
    return failure();
  std::string stem = kernel.getName().str(),
              name = stem + "_" +
                     llvm::utohexstr(llvm::xxh3_64bits(*text),
                                     /*LowerCase=*/true, /*Width=*/16);
  text->replace(text->rfind(" " + stem + "(") + 1, stem.size(), name);
  llvm::json::Array operators;
  for (Operation *member : group.members)
    operators.push_back(
        cast<KernelOpInterface>(member).getKernelAttr().getOpType().str());
  llvm::json::Value facts = llvm::json::Object{
      {"kernelName", name},
      {"blockDim",
       kernel->getAttrOfType<IntegerAttr>(AscendCDialect::kBlockDimAttr)
           .getInt()},
      {"magic", StringRef(unit.magic)},
      {"architecture", StringRef(unit.architecture)},
      {"operators", std::move(operators)}};
  Builder builder(fused);
  return KernelSource{builder.getStringAttr(name), builder.getStringAttr(*text),
                      builder.getStringAttr(llvm::formatv("{0:2}\n", facts))}
      .write();
}

static SmallVector<FusedOp> generatedGroups(func::FuncOp function) {
  return llvm::filter_to_vector(function.getOps<FusedOp>(), isGenerated);
}

static SmallVector<func::FuncOp> kernelsIn(ModuleOp module) {
  return llvm::filter_to_vector(
      module.getOps<func::FuncOp>(), [](func::FuncOp function) {
        return function->hasAttr(AscendCDialect::kBlockDimAttr) &&
               function.getBody().hasOneBlock();
      });
}

namespace {
struct TileKernelsPass : tbe::impl::TileKernelsPassBase<TileKernelsPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    FailureOr<Generator> generator = Generator::of(module);
    if (failed(generator))
      return signalPassFailure();
    Arithmetic arithmetic;
    llvm::MapVector<uint64_t, OwningOpRef<func::FuncOp>> kernels;
    for (func::FuncOp function : module.getOps<func::FuncOp>()) {
      if (!isGraph(function))
        continue;
      if (failed(verifyPlannedGraph(function)))
        return signalPassFailure();
      for (FusedOp fused : generatedGroups(function)) {
        Group group(fused);
        OwningOpRef<func::FuncOp> &kernel = kernels[group.digest()];
        if (!kernel)
          kernel = generator->tile(group, fused, arithmetic);
        if (!kernel)
          return signalPassFailure();
      }
    }
    module.getBody()->clear();
    SymbolTable symbols(module);
    for (auto &[digest, kernel] : kernels)
      symbols.insert(kernel.release());
  }
};

struct AssignBuffersPass : tbe::impl::AssignBuffersPassBase<AssignBuffersPass> {
  void runOnOperation() override {
    for (func::FuncOp kernel : kernelsIn(getOperation())) {
      if (!kernel.getOps<QueueOp>().empty())
        continue;
      FailureOr<Generator> generator = Generator::of(kernel);
      FailureOr<BufferPlan> plan = succeeded(generator)
                                       ? generator->planBuffers(kernel)
                                       : FailureOr<BufferPlan>(failure());
      if (failed(plan))
        return signalPassFailure();
      assignBuffers(kernel, *plan);
    }
  }
};

struct ConvertAscendCToEmitCPass
    : tbe::impl::ConvertAscendCToEmitCPassBase<ConvertAscendCToEmitCPass> {
  void runOnOperation() override {
    for (func::FuncOp kernel : kernelsIn(getOperation())) {
      FailureOr<Generator> generator = Generator::of(kernel);
      if (failed(generator) || failed(convertToEmitC(kernel, generator->unit)))
        return signalPassFailure();
      kernel.erase();
    }
  }
};

struct GenerateKernelsPass
    : tbe::impl::GenerateKernelsPassBase<GenerateKernelsPass> {
  void runOnOperation() override {
    SmallVector<FusedOp> groups = generatedGroups(getOperation());
    if (groups.empty())
      return markAllAnalysesPreserved();
    FailureOr<Generator> generator = Generator::of(getOperation());
    if (failed(generator) || failed(verifyPlannedGraph(getOperation())))
      return signalPassFailure();
    DenseMap<uint64_t, size_t> byDigest;
    SmallVector<FusedOp> distinct;
    auto kernels = llvm::map_to_vector(groups, [&](FusedOp fused) {
      auto [entry, isNew] =
          byDigest.try_emplace(Group(fused).digest(), distinct.size());
      if (isNew)
        distinct.push_back(fused);
      return entry->second;
    });
    std::vector<FailureOr<DictionaryAttr>> sources(distinct.size());
    auto generate = [&](size_t index) -> LogicalResult {
      return sources[index] = generator->generate(distinct[index]);
    };
    if (failed(runConcurrently(&getContext(), {distinct.size(), generate})))
      return signalPassFailure();
    for (auto [fused, kernel] : llvm::zip_equal(groups, kernels))
      fused->setAttr(kSourceAttr, *sources[kernel]);
    markAllAnalysesPreserved();
  }
};
} // namespace
