// Products that share their input, and the gates and norms around them.

#include "Analysis/States.h"
#include "Patterns.h"

using namespace mlir;
using namespace tbe;
using enum ElementwiseKind;

/// Whether `op` multiplies its first operand by a constant matrix.
static bool hasWeights(Operation *op) {
  auto product = dyn_cast_or_null<MatMulOp>(op);
  return (product ? !product.getTransposeLhs() &&
                        dimsOf(product.getRhs()).size() == 2 &&
                        isFloat(dataTypeOf(product.getLhs()))
                  : isa_and_present<DequantMatMulOp>(op)) &&
         isUndecided(cast<KernelOpInterface>(op)) &&
         llvm::all_of(op->getOperands().drop_front(), isConstant);
}

/// Whether only their constants differ.
static bool canMerge(Operation *a, Operation *b) {
  return a != b && hasWeights(a) && hasWeights(b) &&
         a->getName() == b->getName() && a->getOperand(0) == b->getOperand(0) &&
         a->getNumOperands() == b->getNumOperands() &&
         a->getAttrDictionary() == b->getAttrDictionary() &&
         dataTypeOf(a->getResult(0)) == dataTypeOf(b->getResult(0));
}

/// One product, with the columns of each in turn.
static Expr merged(ExprBuilder &b, ArrayRef<Operation *> products) {
  auto plain = dyn_cast<MatMulOp>(products[0]);
  SmallVector<Value> operands = {products[0]->getOperand(0)};
  for (unsigned i = 1; i < products[0]->getNumOperands(); ++i) {
    auto parts = llvm::map_to_vector(
        products, [&](Operation *op) { return op->getOperand(i); });
    bool hasColumnsLast = plain && i == 1 && !plain.getTransposeRhs();
    operands.push_back(b.create<ConcatOp>(getElementTypeOrSelf(parts[0]), parts,
                                          hasColumnsLast ? 1 : 0));
  }
  Operation *whole = b.builder.clone(*products[0]);
  whole->setLoc(b.builder.getLoc());
  whole->setOperands(operands);
  Value result = whole->getResult(0);
  result.setType(UnrankedTensorType::get(getElementTypeOrSelf(result)));
  return b.finish(whole);
}

static Location locOf(ArrayRef<Operation *> ops) {
  return FusedLoc::get(
      ops[0]->getContext(),
      llvm::map_to_vector(ops, std::mem_fn(&Operation::getLoc)));
}

void tbe::mergeProducts(LayerRewriter &rewriter) {
  // Only the parts of one row are views. But entry points must all merge the
  // same weights, to share them.
  bool mergesAll = hasState(rewriter.function);
  llvm::MapVector<Value, SmallVector<Operation *>> byInput;
  for (Operation &op : rewriter.function.getOps())
    if (hasWeights(&op) &&
        (mergesAll ||
         product(ArrayRef(sizesOf(op.getOperand(0))).drop_back()) == 1))
      if (SmallVector<Operation *> &known = byInput[op.getOperand(0)];
          known.empty() || canMerge(known[0], &op))
        known.push_back(&op);
  for (ArrayRef<Operation *> products : llvm::make_second_range(byInput)) {
    if (products.size() < 2)
      continue;
    auto results = llvm::map_to_vector(
        products, [](Operation *op) -> Value { return op->getResult(0); });
    rewriter.attempt(locOf(products), results, [&](ExprBuilder &b) {
      Expr whole = merged(b, products);
      SmallVector<Value> parts;
      Size first = 0;
      for (Value result : results) {
        Size count = sizesOf(result).back();
        parts.push_back(whole.slice(whole.rank() - 1, first, count));
        first = first + count;
      }
      return parts;
    });
  }
}

/// The tensor whose last dim has `a` and then `b`, or null.
static Value wholeOf(Value a, Value b) {
  auto first = undecided<SliceOp>(a), second = undecided<SliceOp>(b);
  if (!first || !second || first.getInput() != second.getInput())
    return {};
  Sizes doubled = sizesOf(a), offsets(doubled.size());
  bool startsFirst = first.getOffsets() == ArrayRef(offsets);
  offsets.back() = doubled.back();
  doubled.back() = doubled.back() * 2;
  return startsFirst && second.getOffsets() == ArrayRef(offsets) &&
                 sizesOf(first.getInput()) == doubled &&
                 first.getStrides().back() == 1 &&
                 first.getStrides() == second.getStrides()
             ? first.getInput()
             : Value();
}

void tbe::formGates(LayerRewriter &rewriter) {
  for (ElementwiseOp op : rewriter.all<ElementwiseOp>()) {
    for (unsigned side = 0; op.getKind() == Mul && side < 2; ++side) {
      ElementwiseOp swish = undecided(op.getOperand(side), Swish);
      if (!swish || swish.getParamsAttr()[0] != 1 || !swish->hasOneUse())
        continue;
      Value gate = swish.getOperand(0), up = op.getOperand(1 - side),
            whole =
                gate.getType() == up.getType() ? wholeOf(gate, up) : Value();
      Operation *products[] = {gate.getDefiningOp(), up.getDefiningOp()};
      if (!whole && (gate.getType() != up.getType() || !gate.hasOneUse() ||
                     !up.hasOneUse() || !canMerge(products[0], products[1])))
        continue;
      rewriter.attempt(locOf({swish, op}), op.getResult(),
                       [&](ExprBuilder &b) -> SmallVector<Value> {
                         Expr x = whole ? b(whole) : merged(b, products);
                         if (!whole)
                           x.getDefiningOp()->setLoc(locOf(products));
                         return {b.create<SwiGluOp>(x.element(), x)};
                       });
      break;
    }
  }
}

void tbe::formAddNorms(LayerRewriter &rewriter) {
  for (NormOp norm : rewriter.all<NormOp>()) {
    ElementwiseOp sum = undecided(norm.getInput(), Add);
    if (!sum || dimsOf(norm.getScale()).size() != 1 ||
        !llvm::all_equal({sum.getOperand(0).getType(),
                          sum.getOperand(1).getType(), Type(sum.getType())}) ||
        !llvm::all_of(norm.getOperands().drop_front(), isConstant) ||
        !llvm::all_of(norm.getStatistics(), std::mem_fn(&Value::use_empty)))
      continue;
    rewriter.attempt(locOf({sum, norm}), {norm.getOutput(), sum},
                     [&](ExprBuilder &b) -> SmallVector<Value> {
                       auto both = AddNormOp::create(
                           b.builder, sum.getType(), sum.getType(),
                           SmallVector<Type>(
                               norm.getStatistics().size(),
                               UnrankedTensorType::get(b.builder.getF32Type())),
                           sum.getOperand(0), sum.getOperand(1),
                           norm.getScale(), norm.getShift(), norm.getEpsilon(),
                           KernelAttr());
                       return {b.finish(both), both.getSum()};
                     });
  }
}

/// The steps, last first, by which `factor` comes from a transpose that makes
/// the columns rows. Empty if there is none, or if it would have to stay.
static SmallVector<Operation *> findTranspose(Value factor) {
  SmallVector<Operation *> steps;
  for (Value value = factor;;) {
    if (auto transpose = undecided<TransposeOp>(value)) {
      Dims order(transpose.getPermutation());
      std::swap(order.end()[-1], order.end()[-2]);
      steps.push_back(transpose);
      bool vanishes = llvm::is_sorted(order);
      return order.back() + 1 == std::ssize(order) &&
                     (vanishes || value.hasOneUse())
                 ? steps
                 : SmallVector<Operation *>();
    }
    auto reshape = undecided<ReshapeOp>(value);
    ElementwiseOp scale = undecided(value, ElementwiseKind::Mul);
    if (!value.hasOneUse() ||
        !(reshape || (scale && getSplatFloat(scale.getOperand(1)) &&
                      product(sizesOf(scale.getOperand(1))) == 1)))
      return {};
    steps.push_back(value.getDefiningOp());
    Sizes after = sizesOf(value);
    value = steps.back()->getOperand(0);
    if (Sizes before = sizesOf(value);
        before.size() < 2 ||
        ArrayRef(before).take_back(2) != ArrayRef(after).take_back(2))
      return {};
  }
}

/// Says whether it could give `factor` its last two dims the other way round,
/// by moving whole rows at most.
static bool skipTranspose(OpOperand &factor) {
  SmallVector<Operation *> steps = findTranspose(factor.get());
  if (steps.empty())
    return false;
  OpBuilder builder(factor.getOwner());
  Value value = steps.back()->getOperand(0);
  for (Operation *step : llvm::reverse(steps)) {
    Value result = step->getResult(0);
    Sizes sizes = sizesOf(result);
    std::swap(sizes.end()[-1], sizes.end()[-2]);
    Operation *copy = builder.clone(*step);
    copy->setOperand(0, value);
    value = copy->getResult(0);
    value.setType(getTensorType(sizes, getElementTypeOrSelf(result)));
    if (auto transpose = dyn_cast<TransposeOp>(copy)) {
      Dims order(transpose.getPermutation());
      std::swap(order.end()[-1], order.end()[-2]);
      transpose.setPermutation(order);
    }
  }
  factor.set(value);
  return true;
}

void tbe::absorbTransposes(LayerRewriter &rewriter) {
  for (MatMulOp op : rewriter.all<MatMulOp>()) {
    if (!isFloat(dataTypeOf(op)))
      continue;
    // A constant matrix wants all batches as plain rows.
    if (!isConstant(op.getRhs()) && !op.getBias() &&
        skipTranspose(op.getLhsMutable())) {
      op.setTransposeLhs(!op.getTransposeLhs());
      rewriter.noteChange();
    }
    if (skipTranspose(op.getRhsMutable())) {
      op.setTransposeRhs(!op.getTransposeRhs());
      rewriter.noteChange();
    }
  }
}
