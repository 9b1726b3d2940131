// x * cos + turned(x) * sin.

#include "Patterns.h"

using namespace mlir;
using namespace tbe;
using enum ElementwiseKind;

/// What `part` is cut from, if it takes only along the last dim: `count`
/// elements from `first` on, in steps of `step`.
static Value sliced(Value part, const Size &first, const Size &count,
                    int64_t step) {
  // Exporters stack the interleaved halves along a new last dim.
  if (auto reshape = undecided<ReshapeOp>(part); reshape && step == 2)
    part = reshape.getInput();
  auto slice = undecided<SliceOp>(part);
  if (!slice || slice.getSizes().size() != 4)
    return {};
  Sizes whole = sizesOf(slice.getInput());
  return slice.getOffsets() == ArrayRef<Size>{0, 0, 0, first} &&
                 slice.getSizes() ==
                     ArrayRef<Size>{whole[0], whole[1], whole[2], count} &&
                 slice.getStrides() == ArrayRef<int64_t>{1, 1, 1, step}
             ? slice.getInput()
             : Value();
}

/// Whether `turned` has `(-b, a)` for each pair `(a, b)` of `x`.
static bool turns(Value turned, Value x, bool interleaved) {
  if (auto reshape = undecided<ReshapeOp>(turned); reshape && interleaved)
    turned = reshape.getInput();
  auto concat = undecided<ConcatOp>(turned);
  if (!concat || concat.getNumOperands() != 2 ||
      concat.getAxis() != (interleaved ? 4 : 3))
    return false;
  Value negated = concat.getOperand(0);
  if (auto reshape = undecided<ReshapeOp>(negated); reshape && interleaved)
    negated = reshape.getInput();
  ElementwiseOp negation = undecided(negated, Neg);
  Size half = floorDiv(sizesOf(x)[3], 2);
  int64_t step = interleaved ? 2 : 1;
  return negation && (!interleaved || sizesOf(concat).back() == 2) &&
         sliced(negation.getOperand(0), interleaved ? 1 : half, half, step) ==
             x &&
         sliced(concat.getOperand(1), 0, half, step) == x;
}

/// With the tokens before the heads, as CANN's call takes them.
static Value rotate(Expr x, Expr cos, Expr sin, bool interleaved) {
  Sizes angles = cos.sizes();
  angles.insert(angles.begin(), 4 - angles.size(), 1);
  bool swaps = angles[2] != 1 || angles[1] != x.size(1);
  auto turned = [&](Expr value) {
    return swaps ? value.transpose({0, 2, 1, 3}) : value;
  };
  Expr input = turned(x), cosines = turned(cos.reshape(angles)),
       sines = turned(sin.reshape(angles));
  return turned(x.owner->create<RotaryOp>(x.element(), input, cosines, sines,
                                          interleaved));
}

static bool formRotary(LayerRewriter &rewriter, ElementwiseOp sum,
                       ElementwiseOp kept, ElementwiseOp turned) {
  for (unsigned choice = 0; choice < 8; ++choice) {
    unsigned i = choice & 1, j = choice >> 1 & 1;
    bool interleaved = choice >> 2;
    Value x = kept.getOperand(i), cos = kept.getOperand(1 - i),
          sin = turned.getOperand(1 - j);
    if (x.getType() != sum.getType() ||
        turned.getOperand(j).getType() != sum.getType() ||
        cos.getType() != sin.getType() || dimsOf(cos).empty() ||
        sizesOf(cos).back() != sizesOf(x)[3] ||
        !sizesOf(x)[3].isMultipleOf(2) ||
        !turns(turned.getOperand(j), x, interleaved))
      continue;
    return rewriter.attempt(
        FusedLoc::get(sum.getContext(),
                      {kept.getLoc(), turned.getLoc(), sum.getLoc()}),
        sum.getResult(), [&](ExprBuilder &b) -> SmallVector<Value> {
          return {rotate(b(x), b(cos), b(sin), interleaved)};
        });
  }
  return false;
}

void tbe::formRotaries(LayerRewriter &rewriter) {
  for (RotaryOp op : rewriter.all<RotaryOp>())
    if (Sizes angles = sizesOf(op.getCos());
        angles[1] == 1 && (angles[2] != 1 || sizesOf(op)[1] != 1))
      rewriter.attempt(op.getLoc(), op.getResult(),
                       [&](ExprBuilder &b) -> SmallVector<Value> {
                         return {rotate(b(op.getInput()), b(op.getCos()),
                                        b(op.getSin()), op.getInterleaved())};
                       });
  for (ElementwiseOp sum : rewriter.all<ElementwiseOp>()) {
    if (sum.getKind() != Add || dimsOf(sum).size() != 4 ||
        !isFloat(dataTypeOf(sum)))
      continue;
    ElementwiseOp a = undecided(sum.getOperand(0), Mul),
                  b = undecided(sum.getOperand(1), Mul);
    if (a && b && !formRotary(rewriter, sum, a, b))
      formRotary(rewriter, sum, b, a);
  }
}

/// Whether the same steps compute both from the same values.
static bool isSame(Value a, Value b, int depth = 0) {
  Operation *x = a.getDefiningOp(), *y = b.getDefiningOp();
  constexpr int kDeepest = 6;
  return a == b ||
         (x && y && depth < kDeepest && x->getNumResults() == 1 &&
          x->getNumRegions() == 0 && x->getName() == y->getName() &&
          a.getType() == b.getType() &&
          x->getAttrDictionary() == y->getAttrDictionary() &&
          llvm::equal(
              x->getOperands(), y->getOperands(),
              [&](Value p, Value q) { return isSame(p, q, depth + 1); }));
}

static Value unshaped(Value value) {
  while (auto reshape = undecided<ReshapeOp>(value))
    value = reshape.getInput();
  return value;
}

/// The value that `heads` is a part of, through a norm.
static Value sourceOf(Value heads) {
  if (auto norm = undecided<NormOp>(unshaped(heads)))
    heads = norm.getInput();
  auto slice = undecided<SliceOp>(unshaped(heads));
  return slice ? slice.getInput() : Value();
}

/// Both along the heads, without a copy if they are neighbours already.
static Expr joinHeads(Expr a, Expr b) {
  auto first = undecided<SliceOp>(unshaped(a)),
       second = undecided<SliceOp>(unshaped(b));
  std::optional<int64_t> start = first ? first.getViewStart() : std::nullopt;
  Size count = product(a.sizes());
  if (!start || !second || second.getViewStart() != *start + count.dim())
    return a.concat(b, 2);
  return (*a.owner)(first.getInput())
      .reshape(Size::unknown())
      .slice(0, *start, count + product(b.sizes()))
      .reshape({1, 1, a.size(2) + b.size(2), a.size(3)});
}

void tbe::mergeRotaries(LayerRewriter &rewriter) {
  DenseMap<Value, RotaryOp> waiting;
  for (RotaryOp second : rewriter.all<RotaryOp>()) {
    Sizes sizes = sizesOf(second);
    Value source = sourceOf(second.getInput());
    if (!source || !isStatic(sizes) || sizes[0] * sizes[1] != 1 ||
        sizesOf(second.getCos())[2] != 1)
      continue;
    RotaryOp first = std::exchange(waiting[source], second);
    if (!first || first.getInterleaved() != second.getInterleaved() ||
        !isSame(first.getCos(), second.getCos()) ||
        !isSame(first.getSin(), second.getSin()))
      continue;
    waiting.erase(source);
    rewriter.attempt(
        FusedLoc::get(first.getContext(), {first.getLoc(), second.getLoc()}),
        {first, second}, [&](ExprBuilder &b) -> SmallVector<Value> {
          Expr x = joinHeads(b(first.getInput()), b(second.getInput())),
               both =
                   b.create<RotaryOp>(x.element(), x, first.getCos(),
                                      first.getSin(), first.getInterleaved());
          Size heads = sizesOf(first)[2];
          return {both.slice(2, 0, heads), both.slice(2, heads, sizes[2])};
        });
  }
}
