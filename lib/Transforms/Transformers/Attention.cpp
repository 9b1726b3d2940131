// softmax(q x k^T) x v, with the scales, masks and casts between the steps.

#include "Dialect/IR/Decompositions/Layers.h"
#include "Patterns.h"
#include "PossibleValues.h"
#include "tbe/Layout/Cast.h"

using namespace mlir;
using namespace tbe;
using enum ElementwiseKind;

/// Beside this, no score survives a softmax.
static constexpr double kHides = -1e4;
static constexpr int64_t kSwapTokensAndHeads[] = {0, 2, 1, 3};

namespace {
/// What a match has found, from the last product back to the first.
class Match {
public:
  bool read(MatMulOp last);
  Value build(ExprBuilder &b, PossibleValues &valuesOf, bool isDecodeStep);

  SmallVector<Location> locs;

private:
  /// Like `undecided`, for a step that only the next one reads.
  template <typename Op>
  Op step(Value value) {
    Op op = undecided<Op>(value);
    return op && value.hasOneUse() ? op : nullptr;
  }
  Value skip(Operation *op, Value operand) {
    locs.push_back(op->getLoc());
    return operand;
  }
  Value skipCasts(Value value);
  Value skipScales(Value value);
  Value skipMasks(Value scores, int depth = 0);
  Expr keysOf(ExprBuilder &b);

  MatMulOp first;
  Value query, key, value;
  double scale = 1;
  bool zeroRows = false;
  SmallVector<Value> biases;
  /// A condition, whether it hides where it is true, and what it fills in.
  SmallVector<std::tuple<Value, bool, double>> selections;
};
} // namespace

static std::optional<double> scalarOf(Value value) {
  return product(sizesOf(value)) == 1 ? getSplatFloat(value) : std::nullopt;
}

Value Match::skipCasts(Value x) {
  for (CastOp cast = step<CastOp>(x);
       cast && isFloat(dataTypeOf(cast.getInput())); cast = step<CastOp>(x))
    x = skip(cast, cast.getInput());
  return x;
}

Value Match::skipScales(Value x) {
  auto op = step<ElementwiseOp>(x);
  if (!op || (op.getKind() != Mul && op.getKind() != Div))
    return x;
  for (unsigned side : {1, 0}) {
    std::optional<double> number = scalarOf(op.getOperand(side));
    if (!number || op.getOperand(1 - side).getType() != x.getType() ||
        (side == 0 && op.getKind() == Div))
      continue;
    scale *= op.getKind() == Div ? 1 / *number : *number;
    return skipScales(skip(op, op.getOperand(1 - side)));
  }
  return x;
}

/// The first product, or null.
Value Match::skipMasks(Value scores, int depth) {
  scores = skipCasts(scores);
  auto op = step<ElementwiseOp>(scores);
  constexpr int kMostMasks = 3;
  if (!op || (op.getKind() != Add && op.getKind() != Select) ||
      depth == kMostMasks) {
    scores = skipCasts(skipScales(scores));
    return step<MatMulOp>(scores) ? scores : Value();
  }
  unsigned last = op.getNumOperands() - 1;
  for (unsigned side : {last - 1, last}) {
    Value inner = op.getOperand(side),
          other = op.getOperand(2 * last - 1 - side);
    std::optional<double> fill = scalarOf(other);
    if (inner.getType() != scores.getType() ||
        (op.getKind() == Select && !(fill.value_or(0) <= kHides)))
      continue;
    Match deeper = *this;
    Value product = deeper.skipMasks(inner, depth + 1);
    if (!product)
      continue;
    *this = std::move(deeper);
    if (op.getKind() == Add)
      biases.push_back(other);
    else
      selections.emplace_back(op.getOperand(0), side == last, fill.value_or(0));
    return skip(op, product);
  }
  return {};
}

bool Match::read(MatMulOp last) {
  auto isPlain = [](MatMulOp op) {
    return !op.getBias() && !op.getTransposeLhs() &&
           dimsOf(op.getLhs()).size() == 4 && dimsOf(op.getRhs()).size() == 4 &&
           isFloat(dataTypeOf(op)) &&
           sizesOf(op.getRhs())[0] == sizesOf(op.getLhs())[0] &&
           sizesOf(op.getLhs())[1] == sizesOf(op)[1];
  };
  if (!isPlain(last) || last.getTransposeRhs())
    return false;
  Value weights = skipCasts(skip(last, last.getLhs()));
  // PyTorch turns the NaN of a row that is all hidden into zeros.
  if (auto choice = step<ElementwiseOp>(weights);
      choice && choice.getKind() == Select &&
      scalarOf(choice.getOperand(1)) == 0.0)
    if (ElementwiseOp test = undecided(choice.getOperand(0), IsNan);
        test && test.getOperand(0) == choice.getOperand(2)) {
      weights = skip(choice, choice.getOperand(2));
      zeroRows = true;
    }
  auto softmax = undecided<SoftmaxOp>(weights);
  if (!softmax || softmax.getLog() || softmax.getAxis() != 3 ||
      !weights.hasNUses(zeroRows ? 2 : 1))
    return false;
  Value product = skipMasks(skip(softmax, softmax.getInput()));
  first = undecided<MatMulOp>(product);
  if (!first || !isPlain(first))
    return false;
  query = skipScales(skip(first, first.getLhs()));
  key = skipScales(first.getRhs());
  value = last.getRhs();
  return dataTypeOf(query) == dataTypeOf(value) && std::isfinite(scale) &&
         sizesOf(key)[1] == sizesOf(value)[1];
}

/// The heads of `x`, which has the shape `sizes`, before each was repeated.
static Expr unrepeated(Expr x, const Sizes &sizes) {
  Value inner = x;
  while (auto reshape = undecided<ReshapeOp>(inner))
    inner = reshape.getInput();
  auto expand = undecided<ExpandOp>(inner);
  Sizes own = expand ? sizesOf(expand.getInput()) : Sizes();
  if (own.size() == 5 &&
      own == Sizes{sizes[0], own[1], 1, sizes[2], sizes[3]} &&
      sizesOf(expand)[1] == own[1] && sizesOf(expand)[0] == own[0] &&
      ArrayRef(sizesOf(expand)).take_back(2) == ArrayRef(own).take_back(2))
    return (*x.owner)(expand.getInput())
        .reshape({sizes[0], own[1], sizes[2], sizes[3]});
  if (own == Sizes{sizes[0], 1, sizes[2], sizes[3]} && sizesOf(expand) == sizes)
    return (*x.owner)(expand.getInput());
  return x.reshape(sizes);
}

/// With heads first, and their elements last.
Expr Match::keysOf(ExprBuilder &b) {
  Sizes sizes = sizesOf(key);
  if (first.getTransposeRhs())
    return unrepeated(b(key), sizes);
  std::swap(sizes[2], sizes[3]);
  // PyTorch's exporter transposes with the batch and the heads as one dim.
  auto reshape = undecided<ReshapeOp>(key);
  auto transpose = undecided<TransposeOp>(reshape ? reshape.getInput() : key);
  if (transpose && reshape &&
      transpose.getPermutation() == ArrayRef<int64_t>{0, 2, 1} &&
      ArrayRef(sizesOf(transpose.getInput())).take_back(2) ==
          ArrayRef(sizes).take_back(2))
    return unrepeated(b(transpose.getInput()), sizes);
  if (!transpose || reshape)
    return b(key).transpose({0, 1, 3, 2});
  Dims order(transpose.getPermutation());
  std::swap(order[2], order[3]);
  return unrepeated(b(transpose.getInput()).transpose(order), sizes);
}

/// `x` with its tokens before its heads, if that takes no kernel. Else null.
static Value withTokensFirst(Value x) {
  if (auto reshape = undecided<ReshapeOp>(x))
    if (Value inner = reshape.getInput(); inner.getType() == x.getType())
      x = inner;
  auto transpose = undecided<TransposeOp>(x);
  return transpose &&
                 transpose.getPermutation() == ArrayRef(kSwapTokensAndHeads)
             ? transpose.getInput()
             : Value();
}

/// `x`, with two reshapes in a row as one, or none.
static Expr simplified(Expr x) {
  auto outer = undecided<ReshapeOp>(x);
  auto inner = undecided<ReshapeOp>(outer ? outer.getInput() : Value());
  return inner ? (*x.owner)(inner.getInput()).reshape(x.sizes()) : x;
}

Value Match::build(ExprBuilder &b, PossibleValues &valuesOf,
                   bool isDecodeStep) {
  Expr q = b(query), k = simplified(keysOf(b)),
       v = simplified(unrepeated(b(value), sizesOf(value)));
  if (k.size(1) != v.size(1))
    return {};
  AttentionOptions options{.scale = static_cast<float>(scale)};
  auto hide = [&](Expr hidden) {
    options.hidden = options.hidden ? hidden.apply(Or, options.hidden) : hidden;
  };
  auto add = [&](Expr bias) {
    bias = bias.cast(q.element());
    options.bias = options.bias ? bias + b(options.bias) : bias;
  };
  // A finite mask leaves a row that it covers whole with even weights. In a
  // step of decoding, a token always sees itself.
  auto hides = [&](double number) {
    return number == -INFINITY || (isDecodeStep && number <= kHides);
  };
  for (auto [condition, whereTrue, fill] : selections) {
    Expr hidden = whereTrue ? b(condition) : b(condition).apply(Not);
    if (hides(fill))
      hide(hidden);
    else
      add(hidden.apply(
          Select,
          {q.like(q.element().isF16() ? std::max(fill, -double{kLargestFloat16})
                                      : fill),
           q.like(0)}));
  }
  for (Value given : biases) {
    Expr bias = b(given);
    PossibleValues::Numbers numbers = valuesOf(given);
    if (!numbers.empty() && llvm::all_of(numbers, [&](double number) {
          return number == 0 || hides(number);
        })) {
      hide(bias.apply(Less, bias.like(-1)));
    } else if (zeroRows &&
               (numbers.empty() || llvm::is_contained(numbers, -INFINITY))) {
      Expr hidden = bias.apply(Equal, bias.like(-INFINITY));
      hide(hidden);
      add(hidden.apply(Select, {bias.like(0), bias}));
    } else {
      add(bias);
    }
  }
  options.zeroRows = options.hidden && !isDecodeStep;

  Value tokens[] = {withTokensFirst(q), withTokensFirst(k), withTokensFirst(v)};
  if (llvm::is_contained(tokens, Value()))
    return attend(q, k, v, options);
  options.headsFirst = false;
  return attend(b(tokens[0]), b(tokens[1]), b(tokens[2]), options)
      .transpose(kSwapTokensAndHeads);
}

/// Exporters repeat the keys and values even for an op that can share them.
static void shareHeads(LayerRewriter &rewriter, AttentionOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  ExprBuilder b(builder);
  Expr k = unrepeated(b(op.getKey()), sizesOf(op.getKey())),
       v = unrepeated(b(op.getValue()), sizesOf(op.getValue()));
  if (k.size(1) == v.size(1)) {
    op.getKeyMutable().set(simplified(k));
    op.getValueMutable().set(simplified(v));
  }
  rewriter.noteChange();
}

void tbe::formAttention(LayerRewriter &rewriter) {
  for (AttentionOp op : rewriter.all<AttentionOp>())
    if (op.getHeadsFirst())
      shareHeads(rewriter, op);
  PossibleValues valuesOf;
  bool decodes = rewriter.function->hasAttr(TbeDialect::kCacheLengthAttr);
  for (MatMulOp last : rewriter.all<MatMulOp>())
    if (Match match; match.read(last))
      rewriter.attempt(
          FusedLoc::get(last.getContext(),
                        llvm::to_vector(llvm::reverse(match.locs))),
          last.getResult(), [&](ExprBuilder &b) {
            Value result =
                match.build(b, valuesOf, decodes && sizesOf(last)[2] == 1);
            return result ? SmallVector<Value>{result} : SmallVector<Value>();
          });
}
