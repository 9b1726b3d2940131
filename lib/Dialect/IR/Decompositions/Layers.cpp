#include "Layers.h"

using namespace mlir;
using namespace tbe;
using enum ElementwiseKind;

static Expr withRank4(Expr x) {
  Sizes sizes = x.sizes();
  sizes.insert(sizes.begin(), 4 - std::min<size_t>(sizes.size(), 4), 1);
  return x.reshape(sizes);
}

Expr tbe::laterKeys(ExprBuilder &builder, const Size &queries, const Size &keys,
                    const Size &past) {
  return builder.range(0, keys).apply(
      Greater, builder.range(past, queries).flatten(1, 1));
}

Expr tbe::attend(Expr query, Expr key, Expr value, AttentionOptions options) {
  ExprBuilder &b = *query.owner;
  int64_t headAxis = options.headsFirst ? 1 : 2;
  Size batch = query.size(0), heads = query.size(headAxis),
       queries = query.size(3 - headAxis), keys = key.size(3 - headAxis);
  if (options.causal && queries != 1) {
    Expr later = laterKeys(b, queries, keys, keys - queries);
    options.hidden = options.hidden ? later.apply(Or, options.hidden) : later;
  }
  if (options.hidden) {
    Expr hidden = withRank4(b(options.hidden));
    options.hidden =
        hidden.expand({batch, hidden.size(1) == 1 ? 1 : heads, queries, keys});
  }
  if (options.bias)
    options.bias =
        withRank4(b(options.bias)).expand({batch, heads, queries, keys});
  return b.create<AttentionOp>(query.element(), query, key, value,
                               options.hidden, options.bias,
                               APFloat(options.scale), options.headsFirst,
                               /*causal=*/false, options.zeroRows);
}

/// `x` times `shared`, each of whose heads serves a run of those of `x`.
static Expr multiplyHeads(Expr x, Expr shared, bool transposes) {
  Size group = floorDiv(x.size(1), shared.size(1));
  Expr result =
      x.reshape({x.size(0), shared.size(1), group * x.size(2), x.size(3)})
          .matmul(shared, transposes);
  return result.reshape({x.size(0), x.size(1), x.size(2), result.size(3)});
}

Expr tbe::scoreHeads(Expr query, Expr key) {
  return multiplyHeads(query, key, /*transposes=*/true);
}

Expr tbe::weighHeads(Expr weights, Expr value) {
  return multiplyHeads(weights, value, /*transposes=*/false);
}

Expr tbe::softmaxOfVisible(Expr scores, Value hidden, bool zeroRows) {
  ExprBuilder &b = *scores.owner;
  auto softmax = [&](Value mask) {
    Expr kept =
        mask ? b(mask).apply(Select, {scores.like(-INFINITY), scores}) : scores;
    return b.create<SoftmaxOp>(kept.element(), kept, kept.rank() - 1);
  };
  if (!hidden || !zeroRows)
    return softmax(hidden);
  Expr seesAny = b(hidden).apply(Not).cast(scores.element());
  seesAny = seesAny.reduce(ReduceKind::Max, seesAny.rank() - 1);
  return softmax(seesAny.apply(Greater, scores.like(0)).apply(And, hidden)) *
         seesAny;
}

/// `value`, which may be null, before it was broadcast.
static Value unexpanded(Value value) {
  auto expand = value ? value.getDefiningOp<ExpandOp>() : nullptr;
  return expand && dimsOf(expand.getInput()).size() == 4 ? expand.getInput()
                                                         : value;
}

Decomposition AttentionOp::decompose(ExprBuilder &b) {
  Sizes scores = getScoreSizes();
  bool masksEachHead = getHidden() && sizesOf(getHidden())[1] != 1;
  if (getCausal() || (!hasWholeMasks() && !masksEachHead))
    return {{attend(b(getQuery()), b(getKey()), b(getValue()),
                    {getHidden(), getBias(), getScale().convertToFloat(),
                     getHeadsFirst(), getCausal(), getZeroRows()})}};
  auto turned = [&](Value x) {
    return getHeadsFirst() ? b(x) : b(x).transpose({0, 2, 1, 3});
  };
  // Scaling first keeps the product within float16.
  Expr sums = scoreHeads(turned(getQuery()) * getScale().convertToDouble(),
                         turned(getKey()));
  if (getBias())
    sums = sums + b(unexpanded(getBias()));
  Expr weights = softmaxOfVisible(sums, unexpanded(getHidden()), getZeroRows());
  return {{turned(weighHeads(weights, turned(getValue())))}};
}

Decomposition RotaryOp::decompose(ExprBuilder &b) {
  Expr x = b(getInput());
  Size half = floorDiv(x.size(3), 2);
  Expr pairs = getInterleaved() ? x.unflatten(3, {half, 2}) : x;
  int64_t axis = pairs.rank() - 1;
  Size length = getInterleaved() ? 1 : half;
  Expr turned = pairs.slice(axis, length, length)
                    .apply(Neg)
                    .concat(pairs.slice(axis, 0, length), axis)
                    .reshape(x.sizes());
  return {{x * b(getCos()) + turned * b(getSin())}};
}

Decomposition SwiGluOp::decompose(ExprBuilder &b) {
  Expr x = b(getInput());
  Size half = floorDiv(x.size(-1), 2);
  return {{x.slice(x.rank() - 1, 0, half).apply(Swish, {}, 1) *
           x.slice(x.rank() - 1, half, half)}};
}

Decomposition AddNormOp::decompose(ExprBuilder &b) {
  Expr sum = b(getLhs()) + b(getRhs());
  Type wide = b.builder.getF32Type(),
       statistic = UnrankedTensorType::get(getShift() ? sum.element() : wide);
  auto norm =
      NormOp::create(b.builder, sum.getType(),
                     SmallVector<Type>(getStatistics().size(), statistic),
                     getShift() ? NormKind::Layer : NormKind::Rms, sum,
                     getScale(), getShift(), getEpsilon(), KernelAttr());
  SmallVector<Value> results = {b.finish(norm), sum,
                                b(norm.getStatistics()[0]).cast(wide)};
  if (getShift())
    results.push_back(
        (b(norm.getStatistics()[1]).cast(wide) + getEpsilon().convertToDouble())
            .apply(Sqrt)
            .apply(Reciprocal));
  return results;
}

Expr tbe::update(Expr dest, Expr updates, Expr starts, int64_t axis) {
  return dest.owner->finish(UpdateOp::create(dest.owner->builder,
                                             dest.getType(), dest, updates,
                                             starts, axis, KernelAttr()));
}

Decomposition UpdateOp::decompose(ExprBuilder &b) {
  Expr updates = b(getUpdates());
  int64_t axis = getAxisAttr().getInt();
  auto along = [&](Expr values, int64_t own) {
    Sizes sizes(updates.rank(), 1);
    sizes[own] = values.size(0);
    return values.reshape(sizes);
  };
  Expr places = along(b.range(0, updates.size(axis)), axis) +
                along(b(getStarts()).cast(b.builder.getI64Type()), 0);
  return {
      {b.create<ScatterOp>(updates.element(), ScatterKind::Replace, getDest(),
                           places.expand(updates.sizes()), updates, axis)}};
}

Decomposition DequantMatMulOp::decompose(ExprBuilder &b) {
  Expr x = b(getInput()), weight = b(getWeight());
  // CANN's call takes no more columns than 16 bits can count.
  constexpr int64_t kPart = 1 << 15;
  if (int64_t rows = weight.size(0).dim(); rows > UINT16_MAX) {
    SmallVector<Value> parts;
    for (int64_t first = 0; first < rows; first += kPart) {
      auto part = [&](Value whole) -> Value {
        return whole ? b(whole).slice(0, first, std::min(kPart, rows - first))
                     : Value();
      };
      Value weights = part(weight), scales = part(getScales()),
            offsets = part(getOffsets()), bias = part(getBias());
      parts.push_back(b.create<DequantMatMulOp>(x.element(), x, weights, scales,
                                                offsets, bias, getBits(),
                                                getGroup()));
    }
    return {{b.create<ConcatOp>(x.element(), parts, x.rank() - 1)}};
  }
  // Every level is exact in every float type.
  double count = std::ldexp(1, static_cast<int>(getBits()));
  Expr levels = weight.cast(x.element());
  if (getBits() == 4) {
    Expr high = (levels / count).apply(Floor);
    levels = stack({levels - high * count, high}, 2).flatten(1, 3);
  }
  levels = levels - (levels / (count / 2)).apply(Floor) * count;
  Size depth = levels.size(1), groups = sizesOf(getScales())[1],
       group = minOf(getGroupAttr().getInt(), depth);
  levels =
      levels.pad(1, 0, groups * group - depth).unflatten(1, {groups, group});
  if (getOffsets())
    levels = levels + b(getOffsets()).flatten(2, 2);
  Expr matrix =
      (levels * b(getScales()).flatten(2, 2)).flatten(1, 3).slice(1, 0, depth);
  Expr result = b.create<MatMulOp>(x.element(), x.flatten(0, x.rank() - 1),
                                   matrix, getBias(), false, true);
  return {{result.reshape(sizesOf(getResult()))}};
}
