#include "Backends.h"

#include "Dialect/IR/TargetCache.h"
#include "Ge/Operators.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace tbe;

static TbeDialect::Targets &registryOf(MLIRContext *context) {
  return *context->getOrLoadDialect<TbeDialect>()->targets;
}

static SmallVector<const Backend *, 4> allBackends(MLIRContext *context) {
  SmallVector<const Backend *, 4> all = {&geBackend(), &aclnnBackend()};
  TbeDialect::Targets &registry = registryOf(context);
  std::scoped_lock lock(registry.mutex);
  for (const std::shared_ptr<const Backend> &backend : registry.backends)
    all.push_back(backend.get());
  return all;
}

static SmallVector<const Backend *, 4> backendsOf(MLIRContext *context,
                                                  const Target &target) {
  SmallVector<const Backend *, 4> allowed = allBackends(context);
  llvm::erase_if(allowed, [&](const Backend *backend) {
    return !target.allows(backend->name());
  });
  return allowed;
}

const Backend *tbe::findBackend(MLIRContext *context, StringRef name) {
  for (const Backend *backend : allBackends(context))
    if (backend->name() == name)
      return backend;
  return nullptr;
}

LogicalResult tbe::registerBackend(MLIRContext &context,
                                   std::shared_ptr<const Backend> backend) {
  StringRef name = backend->name();
  if (name.empty() || name == kAnyBackend || findBackend(&context, name))
    return emitError(UnknownLoc::get(&context))
           << "a back end needs a name of its own, not '" << name << "'";
  TbeDialect::Targets &registry = registryOf(&context);
  std::scoped_lock lock(registry.mutex);
  registry.backends.push_back(std::move(backend));
  return success();
}

LogicalResult tbe::checkBackend(Operation *op, const Target &target) {
  StringRef name = target.backend();
  if (name == kGeBackend && !target.chip().hasGeOperators())
    return emitError(op->getLoc()) << target.chip().name
                                   << " runs only aclnn; drop --backend=ge, or "
                                      "the --format-strategy that implies it";
  if (name.empty() || findBackend(op->getContext(), name))
    return success();
  auto names = llvm::map_to_vector(allBackends(op->getContext()),
                                   std::mem_fn(&Backend::name));
  return emitError(op->getLoc())
         << "there is no back end '" << name << "'; use " << kAnyBackend << ", "
         << llvm::join(names, ", ");
}

bool tbe::covers(const Row &better, const Row &row) {
  return better.engine == row.engine &&
         better.hiddenKernels <= row.hiddenKernels &&
         std::ranges::equal(row.operands, better.operands, &Form::satisfies) &&
         std::ranges::equal(better.results, row.results, &Form::satisfies);
}

/// Whether `op` is a reshape, or a range of its operand.
static bool needsNoKernel(KernelOpInterface op, const Target &target) {
  // GE's own plans have no such views.
  return op.isOnlyView() ||
         (target.backend() != kGeBackend && op.getViewStart().has_value());
}

Rows tbe::rowsOf(KernelOpInterface op, const Target &target, DataType dtype) {
  Rows all;
  for (const Backend *backend : backendsOf(op->getContext(), target)) {
    size_t earlier = all.size();
    for (Row &row : backend->rows(op, target, dtype)) {
      if (llvm::any_of(ArrayRef(all).take_front(earlier),
                       [&](const Row &other) { return covers(other, row); }))
        continue;
      row.backend = backend->name();
      all.push_back(std::move(row));
    }
  }
  int64_t alignment =
      target.backend() == kAclnnBackend ? 32 : kOperandAlignment;
  if (Row view{Engine::View, "", {{dtype}}, {{dtype}}};
      needsNoKernel(op, target) &&
      op.getViewStart().value_or(0) * byteWidth(dtype) % alignment == 0 &&
      llvm::none_of(all, [&](const Row &row) { return covers(row, view); }))
    all.push_back(std::move(view));
  return all;
}

/// The answer of the first back end that has one on the AI Core, or else of the
/// first that has any.
static std::optional<Row>
askInTurn(MLIRContext *context, const Target &target,
          function_ref<std::optional<Row>(const Backend &)> ask) {
  std::optional<Row> slow;
  for (const Backend *backend : backendsOf(context, target)) {
    std::optional<Row> row = ask(*backend);
    if (!row)
      continue;
    row->backend = backend->name();
    if (row->engine != Engine::AiCpu)
      return row;
    if (!slow)
      slow = std::move(row);
  }
  return slow;
}

std::optional<Row> tbe::lastResortOf(KernelOpInterface op,
                                     const Target &target) {
  return askInTurn(op->getContext(), target, [&](const Backend &backend) {
    return backend.lastResort(op, target);
  });
}

std::optional<Row> tbe::conversionOf(MLIRContext *context, const Target &target,
                                     const Form &from, const Form &to) {
  return askInTurn(context, target, [&](const Backend &backend) {
    return backend.conversion(target, from, to);
  });
}

std::string tbe::whyNoKernel(KernelOpInterface op, const Target &target) {
  for (const Backend *backend : backendsOf(op->getContext(), target))
    if (std::string why = backend->whyNoRow(op, target); !why.empty())
      return why;
  return llvm::formatv(
      "{0} has no {1}kernel of {2} for {3}", target.chip().name,
      target.backend().empty() ? "" : target.backend() + " ",
      ge::operatorOf(op), stringifyDataType(dataTypeOf(op->getResult(0))));
}

KernelAttr tbe::kernelOf(MLIRContext *context, const Row &row) {
  if (row.engine == Engine::View)
    return KernelAttr::get(context, Engine::View, StringAttr());
  return KernelAttr::get(
      context, row.engine, StringAttr::get(context, row.type),
      row.backend == kGeBackend ? StringAttr()
                                : StringAttr::get(context, row.backend));
}

FailureOr<OperatorCall> tbe::callOf(KernelOpInterface op) {
  KernelAttr kernel = op.getKernelAttr();
  const Backend *backend =
      findBackend(op->getContext(), kernel.getBackendName());
  if (!backend)
    return op->emitOpError("has a kernel of the back end '")
           << kernel.getBackendName() << "', which is not registered";
  return backend->call(op, kernel.getOpType());
}
