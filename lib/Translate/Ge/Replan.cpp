// Turns an imported graph into one that our own passes can plan.

#include "ControlFlow.h"
#include "Roles.h"
#include "Transforms/EntryPoints/Segments.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::ge;

/// Replaces `op` by `body`, whose last op gives the results.
static void inlineBody(Operation *op, Block &body) {
  op->replaceAllUsesWith(body.back().getOperands());
  body.back().erase();
  op->getBlock()->getOperations().splice(op->getIterator(),
                                         body.getOperations());
  op->erase();
}

/// Refuses those that cannot be launched, and takes for weights those that GE
/// computes on the host.
static LogicalResult checkGenerics(func::FuncOp function) {
  for (GenericOp op :
       llvm::make_early_inc_range(function.getOps<GenericOp>())) {
    DictionaryAttr attributes = op.getCallAttrsAttr();
    if (attributes && attributes.contains(kAbsentAttr))
      return emitError(op.getLoc())
             << op.getOpType() << " leaves out an input before its last, which "
             << "a tbe.generic cannot launch";
    auto isWeight = [](Value value) {
      auto view = value.getDefiningOp<ReshapeOp>();
      return isConstant(view ? view.getInput() : value);
    };
    if (!isHostOperator(op.getOpType()) || op.getNumResults() != 1 ||
        !hasStaticShapes(op) || isBlocked(op.getType(0)) ||
        !llvm::all_of(op.getInputs(), isWeight))
      continue;
    OpBuilder builder(op);
    op->replaceAllUsesWith(ConstantOp::create(
        builder, op.getLoc(),
        missingWeight(rowMajor(op.getType(0)), sourceName(op.getLoc()))));
    op.erase();
  }
  return success();
}

LogicalResult tbe::flattenGe(ModuleOp module) {
  SymbolTable symbols(module);
  auto functions = llvm::to_vector(module.getOps<func::FuncOp>());
  // A subgraph has one caller, which comes before it.
  for (func::FuncOp function : llvm::reverse(functions)) {
    if (failed(checkGenerics(function)) ||
        failed(convertControlFlow(function, symbols)))
      return failure();
    for (func::CallOp call :
         llvm::make_early_inc_range(function.getOps<func::CallOp>())) {
      Block &body = symbols.lookup<func::FuncOp>(call.getCallee()).front();
      for (auto [argument, operand] :
           llvm::zip_equal(body.getArguments(), call.getOperands()))
        argument.replaceAllUsesWith(operand);
      inlineBody(call, body);
    }
  }
  for (func::FuncOp subgraph : llvm::drop_begin(functions))
    subgraph.erase();
  if (needsSegments(functions.front()))
    splitIntoSegments(functions.front());
  return success();
}

void tbe::dropRanges(func::FuncOp function) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([](RankedTensorType type) -> Type {
    if (!type.getEncoding())
      return type;
    return withoutDefaultNames(RankedTensorType::get(
        type.getShape(), type.getElementType(),
        LayoutAttr::get(type.getContext(), statedLayout(type))));
  });
  replacer.recursivelyReplaceElementsIn(function, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}

/// A merged kernel exists only in the form that GE compiled. Of an operator
/// that we do not know, the tiles that GE chose may be the only ones.
static bool isFixed(Operation *op) {
  auto generic = dyn_cast<GenericOp>(op);
  if (!generic)
    return isa<func::ReturnOp>(op);
  return generic.getOpType().starts_with(kMergedPrefix) ||
         (generic.getKernelAttr() &&
          llvm::any_of(op->getResultTypes(), isBlocked));
}

/// A tbe.generic needs the names of its axes to find its rows.
static TensorType inOrigin(Type type) {
  auto tensor = cast<TensorType>(type);
  Format origin = statedLayout(type).origin;
  if (!tensor.hasRank() || tensor.getRank() != std::ssize(axisNames(origin)))
    return rowMajor(type);
  return withoutDefaultNames(RankedTensorType::get(
      tensor.getShape(), tensor.getElementType(),
      LayoutAttr::get(type.getContext(), Layout{origin, origin})));
}

static Value convert(OpBuilder &builder, Value value, Type type) {
  if (value.getType() == type || !cast<TensorType>(type).hasRank())
    return value;
  if (isBlocked(type) || isBlocked(value.getType()))
    return TransDataOp::create(builder, value.getLoc(), type, value,
                               KernelAttr());
  return ReshapeOp::create(builder, value.getLoc(), type, value, KernelAttr());
}

/// Gives the readers of `value` a row-major tensor.
static void unpackForReaders(OpBuilder &builder, Value value) {
  builder.setInsertionPointAfterValue(value);
  if (Value plain = convert(builder, value, rowMajor(value.getType()));
      plain != value)
    value.replaceAllUsesExcept(plain, plain.getDefiningOp());
}

/// The value that `op` gives back unchanged, once layouts are gone.
static Value passesOn(Operation *op) {
  if (op->hasAttr(TbeDialect::kSignalsAttr) ||
      op->hasAttr(TbeDialect::kWaitsAttr))
    return {};
  if (isa<TransDataOp>(op))
    return op->getOperand(0);
  // GE narrows again what an operator widened.
  auto first =
      isa<CastOp>(op) ? op->getOperand(0).getDefiningOp<CastOp>() : nullptr;
  if (first && first.getInput().getType() == op->getResult(0).getType() &&
      dataTypeOf(first.getInput()) == DataType::Float16 &&
      dataTypeOf(first) == DataType::Float32)
    return first.getInput();
  return {};
}

void tbe::stripGePlan(func::FuncOp function) {
  Block &body = function.front();
  for (Operation &op : llvm::make_early_inc_range(body))
    if (isa<DeferredOp, FusedOp>(op))
      inlineBody(&op, op.getRegion(0).front());

  std::vector<std::pair<Operation *, SmallVector<Type>>> ops;
  for (Operation &op : body)
    ops.emplace_back(&op, op.getOperandTypes());
  OpBuilder builder(function);
  for (Value argument : body.getArguments())
    unpackForReaders(builder, argument);

  for (auto &[op, operandTypes] : ops) {
    auto kernel = dyn_cast<KernelOpInterface>(op);
    bool fixed = isFixed(op);
    if (!kernel && !fixed)
      continue;
    if (fixed || isa<GenericOp>(op)) {
      builder.setInsertionPoint(op);
      for (auto [operand, type] : llvm::zip(op->getOpOperands(), operandTypes))
        operand.set(
            convert(builder, operand.get(), fixed ? type : inOrigin(type)));
      for (Value result : op->getResults()) {
        result.setType(fixed ? result.getType() : inOrigin(result.getType()));
        unpackForReaders(builder, result);
      }
    } else {
      op->getResult(0).setType(rowMajor(op->getResult(0).getType()));
    }
    if (fixed)
      continue;
    kernel.setKernelAttr({});
    op->removeAttr(TbeDialect::kScopeAttr);
    Value same = passesOn(op);
    if (!same && isa<TransDataOp>(op)) {
      // Its control edges need an op to stay on.
      builder.setInsertionPoint(op);
      same = ElementwiseOp::create(
          builder, op->getLoc(), op->getResult(0).getType(),
          ElementwiseKind::Identity, op->getOperands(), nullptr, nullptr);
      same.getDefiningOp()->setDiscardableAttrs(
          op->getDiscardableAttrDictionary());
    }
    if (same) {
      op->getResult(0).replaceAllUsesWith(same);
      op->erase();
    }
  }
}
