// The tbe.target of a module, and what it names.

#include "TargetCache.h"

#include "mlir/IR/BuiltinOps.h"

using namespace mlir;
using namespace tbe;

static TargetSpec specOf(TargetAttr attribute) {
  TargetSpec spec{attribute.getSocVersion().str()};
  if (ArrayAttr paths = attribute.getOpInfo())
    for (StringRef path : paths.getAsValueRange<StringAttr>())
      spec.opInfo.push_back(path.str());
  if (StringAttr path = attribute.getPlatformConfig())
    spec.platformConfig = path.str();
  if (StringAttr name = attribute.getBackend())
    spec.backend = name.str();
  if (StringAttr path = attribute.getTimeFigures())
    spec.timeFigures = path.str();
  return spec;
}

static FailureOr<TargetAttr> findAttribute(Operation *op) {
  auto module =
      isa<ModuleOp>(op) ? cast<ModuleOp>(op) : op->getParentOfType<ModuleOp>();
  if (auto named =
          module ? module->getAttrOfType<TargetAttr>(TbeDialect::kTargetAttr)
                 : TargetAttr())
    return named;
  return emitError(op->getLoc())
         << "no chip is chosen; pass soc-version, or give the module a "
            "tbe.target such as #tbe.target<\"Ascend310P3\">";
}

template <typename T>
static FailureOr<T> orError(absl::StatusOr<T> result, Operation *op) {
  if (!result.ok())
    return emitError(op->getLoc()) << messageOf(result.status());
  return *std::move(result);
}

static TbeDialect::Targets &cacheOf(Operation *op) {
  return *op->getContext()->getLoadedDialect<TbeDialect>()->targets;
}

FailureOr<Chip> tbe::lookupChip(Operation *op) {
  FailureOr<TargetAttr> named = findAttribute(op);
  if (failed(named))
    return failure();
  if (!named->getPlatformConfig())
    return orError(Chip::find(named->getSocVersion()), op);
  FailureOr<Target> target = lookupTarget(op);
  if (failed(target))
    return failure();
  return target->chip();
}

FailureOr<Target> tbe::lookupTarget(Operation *op) {
  FailureOr<TargetAttr> named = findAttribute(op);
  if (failed(named))
    return failure();
  std::scoped_lock lock(cacheOf(op).mutex);
  std::optional<Target> &target = cacheOf(op).loaded[*named];
  if (!target)
    target = orError(Target::load(specOf(*named), cacheOf(op).registered), op);
  if (!target)
    return failure();
  return *target;
}

LogicalResult tbe::setTarget(ModuleOp module, TargetSpec spec) {
  auto before = module->getAttrOfType<TargetAttr>(TbeDialect::kTargetAttr);
  std::string backend = spec.backend, figures = spec.timeFigures;
  if (backend.empty() && before)
    backend = specOf(before).backend;
  if (spec.socVersion.empty() && spec.platformConfig.empty()) {
    if (failed(findAttribute(module)))
      return failure();
    if (figures.empty())
      figures = specOf(before).timeFigures;
    std::vector<std::string> added = std::exchange(spec, specOf(before)).opInfo;
    llvm::append_range(spec.opInfo, added);
  }
  spec.useCannInstall();
  FailureOr<Chip> chip = orError(spec.findChip(), module);
  if (failed(chip))
    return failure();

  // Kernels that are already chosen may not exist on another chip.
  auto decided = [](Operation *op) {
    auto kernel = dyn_cast<KernelOpInterface>(op);
    return isa<LaunchOp>(op) || (kernel && kernel.getKernelAttr())
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  if (before && !before.getSocVersion().equals_insensitive(chip->name) &&
      module.walk(decided).wasInterrupted())
    return emitError(module.getLoc())
           << "the module's kernels were chosen for " << before.getSocVersion()
           << ", not " << chip->name;

  Builder builder(module);
  auto named = builder.getAttr<TargetAttr>(
      chip->name,
      spec.opInfo.empty()
          ? nullptr
          : builder.getStrArrayAttr(llvm::to_vector_of<StringRef>(spec.opInfo)),
      spec.platformConfig.empty() ? nullptr
                                  : builder.getStringAttr(spec.platformConfig),
      backend.empty() || backend == kAnyBackend
          ? nullptr
          : builder.getStringAttr(backend),
      figures.empty() ? nullptr : builder.getStringAttr(figures));
  module->setAttr(TbeDialect::kTargetAttr, named);
  TbeDialect::Targets &targets = cacheOf(module);
  std::scoped_lock lock(targets.mutex);
  // The files may have changed since this context last read them.
  targets.loaded.erase(named);
  if (!targets.traits.empty())
    module.walk([&](GenericOp op) {
      if (auto known = targets.traits.find(op.getOpType());
          known != targets.traits.end() && !op.getPattern())
        op.setPattern(known->second.pattern);
    });
  return success();
}
