// Attention and rotary embeddings, as matrix products and elementwise steps.

#include "Node.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::onnx_import;
using enum ElementwiseKind;

/// From batch x sequence x hidden to batch x heads x sequence x size.
static Expr splitHeads(Expr x, int64_t heads) {
  return x.unflatten(2, {heads, Size::unknown()}).transpose({0, 2, 1, 3});
}

static Expr joinHeads(Expr x) {
  return x.transpose({0, 2, 1, 3}).flatten(2, 4);
}

/// Gives each head of the queries its own copy of the head that it shares.
static Expr repeatHeads(Expr x, const Size &heads) {
  Sizes sizes = x.sizes();
  sizes.insert(sizes.begin() + 2, floorDiv(heads, sizes[1]));
  return heads == sizes[1] ? x : x.flatten(2, 2).expand(sizes).flatten(1, 3);
}

static Expr score(Expr queries, Expr keys) {
  Node &node = *queries.node;
  node.require(queries.size(3).isStatic(), "the size of a head must be static");
  float scale = node.floatAttr("scale", 0);
  // Scaling first keeps the product within float16.
  return (queries * (scale != 0 ? scale : 1 / std::sqrt(queries.size(3).dim())))
      .matmul(repeatHeads(keys, queries.size(1)), /*transposeOther=*/true);
}

/// True where a key comes at most `past` places after its query.
static Expr causalMask(Expr scores, const Size &past) {
  return scores.node->range(0, scores.size(3))
      .apply(LessEqual, scores.node->range(past, scores.size(2)).flatten(1, 1));
}

static Expr mask(Expr scores, Expr keep, double fill) {
  return keep.apply(Select, {scores, scores.like(fill)});
}

static Expr softmax(Expr scores) {
  return scores.node->create<SoftmaxOp>(scores.element(), scores, 3);
}

/// A row without an open key gets zeros, where a softmax would give NaN.
static Expr softmaxOrZeros(Expr scores, Expr given,
                           std::optional<Expr> causal) {
  bool isBool = given.element().isInteger(1);
  Expr zero = scores.like(0), closed = scores.like(-INFINITY);
  Expr open = isBool ? given : given.apply(NotEqual, closed);
  if (causal)
    open = open.apply(And, *causal);
  Expr anyOpen = open.cast(scores.element())
                     .reduce(ReduceKind::Max, open.rank() - 1)
                     .apply(Greater, zero);
  Expr bias = open.apply(
      Select, {isBool ? zero : given, anyOpen.apply(Select, {closed, zero})});
  return softmax(scores + bias) * anyOpen.cast(scores.element());
}

static Value convertAttention(Node &node) {
  bool isJoined = node.input().rank() == 3;
  auto operand = [&](size_t index, StringRef heads) {
    node.has(heads);
    return isJoined ? splitHeads(node.input(index, 3), node.countAttr(heads))
                    : node.input(index, 4);
  };
  Expr queries = operand(0, "q_num_heads"), keys = operand(1, "kv_num_heads"),
       values = operand(2, "kv_num_heads");
  node.require(!node.hasInput(6), "nonpad_kv_seqlen is not supported");
  // The kernel sums in float32.
  node.has("softmax_precision");
  Size past = 0;
  if (node.hasInput(4)) {
    past = node.input(4, 4).size(2);
    keys = node.input(4).concat(keys, 2);
    values = node.input(5, 4).concat(values, 2);
  }
  Expr scores = score(queries, keys), capped = scores;
  if (double cap = node.floatAttr("softcap", 0); cap > 0)
    capped = (scores / cap).apply(Tanh) * cap;
  std::optional<Expr> causal, given;
  if (node.intAttr("is_causal", 0))
    causal = causalMask(capped, past);
  if (node.hasInput(3)) {
    given = node.input(3).rank() > 0 ? node.input(3)
                                     : node.input(3).reshape(Size(1));
    // Keys that a static mask leaves off are masked.
    if (Size missing = keys.size(2) - given->size(-1);
        node.opset >= 24 && node.input(3).rank() > 0 && missing.dim() > 0)
      given = given->pad(given->rank() - 1, 0, missing,
                         given->element().isInteger(1) ? 0 : -INFINITY);
  }
  Expr masked = capped;
  if (given)
    masked = given->element().isInteger(1) ? mask(masked, *given, -INFINITY)
                                           : masked + *given;
  if (causal)
    masked = mask(masked, *causal, -INFINITY);
  Expr weights =
           given ? softmaxOrZeros(capped, *given, causal) : softmax(masked),
       stages[] = {scores, capped, masked, weights};
  node.moreResults = {
      keys, values,
      stages[node.normalize(node.intAttr("qk_matmul_output_mode", 0), 4)]};
  Expr result = weights.matmul(repeatHeads(values, queries.size(1)));
  return isJoined ? joinHeads(result) : result;
}

/// What onnxruntime's two operators share. The mask has a length for each
/// sequence, or a 0 or 1 for each key, or for each query and key.
static Value attendAsOnnxruntime(Node &node, ArrayRef<Expr> joined,
                                 size_t maskInput, size_t biasInput) {
  int64_t heads = node.countAttr("num_heads");
  Expr scores =
      score(splitHeads(joined[0], heads), splitHeads(joined[1], heads));
  double fill = node.floatAttr("mask_filter_value", -10000);
  if (node.hasInput(biasInput))
    scores = scores + node.input(biasInput);
  if (node.hasInput(maskInput)) {
    Expr given = node.input(maskInput).cast(node.builder.getI64Type());
    node.require(given.rank() >= 1 && given.rank() <= 3,
                 "the mask must have rank 1 to 3");
    Expr drop =
        given.rank() == 1
            ? node.range(0, scores.size(3))
                  .apply(GreaterEqual, given.reshape({scores.size(0), 1}))
            : given.apply(LessEqual, given.like(0));
    while (drop.rank() < 4)
      drop = drop.flatten(1, 1);
    scores = scores + drop.cast(scores.element()) * fill;
  }
  if (node.intAttr("unidirectional", 0))
    scores = mask(scores, causalMask(scores, 0), -INFINITY);
  return joinHeads(softmax(scores).matmul(splitHeads(joined[2], heads)));
}

static Value convertPackedAttention(Node &node) {
  node.require(!node.hasInput(4) && !node.intAttr("do_rotary", 0),
               "a past and rotary embeddings are not supported");
  Expr weights = node.input(1, 2);
  Sizes widths(ArrayRef(
      node.intsAttr("qkv_hidden_sizes", Dims(3, weights.size(1).dim() / 3))));
  node.require(widths.size() == 3, "qkv_hidden_sizes needs three entries");
  SmallVector<Expr> parts;
  Size offset = 0;
  for (const Size &width : widths) {
    parts.push_back(node.input(0, 3).matmul(weights.slice(1, offset, width)));
    if (node.hasInput(2))
      parts.back() = parts.back() + node.input(2, 1).slice(0, offset, width);
    offset = offset + width;
  }
  return attendAsOnnxruntime(node, parts, 3, 5);
}

static Value convertMultiHeadAttention(Node &node) {
  node.require(!node.hasInput(6), "a past is not supported");
  SmallVector<Expr> parts;
  Size offset = 0;
  for (size_t index : {0, 1, 2}) {
    Expr part = node.input(index, 3);
    parts.push_back(node.hasInput(3)
                        ? part + node.input(3, 1).slice(0, offset, part.size(2))
                        : part);
    offset = offset + part.size(2);
  }
  return attendAsOnnxruntime(node, parts, 4, 5);
}

/// The angles are batch x sequence x pairs.
static Value rotate(Node &node, Expr cos, Expr sin) {
  Expr x = node.input();
  node.require((x.rank() == 3 || x.rank() == 4) && cos.rank() == 3 &&
                   sin.rank() == 3,
               "an input has the wrong rank");
  int64_t headAxis = x.rank() == 3 ? 2 : 1;
  Size heads = node.intAttr("num_heads", 0),
       turned = node.intAttr("rotary_embedding_dim", 0);
  if (x.rank() == 3)
    x = x.unflatten(2,
                    {heads != 0 ? heads : floorDiv(x.size(2), cos.size(2) * 2),
                     Size::unknown()});
  Size pairs = floorDiv(turned != 0 ? turned : x.size(3), 2);
  cos = cos.slice(2, 0, pairs).flatten(headAxis, headAxis);
  sin = sin.slice(2, 0, pairs).flatten(headAxis, headAxis);
  bool interleaved = node.intAttr("interleaved", 0);
  Expr a = x.slice(3, 0, pairs, interleaved ? 2 : 1),
       b = x.slice(3, interleaved ? 1 : pairs, pairs, interleaved ? 2 : 1);
  Expr real = a * cos - b * sin, imaginary = a * sin + b * cos;
  Expr result =
      interleaved
          ? real.flatten(4, 4).concat(imaginary.flatten(4, 4), 4).flatten(3, 5)
          : real.concat(imaginary, 3);
  if (result.size(3) != x.size(3))
    result = result.concat(
        x.slice(3, result.size(3), x.size(3) - result.size(3)), 3);
  return result.reshape(node.input().sizes());
}

void onnx_import::addAttentionConverters(Converters &converters) {
  converters["Attention"] = {convertAttention, "no nonpad_kv_seqlen"};
  converters["RotaryEmbedding"] = {[](Node &node) {
    auto angles = [&](size_t index) {
      return node.hasInput(3) ? node.input(index, 2).gather(node.input(3), 0)
                              : node.input(index);
    };
    return rotate(node, angles(1), angles(2));
  }};
  converters["com.microsoft.Attention"] = {convertPackedAttention,
                                           "no past, no rotary embedding"};
  converters["com.microsoft.MultiHeadAttention"] = {
      convertMultiHeadAttention, "separate inputs of rank 3, no past"};
  converters["com.microsoft.RotaryEmbedding"] = {
      [](Node &node) {
        Expr positions = node.input(1, 2);
        return rotate(node, node.input(2, 2).gather(positions, 0),
                      node.input(3, 2).gather(positions, 0));
      },
      "a position for each token"};
}
