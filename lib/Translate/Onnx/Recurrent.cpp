// Recurrent layers, one step of time after another.

#include "HostSteps.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::onnx_import;
using enum ElementwiseKind;

/// How often to unroll a sequence of `length`: as for the longest that it can
/// be.
static int64_t mostSteps(Node &node, const Size &length) {
  std::optional<int64_t> most = length.bounds().max;
  node.require(most && *most > 0 && *most <= kMostSteps,
               "it is unrolled, so its " + length.str() +
                   " steps need a bound from 1 to " + Twine(kMostSteps) +
                   "; give one with --input-shape");
  return most.value_or(0);
}

namespace {
using Activation = std::function<Expr(Expr)>;

/// One direction of a layer. States and gates are batch x hidden.
struct Cell {
  int64_t hidden;
  Expr recurrence;
  /// Null if there is none.
  Value recurrenceBias, peepholes;
  ArrayRef<Activation> activations;

  Expr gate(Expr all, int64_t index, int64_t count = 1) const {
    return all.slice(all.rank() - 1, index * hidden, count * hidden);
  }
  /// The share of `state` in `count` gates, with its bias.
  Expr feed(Expr state, int64_t first, int64_t count) const {
    Node &node = nodeOf(state);
    return node.create<MatMulOp>(
        state.element(), state,
        recurrence.slice(0, first * hidden, count * hidden),
        recurrenceBias ? gate({node, recurrenceBias}, first, count) : Value(),
        false, true);
  }
};

/// Gives the next states, from the input's share of the gates and the last
/// ones.
using Step =
    function_ref<SmallVector<Expr>(const Cell &, Expr, ArrayRef<Expr>)>;
} // namespace

static SmallVector<Activation>
readActivations(Node &node, ArrayRef<StringRef> defaults, int64_t directions) {
  SmallVector<std::string> names = node.stringsAttr("activations");
  for (int64_t left = names.empty() ? directions : 0; left > 0; --left)
    llvm::append_range(names,
                       llvm::map_range(defaults, std::mem_fn(&StringRef::str)));
  node.require(names.size() >= defaults.size() * directions,
               "it has too few activations");
  SmallVector<float> alphas = node.floatsAttr("activation_alpha"),
                     betas = node.floatsAttr("activation_beta");
  // Only those that have a parameter take the next one.
  auto next = [](SmallVector<float> &values, float fallback) {
    if (values.empty())
      return fallback;
    float first = values.front();
    values.erase(values.begin());
    return first;
  };
  SmallVector<Activation> all;
  for (StringRef name : names) {
    auto is = [&](StringRef other) { return name.equals_insensitive(other); };
    auto add = [&](ElementwiseKind kind,
                   const SmallVector<float> &params = {}) {
      all.emplace_back([=](Expr x) { return x.apply(kind, {}, params); });
    };
    if (is("Sigmoid") || is("Tanh") || is("Relu") || is("Softplus"))
      add(is("Sigmoid") ? Sigmoid
          : is("Tanh")  ? Tanh
          : is("Relu")  ? Relu
                        : Softplus);
    else if (is("LeakyRelu") || is("Elu"))
      add(is("Elu") ? Elu : LeakyRelu, {next(alphas, is("Elu") ? 1 : 0.01F)});
    else if (is("HardSigmoid"))
      add(HardSigmoid, {next(alphas, 0.2F), next(betas, 0.5F)});
    else if (is("Softsign"))
      all.emplace_back([](Expr x) { return x / (x.apply(Abs) + 1); });
    else
      node.refuse("the activation '" + name + "' is not supported");
  }
  return all;
}

static Expr clipped(Expr x) {
  float limit = nodeOf(x).floatAttr("clip", INFINITY);
  return limit == INFINITY ? x : x.apply(Clip, {x.like(-limit), x.like(limit)});
}

static Value convertLayer(Node &node, int64_t gates,
                          ArrayRef<StringRef> defaults, size_t numStates,
                          Step step) {
  std::string direction = node.stringAttr("direction", "forward");
  node.require(
      llvm::is_contained({"forward", "reverse", "bidirectional"}, direction),
      "direction '" + direction + "' is unknown");
  int64_t directions = direction == "bidirectional" ? 2 : 1;
  bool batchFirst = node.intAttr("layout", 0);
  // Before opset 7, it said whether Y is wanted.
  node.has("output_sequence");
  auto timeFirst = [&](Expr x) {
    return batchFirst ? x.transpose({1, 0, 2}) : x;
  };
  Expr x = timeFirst(node.input(0, 3)), weights = node.input(1, 3),
       recurrence = node.input(2, 3);
  int64_t hidden = node.countAttr("hidden_size", recurrence.size(2).dim());
  node.require(
      isFloat(dataTypeOf(x)) && weights.size(0) == directions &&
          weights.size(1) == gates * hidden &&
          recurrence.sizes() == Sizes{directions, gates * hidden, hidden},
      "it needs floats, and weights for " + Twine(directions) +
          " direction(s) of " + Twine(gates) + " x " + Twine(hidden) + " rows");
  SmallVector<Activation> activations =
      readActivations(node, defaults, directions);
  Size length = x.size(0), batch = x.size(1);
  int64_t most = length.bounds().max.value_or(0);
  bool unrolls = most > 0 && most <= kMostSteps;
  Size steps = unrolls ? most : length;
  x = x.pad(0, 0, steps - length);

  // Past its own length, a sequence keeps its state.
  std::optional<Expr> lengths;
  if (node.hasInput(4))
    lengths = node.input(4, 1).flatten(1, 1);
  else if (length != steps)
    lengths = node.ints(length, {1, 1}).cast(node.builder.getI32Type());
  auto isLive = [&](const Size &time) {
    return lengths->apply(Greater,
                          node.ints(time, {}).cast(lengths->element()));
  };

  SmallVector<Expr> outputs;
  SmallVector<SmallVector<Expr>> lasts(numStates);
  for (int64_t side = 0; side < directions; ++side) {
    auto own = [&](Expr both) {
      return both.slice(0, side, 1).unflatten(0, {});
    };
    Cell cell{hidden, own(recurrence)};
    cell.activations =
        ArrayRef(activations).slice(side * defaults.size(), defaults.size());
    Value bias;
    if (node.hasInput(3)) {
      bias = cell.gate(own(node.input(3, 2)), 0, gates);
      cell.recurrenceBias = cell.gate(own(node.input(3, 2)), gates, gates);
    }
    if (numStates == 2 && node.hasInput(7))
      cell.peepholes = own(node.input(7, 2));
    Expr fed = node.create<MatMulOp>(x.element(), x.flatten(0, 2), own(weights),
                                     bias, false, true)
                   .unflatten(0, {steps, batch});
    SmallVector<Expr> states;
    for (size_t index = 5; index < 5 + numStates; ++index)
      states.push_back(node.hasInput(index)
                           ? own(timeFirst(node.input(index, 3)))
                           : x.like(0).expand({batch, hidden}));
    bool reverses = side == 1 || direction == "reverse";
    auto advance = [&](const Size &count, ArrayRef<Expr> before) {
      Size time = reverses ? steps - 1 - count : count;
      SmallVector<Expr> next =
          step(cell, fed.slice(0, time, 1).unflatten(0, {}), before);
      LoopStep result{1, next, {next[0]}};
      if (lengths && (node.hasInput(4) || time.dim() >= length.bounds().min))
        for (auto [state, last] : llvm::zip_equal(result.carried, before))
          state = isLive(time).apply(Select, {state, last});
      return result;
    };
    Expr all = x;
    if (unrolls) {
      SmallVector<Expr> results;
      for (int64_t count = 0; count < steps.dim(); ++count) {
        LoopStep next = advance(count, states);
        states = next.carried;
        results.push_back(next.rows[0]);
      }
      if (reverses)
        std::ranges::reverse(results);
      all = stack(results, 0);
    } else {
      states = repeat(node, steps, 1, states,
                      [&](const Size &count, ArrayRef<Expr> before) {
                        LoopStep next = advance(count, before);
                        next.rows[0] = next.rows[0].flatten(0, 0);
                        return next;
                      });
      all = states.pop_back_val();
      if (reverses)
        all = all.gather(node.range(steps - 1, steps, -1), 0);
    }
    if (node.hasInput(4))
      all = lengths
                ->apply(Greater, node.range(0, steps)
                                     .cast(lengths->element())
                                     .reshape({steps, 1, 1}))
                .apply(Select, {all, x.like(0)});
    outputs.push_back(all.slice(0, 0, length));
    for (auto [last, state] : llvm::zip_equal(lasts, states))
      last.push_back(node.hasInput(4)
                         ? isLive(0).apply(Select, {state, x.like(0)})
                         : state);
  }
  for (ArrayRef<Expr> last : lasts)
    node.moreResults.push_back(timeFirst(stack(last, 0)));
  Expr result = stack(outputs, 1);
  return batchFirst ? result.transpose({2, 0, 1, 3}) : result;
}

static SmallVector<Expr> stepRnn(const Cell &cell, Expr fed,
                                 ArrayRef<Expr> states) {
  return {cell.activations[0](clipped(fed + cell.feed(states[0], 0, 1)))};
}

/// The gates are update, reset and candidate.
static SmallVector<Expr> stepGru(const Cell &cell, Expr fed,
                                 ArrayRef<Expr> states) {
  Expr state = states[0];
  bool resetsLast = nodeOf(fed).intAttr("linear_before_reset", 0);
  Expr own = cell.feed(state, 0, resetsLast ? 3 : 2);
  Expr both =
      cell.activations[0](clipped(cell.gate(fed, 0, 2) + cell.gate(own, 0, 2)));
  Expr update = cell.gate(both, 0), reset = cell.gate(both, 1);
  Expr candidate = cell.activations[1](clipped(
      cell.gate(fed, 2) + (resetsLast ? reset * cell.gate(own, 2)
                                      : cell.feed(reset * state, 2, 1))));
  return {candidate + update * (state - candidate)};
}

/// The gates are input, output, forget and candidate.
static SmallVector<Expr> stepLstm(const Cell &cell, Expr fed,
                                  ArrayRef<Expr> states) {
  Node &node = nodeOf(fed);
  Expr all = fed + cell.feed(states[0], 0, 4);
  auto open = [&](int64_t index, Expr memory) {
    Expr sum = cell.gate(all, index);
    if (cell.peepholes)
      sum = sum + memory * cell.gate({node, cell.peepholes}, index);
    return cell.activations[0](clipped(sum));
  };
  Expr input = open(0, states[1]), forget = node.intAttr("input_forget", 0)
                                                ? input.like(1) - input
                                                : open(2, states[1]);
  Expr memory = forget * states[1] +
                input * cell.activations[1](clipped(cell.gate(all, 3)));
  return {open(1, memory) * cell.activations[2](memory), memory};
}

static Value convertLinearAttention(Node &node) {
  std::string rule = node.stringAttr("update_rule", "gated_delta");
  node.require(
      llvm::is_contained({"linear", "gated", "delta", "gated_delta"}, rule),
      "update_rule '" + rule + "' is unknown");
  bool decays = rule.starts_with("gated"), corrects = rule.ends_with("delta");
  int64_t heads = node.countAttr("kv_num_heads"),
          queryHeads = node.countAttr("q_num_heads");
  node.require(queryHeads % heads == 0,
               "q_num_heads is no multiple of kv_num_heads");
  // It only tunes other implementations.
  node.has("chunk_size");
  Type element = node.input().element(), wide = node.builder.getF32Type();
  Size batch = node.input(0, 3).size(0), length = node.input().size(1);
  int64_t steps = mostSteps(node, length);
  // Steps of zeros leave the state as it is.
  auto read = [&](size_t index, ArrayRef<Size> parts) {
    return node.input(index, 3)
        .cast(wide)
        .pad(1, 0, steps - length)
        .unflatten(2, parts);
  };
  Expr queries = read(0, {heads, queryHeads / heads, Size::unknown()}),
       keys = read(1, {heads, 1, Size::unknown()}),
       values = read(2, {heads, 1, Size::unknown()});
  Expr decay = decays ? read(4, {heads, Size::unknown(), 1}).apply(Exp) : keys,
       rate = corrects ? read(5, {Size::unknown(), 1, 1}) : keys;
  Expr state =
      node.hasInput(3)
          ? node.input(3, 4).cast(wide)
          : keys.like(0).expand({batch, heads, keys.size(-1), values.size(-1)});
  SmallVector<Expr> results;
  for (int64_t time = 0; time < steps; ++time) {
    auto now = [&](Expr all) { return all.slice(1, time, 1).unflatten(1, {}); };
    Expr key = now(keys), value = now(values);
    if (decays)
      state = state * now(decay);
    if (corrects)
      value = now(rate) * (value - key.matmul(state));
    state = state + key.reshape({batch, heads, key.size(-1), 1}) * value;
    results.push_back(now(queries).matmul(state).flatten(1, 4));
  }
  double scale = node.floatAttr("scale", 0);
  node.require(keys.size(-1).isStatic(), "the size of a head must be static");
  node.moreResults = {
      state.cast(node.hasInput(3) ? node.input(3).element() : element)};
  return (stack(results, 1).slice(1, 0, length) *
          (scale != 0 ? scale : 1 / std::sqrt(keys.size(-1).dim())))
      .cast(element);
}

static Value convertCausalConv(Node &node) {
  Expr x = node.input(0, 3), filter = node.input(1, 3);
  std::string activation = node.stringAttr("activation", "none");
  node.require(llvm::is_contained({"none", "silu", "swish"}, activation),
               "the activation '" + activation + "' is not supported");
  node.require(isFloat(dataTypeOf(x)) && filter.size(0).isStatic() &&
                   filter.size(0) != 0,
               "it needs floats, and a static number of channels");
  Size kept = filter.size(2) - 1;
  Expr all =
      node.hasInput(3) ? node.input(3, 3).concat(x, 2) : x.pad(2, kept, 0);
  node.moreResults = {all.slice(2, x.size(2), kept)};
  Expr y =
      node.create<ConvOp>(x.element(), all.flatten(2, 2), filter.flatten(2, 2),
                          node.optionalInput(2), DenseI64ArrayAttr(),
                          DenseI64ArrayAttr(), DenseI64ArrayAttr(),
                          node.builder.getI64IntegerAttr(filter.size(0).dim()))
          .unflatten(2, {});
  return activation == "none" ? y : y.apply(Swish, {}, 1.0F);
}

void onnx_import::addRecurrentConverters(Converters &converters) {
  converters["RNN"] = {
      [](Node &node) { return convertLayer(node, 1, {"Tanh"}, 1, stepRnn); }};
  converters["GRU"] = {[](Node &node) {
    return convertLayer(node, 3, {"Sigmoid", "Tanh"}, 1, stepGru);
  }};
  converters["LSTM"] = {[](Node &node) {
    return convertLayer(node, 4, {"Sigmoid", "Tanh", "Tanh"}, 2, stepLstm);
  }};
  converters["LinearAttention"] = {convertLinearAttention,
                                   "unrolled, so the steps need a bound"};
  converters["CausalConvWithState"] = {convertCausalConv};
}
