#include "Positions.h"

#include "Dialect/IR/Expr.h"
#include "Transforms/Constants.h"

using namespace mlir;
using namespace tbe;
using enum ElementwiseKind;

/// `size`, whose only symbol is the position, as a scalar.
static Expr compute(const Size &size, Expr position) {
  ExprBuilder &b = *position.owner;
  auto atomOf = [&](const Size::Atom &atom) {
    if (atom.kind == Size::Atom::Symbol)
      return position;
    Expr x = compute(atom.operands[0], position),
         y = compute(atom.operands[1], position);
    if (atom.kind == Size::Atom::FloorDiv)
      return (x - x.apply(FloorMod, y)) / y;
    return x.apply(atom.kind == Size::Atom::Min ? Minimum : Maximum, y);
  };
  std::optional<Expr> sum;
  for (const Size::Term &term : size.terms()) {
    Expr product = atomOf(*term.atoms[0]);
    for (const auto &atom : llvm::drop_begin(term.atoms))
      product = product * atomOf(*atom);
    if (term.factor != 1)
      product = product * b.number(term.factor);
    sum = sum ? *sum + product : product;
  }
  if (sum && size.constantTerm() == 0)
    return *sum;
  Expr constant = b.number(size.constantTerm());
  return sum ? *sum + constant : constant;
}

/// Whether all that follows from `value` is the indices of gathers.
static bool onlyIndexes(Value value) {
  SetVector<Value> reached;
  reached.insert(value);
  for (size_t i = 0; i < reached.size(); ++i)
    for (OpOperand &use : reached[i].getUses()) {
      Operation *user = use.getOwner();
      if (isa<GatherOp>(user) && use.getOperandNumber() == 1)
        continue;
      if (user->getNumResults() != 1 || isFloat(dataTypeOf(user->getResult(0))))
        return false;
      reached.insert(user->getResult(0));
    }
  return true;
}

/// Whether `shape` holds the count of all tokens as the stride or the bound of
/// an index. What it indexes is then as long as the cache.
static bool isStride(ShapeOp shape, const SymbolValues &values) {
  SymbolValues noTokens;
  noTokens[kPositionSymbol] = -1;
  return llvm::all_of(shape.getValues(),
                      [&](const Size &size) {
                        Size own = substitute(size, values);
                        return own.isStatic() || substitute(own, noTokens) == 0;
                      }) &&
         onlyIndexes(shape);
}

LogicalResult tbe::readPositionAtRunTime(func::FuncOp function,
                                         const SymbolValues &values,
                                         Value position) {
  auto moves = [&](const Size &size) {
    return !substitute(size, values).isStatic();
  };
  for (Operation &op : llvm::make_early_inc_range(function.getOps())) {
    ImplicitLocOpBuilder builder(op.getLoc(), &op);
    ExprBuilder b(builder);
    auto number = [&](const Size &size) {
      return compute(substitute(size, values),
                     b(position).slice(0, 0, 1).reshape({}));
    };
    auto places = [&](const Size &start, const Size &count, int64_t step) {
      return substitute(count, values) == 1
                 ? number(start).expand(count)
                 : b.range(0, count, step) + number(start);
    };
    Value result;
    if (auto range = dyn_cast<RangeOp>(op); range && moves(range.getStart()[0]))
      result = places(range.getStart()[0], sizesOf(range)[0],
                      range.getStepAttr().getInt());
    if (auto shape = dyn_cast<ShapeOp>(op);
        shape && llvm::any_of(shape.getValues(), moves) &&
        !isStride(shape, values))
      result = stack(llvm::map_to_vector(shape.getValues(), number), 0)
                   .reshape(sizesOf(shape));
    if (auto slice = dyn_cast<SliceOp>(op);
        slice && llvm::any_of(slice.getOffsets(), moves)) {
      Expr x = b(slice.getInput());
      for (auto [axis, offset, size, stride] : llvm::enumerate(
               slice.getOffsets(), slice.getSizes(), slice.getStrides()))
        x = moves(offset)
                ? x.gather(places(offset, size, stride).apply(Abs),
                           static_cast<int64_t>(axis))
                : x.slice(static_cast<int64_t>(axis), offset, size, stride);
      result = x;
    }
    if (b.hasFailed())
      return failure();
    if (result) {
      op.getResult(0).replaceAllUsesWith(result);
      op.erase();
    }
  }
  return success();
}

LogicalResult tbe::checkIsUniform(Operation *joined) {
  auto refuse = [&] {
    return emitError(joined->getLoc(),
                     "this node puts the new token after the past ones, which "
                     "--kv-cache can do only for the cache itself; export the "
                     "model with a newer version of transformers");
  };
  SetVector<Operation *> steps;
  steps.insert(joined);
  for (size_t i = 0; i < steps.size(); ++i)
    for (Value operand : steps[i]->getOperands()) {
      auto kernel = operand.getDefiningOp<KernelOpInterface>();
      if (!isConstant(operand) &&
          (!kernel || !kernel.hasHostKernel() || kernel->getNumResults() != 1))
        return refuse();
      steps.insert(operand.getDefiningOp());
    }
  SmallVector<Operation *> ordered = steps.takeVector();
  llvm::sort(ordered, std::mem_fn(&Operation::isBeforeInBlock));
  FailureOr<ConstantBytes> value =
      evaluateSteps(ordered, DenseMap<Value, ConstantBytes>());
  if (failed(value))
    return failure();
  size_t width = byteWidth(dataTypeOf(joined->getResult(0)));
  ArrayRef<std::byte> bytes = value->bytes;
  return bytes.empty() || bytes.drop_front(width) == bytes.drop_back(width)
             ? success()
             : refuse();
}
