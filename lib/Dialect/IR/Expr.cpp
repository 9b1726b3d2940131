#include "Expr.h"

#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace tbe;

LogicalResult tbe::completeOp(Operation *op) {
  auto shaped = dyn_cast<ShapeRuleOpInterface>(op);
  return failure(failed(verify(op)) ||
                 (shaped && failed(refineResultTypes(shaped))));
}

Expr ExprBuilder::finish(Operation *op) {
  if (!isAbandoned && failed(completeOp(op)))
    abandon();
  if (!isAbandoned)
    require(hasKnownSizes(op),
            "its shape overflows, or its formula grows too long");
  for (Value result : op->getResults())
    if (!isa<RankedTensorType>(result.getType()))
      result.setType(RankedTensorType::get(
          Dims(dimsOf(op->getOperand(0)).size(), ShapedType::kDynamic),
          getElementTypeOrSelf(result)));
  return {*this, op->getResult(0)};
}

void ExprBuilder::refuse(const Twine &message) {
  builder.emitError(message);
  abandon();
}

Expr ExprBuilder::constant(ElementsAttr value) {
  return {*this, ConstantOp::create(builder, value)};
}

RankedTensorType ExprBuilder::typeOf(ArrayRef<Size> sizes, Type element) {
  if (llvm::any_of(sizes, [](const Size &size) {
        return size.bounds().max.value_or(0) < 0;
      }))
    refuse("the shape " + spell(sizes) + " has a negative dim");
  RankedTensorType type = getTensorType(sizes, element);
  if (failed(verifyTensorType(type, [&] { return builder.emitError(); })))
    abandon();
  return type;
}

Expr ExprBuilder::range(const Size &start, const Size &count, int64_t step) {
  return finish(RangeOp::create(builder, typeOf(count, builder.getI64Type()),
                                ArrayRef(start), step, KernelAttr()));
}

Expr ExprBuilder::number(const Size &value) {
  if (!value.isStatic())
    return range(value, 1).reshape({});
  return constant(DenseElementsAttr::get(
      RankedTensorType::get({}, builder.getI64Type()), value.dim()));
}

Expr Expr::like(double value) const {
  return owner->constant(getSplat(RankedTensorType::get({}, element()), value));
}

Expr Expr::apply(ElementwiseKind kind, ArrayRef<Value> others,
                 ArrayRef<float> params) const {
  SmallVector<Value> operands = {*this};
  llvm::append_range(operands, others);
  return owner->create<ElementwiseOp>(
      ElementwiseOp::resultElement(kind, getElementTypeOrSelf(operands.back())),
      kind, operands,
      params.empty() ? nullptr : owner->builder.getDenseF32ArrayAttr(params));
}

Expr Expr::cast(Type to) const {
  return to == element() ? *this : owner->create<CastOp>(to, *this);
}

Expr Expr::atLeastFloat32() const {
  return bitWidth(dataTypeOf(*this)) == 16 ? cast(owner->builder.getF32Type())
                                           : *this;
}

Expr Expr::reshape(ArrayRef<Size> to) const {
  if (sizes() == to)
    return *this;
  Sizes filled(to);
  if (Size *missing = llvm::find(filled, Size::unknown());
      missing != filled.end()) {
    *missing = 1;
    *missing = floorDiv(product(sizes()), product(filled));
  }
  return owner->finish(ReshapeOp::create(
      owner->builder, owner->typeOf(filled, element()), *this, KernelAttr()));
}

Expr Expr::flatten(int64_t first, int64_t end) const {
  Sizes to = sizes();
  Size joined = product(ArrayRef(to).slice(first, end - first));
  to.insert(to.erase(to.begin() + first, to.begin() + end), joined);
  return reshape(to);
}

Expr Expr::unflatten(int64_t axis, ArrayRef<Size> parts) const {
  Sizes to = sizes(), filled(parts);
  // Taken from this dim alone, it is known even where another is 0.
  if (Size *missing = llvm::find(filled, Size::unknown());
      missing != filled.end()) {
    *missing = 1;
    *missing = floorDiv(to[axis], product(filled));
  }
  to.insert(to.erase(to.begin() + axis), filled.begin(), filled.end());
  return reshape(to);
}

Expr Expr::expand(ArrayRef<Size> to) const {
  return sizes() == to
             ? *this
             : owner->finish(ExpandOp::create(owner->builder,
                                              owner->typeOf(to, element()),
                                              *this, KernelAttr()));
}

Expr Expr::transpose(ArrayRef<int64_t> permutation) const {
  return llvm::equal(permutation, llvm::seq(rank()))
             ? *this
             : owner->create<TransposeOp>(element(), *this, permutation);
}

Expr Expr::slice(int64_t axis, const Size &offset, const Size &size,
                 int64_t step) const {
  Sizes offsets(rank()), to = sizes();
  Dims strides(rank(), 1);
  offsets[axis] = offset;
  to[axis] = size;
  strides[axis] = step;
  return offset == 0 && step == 1 && to == sizes()
             ? *this
             : owner->create<SliceOp>(element(), *this, offsets, to, strides);
}

Expr Expr::pad(int64_t axis, const Size &low, const Size &high,
               double value) const {
  Sizes lows(rank()), highs(rank());
  lows[axis] = low;
  highs[axis] = high;
  return low == 0 && high == 0
             ? *this
             : owner->create<PadOp>(element(), PadMode::Constant, *this, lows,
                                    highs, APFloat(value));
}

Expr Expr::concat(Value other, int64_t axis) const {
  return owner->create<ConcatOp>(element(), ValueRange{*this, other}, axis);
}

Expr Expr::gather(Value indices, int64_t axis) const {
  return owner->create<GatherOp>(element(), *this, indices, axis);
}

Expr Expr::reduce(ReduceKind kind, ArrayRef<int64_t> axes) const {
  return axes.empty() ? *this
                      : owner->create<ReduceOp>(element(), kind, *this, axes);
}

Expr Expr::rootOfSquares(ReduceKind kind, ArrayRef<int64_t> axes) const {
  using enum ElementwiseKind;
  // Unscaled, the squares of ordinary values add up past float16's range.
  Expr scale = apply(Abs)
                   .reduce(ReduceKind::Max, axes)
                   .apply(Clip, {like(0x1p-14), like(0x1p15)}),
       scaled = *this / scale;
  return (scaled * scaled).reduce(kind, axes).apply(Sqrt) * scale;
}

double Expr::lowest() const {
  if (!isa<IntegerType>(element()))
    return -INFINITY;
  int bits = static_cast<int>(element().getIntOrFloatBitWidth());
  return element().isUnsignedInteger() || bits == 1 ? 0
                                                    : -std::ldexp(1, bits - 1);
}

Expr Expr::matmul(Value other, bool transposeOther) const {
  // The cube has no wider integers, and would sum narrower ones in another
  // type.
  if (!isFloat(dataTypeOf(*this)) && !element().isSignlessInteger(32)) {
    Expr b(*owner, other);
    owner->require(rank() >= 2 && b.rank() >= 2 &&
                       size(-1) == b.size(transposeOther ? -1 : -2),
                   "cannot multiply " + spell(sizes()) + " by " +
                       spell(b.sizes()));
    int64_t rows = b.rank() - 2;
    Expr terms = (transposeOther ? flatten(rank() - 1, rank() - 1)
                                 : flatten(rank(), rank())) *
                 b.flatten(rows, rows);
    int64_t depth = terms.rank() - (transposeOther ? 1 : 2);
    return terms.reduce(ReduceKind::Sum, depth).unflatten(depth, {});
  }
  return owner->create<MatMulOp>(element(), *this, other, Value(), false,
                                 transposeOther);
}

Expr tbe::stack(ArrayRef<Expr> parts, int64_t axis) {
  // A kernel takes few arguments.
  constexpr size_t kMostOperands = 32;
  auto level = llvm::map_to_vector(parts, [&](const Expr &part) -> Value {
    return part.flatten(axis, axis);
  });
  ExprBuilder &owner = *parts.front().owner;
  while (level.size() > 1) {
    SmallVector<Value> joined;
    for (ArrayRef<Value> left = level; !left.empty();
         left = left.drop_front(std::min(left.size(), kMostOperands)))
      joined.push_back(
          left.size() == 1
              ? left[0]
              : owner.create<ConcatOp>(parts.front().element(),
                                       left.take_front(kMostOperands), axis));
    level = std::move(joined);
  }
  return {owner, level.front()};
}
