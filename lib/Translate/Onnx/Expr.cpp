// The steps that decompositions are written in.

#include "Node.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::onnx_import;

Expr Expr::like(double value) const {
  return node->constant(getSplat(RankedTensorType::get({}, element()), value));
}

Expr Expr::apply(ElementwiseKind kind, ArrayRef<Value> others,
                 ArrayRef<float> params) const {
  SmallVector<Value> operands = {*this};
  llvm::append_range(operands, others);
  return node->create<ElementwiseOp>(
      ElementwiseOp::resultElement(kind, getElementTypeOrSelf(operands.back())),
      kind, operands,
      params.empty() ? nullptr : node->builder.getDenseF32ArrayAttr(params));
}

Expr Expr::cast(Type to) const {
  return to == element() ? *this : node->create<CastOp>(to, *this);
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
  return node->finish(ReshapeOp::create(
      node->builder, node->typeOf(filled, element()), *this, KernelAttr()));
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
             : node->finish(ExpandOp::create(node->builder,
                                             node->typeOf(to, element()), *this,
                                             KernelAttr()));
}

Expr Expr::transpose(ArrayRef<int64_t> permutation) const {
  return llvm::equal(permutation, llvm::seq(rank()))
             ? *this
             : node->create<TransposeOp>(element(), *this, permutation);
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
             : node->create<SliceOp>(element(), *this, offsets, to, strides);
}

Expr Expr::pad(int64_t axis, const Size &low, const Size &high,
               double value) const {
  Sizes lows(rank()), highs(rank());
  lows[axis] = low;
  highs[axis] = high;
  return low == 0 && high == 0
             ? *this
             : node->create<PadOp>(element(), PadMode::Constant, *this, lows,
                                   highs, APFloat(value));
}

Expr Expr::concat(Value other, int64_t axis) const {
  return node->create<ConcatOp>(element(), ValueRange{*this, other}, axis);
}

Expr Expr::gather(Value indices, int64_t axis) const {
  return node->create<GatherOp>(element(), *this, indices, axis);
}

Expr Expr::reduce(ReduceKind kind, ArrayRef<int64_t> axes) const {
  return axes.empty() ? *this
                      : node->create<ReduceOp>(element(), kind, *this, axes);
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
    Expr b(*node, other);
    node->require(rank() >= 2 && b.rank() >= 2 &&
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
  return node->create<MatMulOp>(element(), *this, other, Value(), false,
                                transposeOther);
}

Expr onnx_import::stack(ArrayRef<Expr> parts, int64_t axis) {
  // A kernel takes few arguments.
  constexpr size_t kMostOperands = 32;
  auto level = llvm::map_to_vector(parts, [&](const Expr &part) -> Value {
    return part.flatten(axis, axis);
  });
  Node &node = *parts.front().node;
  while (level.size() > 1) {
    SmallVector<Value> joined;
    for (ArrayRef<Value> left = level; !left.empty();
         left = left.drop_front(std::min(left.size(), kMostOperands)))
      joined.push_back(
          left.size() == 1
              ? left[0]
              : node.create<ConcatOp>(parts.front().element(),
                                      left.take_front(kMostOperands), axis));
    level = std::move(joined);
  }
  return {node, level.front()};
}
