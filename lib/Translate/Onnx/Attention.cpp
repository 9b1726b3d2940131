// Attention and rotary embeddings.

#include "Dialect/IR/Decompositions/Layers.h"
#include "Node.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::onnx_import;
using enum ElementwiseKind;

static Expr swapHeads(Expr x) { return x.transpose({0, 2, 1, 3}); }

/// From batch x sequence x hidden to batch x heads x sequence x size.
static Expr splitHeads(Expr x, int64_t heads) {
  return swapHeads(x.unflatten(2, {heads, Size::unknown()}));
}

static Expr joinHeads(Expr x) { return swapHeads(x).flatten(2, 4); }

static float scaleOf(Expr queries) {
  Node &node = nodeOf(queries);
  node.require(queries.size(3).isStatic(), "the size of a head must be static");
  float scale = node.floatAttr("scale", 0);
  return scale != 0 ? scale
                    : static_cast<float>(1 / std::sqrt(queries.size(3).dim()));
}

static void hide(AttentionOptions &options, Expr keys) {
  options.hidden = options.hidden ? keys.apply(Or, options.hidden) : keys;
}

/// tbe.attention has no cap, and does not give its scores. With `stages`, this
/// also gives those before and after the cap, the masked ones, and the weights.
static Expr attendWithCap(Expr queries, Expr keys, Expr values,
                          const AttentionOptions &options,
                          SmallVector<Value> *stages = nullptr) {
  Node &node = nodeOf(queries);
  double cap = node.floatAttr("softcap", 0);
  if (cap <= 0 && !stages)
    return attend(queries, keys, values, options);
  // Scaling first keeps the product within float16.
  Expr scores = scoreHeads(queries * options.scale, keys),
       capped = cap > 0 ? (scores / cap).apply(Tanh) * cap : scores,
       biased = options.bias ? capped + node(options.bias) : capped,
       weights = softmaxOfVisible(biased, options.hidden, options.zeroRows);
  if (stages)
    *stages = {scores, capped,
               options.hidden
                   ? node(options.hidden)
                         .apply(Select, {biased.like(-INFINITY), biased})
                   : biased,
               weights};
  return weighHeads(weights, values);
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
  AttentionOptions options{.scale = scaleOf(queries),
                           .zeroRows = node.hasInput(3)};
  if (node.intAttr("is_causal", 0))
    hide(options, laterKeys(node, queries.size(2), keys.size(2), past));
  if (node.hasInput(3)) {
    Expr given = node.input(3);
    bool isBool = given.element().isInteger(1);
    // Keys that a static mask leaves off are masked.
    if (Size missing = given.rank() > 0 ? keys.size(2) - given.size(-1) : 0;
        node.opset >= 24 && missing.dim() > 0)
      given = given.pad(given.rank() - 1, 0, missing, isBool ? 0 : -INFINITY);
    if (given.rank() == 0)
      given = given.reshape(Size(1));
    Expr closed =
        isBool ? given.apply(Not) : given.apply(Equal, given.like(-INFINITY));
    hide(options, closed);
    if (!isBool)
      options.bias = closed.apply(Select, {given.like(0), given});
  }
  SmallVector<Value> stages(4);
  Expr result = attendWithCap(queries, keys, values, options,
                              node.hasOutput(3) ? &stages : nullptr);
  node.moreResults = {
      keys, values,
      stages[node.normalize(node.intAttr("qk_matmul_output_mode", 0), 4)]};
  return isJoined ? joinHeads(result) : result;
}

/// What onnxruntime's two operators share. The mask has a length for each
/// sequence, or a 0 or 1 for each key, or for each query and key.
static Value attendAsOnnxruntime(Node &node, ArrayRef<Expr> joined,
                                 size_t maskInput, size_t biasInput,
                                 bool hasPast = false) {
  int64_t heads = node.countAttr("num_heads");
  Expr queries = splitHeads(joined[0], heads),
       keys = splitHeads(joined[1], heads),
       values = splitHeads(joined[2], heads);
  Size past = 0;
  if (hasPast) {
    past = node.input(6, 4).size(2);
    keys = node.input(6).concat(keys, 2);
    values = node.input(7, 4).concat(values, 2);
    node.moreResults = {keys, values};
  }
  AttentionOptions options{.bias = node.optionalInput(biasInput),
                           .scale = scaleOf(queries)};
  double fill = node.floatAttr("mask_filter_value", -10000);
  if (node.hasInput(maskInput)) {
    Expr given = node.input(maskInput).cast(node.builder.getI64Type());
    node.require(given.rank() >= 1 && given.rank() <= 3,
                 "the mask must have rank 1 to 3");
    Expr drop = given.rank() == 1
                    ? node.range(0, keys.size(2))
                          .apply(GreaterEqual, given.reshape({keys.size(0), 1}))
                    : given.apply(LessEqual, given.like(0));
    while (drop.rank() < 4)
      drop = drop.flatten(1, 1);
    Expr lowered = drop.cast(queries.element()) * fill;
    options.bias = options.bias ? node(options.bias) + lowered : lowered;
  }
  if (node.intAttr("unidirectional", 0))
    hide(options, laterKeys(node, queries.size(2), keys.size(2), past));
  return joinHeads(attend(queries, keys, values, options));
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
  SmallVector<Expr> parts;
  Size offset = 0;
  for (size_t index : {0, 1, 2}) {
    Expr part = node.input(index, 3);
    parts.push_back(node.hasInput(3)
                        ? part + node.input(3, 1).slice(0, offset, part.size(2))
                        : part);
    offset = offset + part.size(2);
  }
  return attendAsOnnxruntime(node, parts, 4, 5, node.hasInput(6));
}

namespace {
struct Rotation {
  /// The angles are batch x sequence x pairs.
  Rotation(Expr cosines, Expr sines, bool interleaved)
      : cos(widen(cosines, interleaved)), sin(widen(sines, interleaved)),
        interleaved(interleaved) {}

  static Expr widen(Expr angles, bool interleaved) {
    return (interleaved ? stack({angles, angles}, 3).flatten(2, 4)
                        : angles.concat(angles, 2))
        .flatten(2, 2);
  }

  /// Turns the start of each head of batch x sequence x heads x size.
  Expr operator()(Expr x) const {
    Size turned = cos.size(3);
    Expr result = x.owner->create<RotaryOp>(
        x.element(), turned == x.size(3) ? x : x.slice(3, 0, turned), cos, sin,
        interleaved);
    return turned == x.size(3)
               ? result
               : result.concat(x.slice(3, turned, x.size(3) - turned), 3);
  }

  Expr cos, sin;
  bool interleaved;
};
} // namespace

static Value rotate(Node &node, Expr cos, Expr sin) {
  Expr x = node.input();
  bool isJoined = x.rank() == 3;
  node.require((isJoined || x.rank() == 4) && cos.rank() == 3 &&
                   sin.rank() == 3,
               "an input has the wrong rank");
  Size heads = node.intAttr("num_heads", 0),
       turned = node.intAttr("rotary_embedding_dim", 0);
  x = isJoined
          ? x.unflatten(
                2, {heads != 0 ? heads : floorDiv(x.size(2), cos.size(2) * 2),
                    Size::unknown()})
          : swapHeads(x);
  if (Size pairs = floorDiv(turned != 0 ? turned : x.size(3), 2);
      pairs != cos.size(2)) {
    cos = cos.slice(2, 0, pairs);
    sin = sin.slice(2, 0, pairs);
  }
  Expr result = Rotation(cos, sin, node.intAttr("interleaved", 0))(x);
  return isJoined ? result.flatten(2, 4) : swapHeads(result);
}

/// Each sequence has its own length, and its padding after it.
static Value convertGroupQueryAttention(Node &node) {
  int64_t heads = node.countAttr("num_heads"),
          shared = node.countAttr("kv_num_heads");
  node.require(node.intAttr("smooth_softmax", 0) <= 0 &&
                   !node.intAttr("qk_output", 0),
               "smooth_softmax and qk_output are not supported");
  auto operand = [&](size_t index, int64_t first, int64_t count) {
    if (node.hasInput(1))
      return node.input(index, 3).unflatten(2, {count, Size::unknown()});
    return node.input(0, 3)
        .unflatten(2, {heads + 2 * shared, Size::unknown()})
        .slice(2, first, count);
  };
  Expr queries = operand(0, 0, heads), keys = operand(1, heads, shared),
       values = operand(2, heads + shared, shared);
  Size batch = queries.size(0), tokens = queries.size(1),
       total = node.constantSize(6);
  Expr starts = node.input(5).cast(node.builder.getI64Type()).reshape(batch);
  if (tokens != 1)
    starts = (starts - node.number(tokens - 1)).apply(Maximum, starts.like(0));
  Expr places = starts.flatten(1, 1) + node.range(0, tokens);
  bool interleaved = node.intAttr("rotary_interleaved", 0);
  if (node.intAttr("do_rotary", 0)) {
    Expr positions = node.hasInput(9) ? node.input(9, 2) : places.apply(Abs);
    Rotation turn(node.input(7, 2).gather(positions, 0),
                  node.input(8, 2).gather(positions, 0), interleaved);
    queries = turn(queries);
    keys = turn(keys);
  }
  auto append = [&](size_t index, Expr added) {
    if (!node.hasInput(index))
      return swapHeads(added);
    Expr past = node.input(index, 4);
    return update(past.pad(2, 0, maxOf(total, past.size(2)) - past.size(2)),
                  swapHeads(added), starts, 2);
  };
  keys = append(3, keys);
  values = append(4, values);
  node.moreResults = {keys, values};
  queries = swapHeads(queries);
  Expr ahead =
      node.range(0, keys.size(2)) - places.reshape({batch, 1, tokens, 1});
  AttentionOptions options{.hidden = ahead.apply(Greater, ahead.like(0)),
                           .bias = node.optionalInput(10),
                           .scale = scaleOf(queries)};
  if (int64_t window = node.intAttr("local_window_size", -1); window > 0)
    hide(options, ahead.apply(LessEqual, node.number(-window)));
  return joinHeads(attendWithCap(queries, keys, values, options));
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
      convertMultiHeadAttention, "separate inputs of rank 3"};
  converters["com.microsoft.GroupQueryAttention"] = {
      convertGroupQueryAttention, "no head sinks, no quantised cache"};
  converters["com.microsoft.RotaryEmbedding"] = {[](Node &node) {
    Expr positions = node.input(1);
    // One number is the position of the first token.
    if (positions.rank() < 2)
      positions =
          positions.reshape({1, 1}) + node.range(0, node.input().size(-2));
    node.require(!node.intAttr("is_packed_batching", 0) &&
                     node.floatAttr("scale", 1) == 1,
                 "packed batches and a scale are not supported");
    return rotate(node, node.input(2, 2).gather(positions, 0),
                  node.input(3, 2).gather(positions, 0));
  }};
}
