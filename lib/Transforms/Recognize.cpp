#include "Analysis/Stages.h"
#include "tbe/Transforms/Passes.h"

#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

#include <numbers>

namespace tbe {
#define GEN_PASS_DEF_RECOGNIZEPASS
#include "tbe/Transforms/Passes.h.inc"
} // namespace tbe

using namespace mlir;
using namespace tbe;
using enum ElementwiseKind;

/// No pattern is spelled in more steps than this.
static constexpr int kDeepest = 6;

/// The statistics of a single row are reshaped into scalars.
static Value unshaped(Value value) {
  auto reshape = value ? value.getDefiningOp<ReshapeOp>() : nullptr;
  return reshape && isUndecided(reshape) && product(sizesOf(value)) == 1
             ? reshape.getInput()
             : value;
}

/// The op of this kind that gives `value`, if a rewrite may replace it.
static ElementwiseOp definedBy(Value value, ElementwiseKind kind) {
  auto op = value ? unshaped(value).getDefiningOp<ElementwiseOp>() : nullptr;
  return op && op.getKind() == kind && isUndecided(op) ? op : nullptr;
}

static std::optional<double> scalarOf(Value value) {
  return product(sizesOf(value)) == 1 ? getSplatFloat(value) : std::nullopt;
}

/// Exporters round constants, some to float16.
static bool isNear(double actual, double expected) {
  return std::abs(actual - expected) <= 1e-3 * std::abs(expected);
}

/// Splits a sum of something and a number. Null for anything else.
static std::pair<Value, double> splitSum(Value value) {
  for (unsigned side : {0, 1})
    if (ElementwiseOp add = definedBy(value, Add))
      if (std::optional<double> number = scalarOf(add.getOperand(side)))
        return {add.getOperand(1 - side), *number};
  return {};
}

namespace {
/// A tree of multiplications and divisions, flattened.
struct Product {
  explicit Product(Value root) { add(root, /*inverse=*/false, 0); }

  void add(Value value, bool inverse, int depth) {
    auto op = unshaped(value).getDefiningOp<ElementwiseOp>();
    bool opens = op && isUndecided(op) && depth < kDeepest &&
                 (depth == 0 || value.hasOneUse());
    if (std::optional<double> number = scalarOf(value)) {
      coefficient *= inverse ? 1 / *number : *number;
    } else if (opens && (op.getKind() == Mul || op.getKind() == Div)) {
      add(op.getOperand(0), inverse, depth + 1);
      add(op.getOperand(1), inverse != (op.getKind() == Div), depth + 1);
    } else if (opens && op.getKind() == Reciprocal) {
      add(op.getOperand(0), !inverse, depth + 1);
    } else if (opens && op.getKind() == Pow &&
               scalarOf(op.getOperand(1)) == 2.0) {
      (inverse ? divisors : factors).append(2, op.getOperand(0));
    } else {
      (inverse ? divisors : factors).push_back(value);
    }
  }

  double coefficient = 1;
  SmallVector<Value, 2> factors, divisors;
};

/// The coefficients of 1, x, x^2 and x^3. NaN stands for anything else.
using Cubic = std::array<double, 4>;
} // namespace

static Cubic multiply(const Cubic &a, const Cubic &b) {
  Cubic result = {};
  for (size_t i = 0; i < a.size(); ++i)
    for (size_t j = 0; j < b.size(); ++j)
      if (i + j < result.size())
        result[i + j] += a[i] * b[j];
      else if (a[i] * b[j] != 0)
        return {NAN};
  return result;
}

static Cubic cubicOf(Value value, Value x, int depth = 0) {
  if (std::optional<double> number = scalarOf(value); number || value == x)
    return number ? Cubic{*number} : Cubic{0, 1};
  auto op = value.getDefiningOp<ElementwiseOp>();
  if (!op || op.getNumOperands() != 2 || depth == kDeepest)
    return {NAN};
  Cubic a = cubicOf(op.getOperand(0), x, depth + 1),
        b = cubicOf(op.getOperand(1), x, depth + 1);
  double number = scalarOf(op.getOperand(1)).value_or(NAN);
  if (op.getKind() == Add)
    return {a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]};
  if (op.getKind() == Mul || op.getKind() == Div)
    return multiply(a, op.getKind() == Mul ? b : Cubic{1 / number});
  if (op.getKind() == Pow && (number == 2 || number == 3))
    return multiply(multiply(a, a), number == 2 ? Cubic{1} : a);
  return {NAN};
}

/// Whether `gate` is `1 + kind(cubic(x))`.
static bool isGate(Value gate, Value x, ElementwiseKind kind,
                   const Cubic &cubic) {
  auto [inner, one] = splitSum(gate);
  ElementwiseOp op = definedBy(inner, kind);
  return op && one == 1 && inner.hasOneUse() &&
         llvm::equal(cubicOf(op.getOperand(0), x), cubic, isNear);
}

/// The mean that gives `value`, if it is over the last dims.
static ReduceOp trailingMean(Value value) {
  auto mean = value ? unshaped(value).getDefiningOp<ReduceOp>() : nullptr;
  return mean && mean.getKind() == ReduceKind::Mean && isUndecided(mean) &&
                 mean.getAxes().front() + mean.getAxes().size() ==
                     dimsOf(mean).size()
             ? mean
             : nullptr;
}

/// The x of `x - mean(x)`, or null.
static Value uncentered(Value value, ArrayRef<int64_t> axes) {
  ElementwiseOp sub = definedBy(value, Sub);
  ReduceOp mean = sub ? trailingMean(sub.getOperand(1)) : nullptr;
  return mean && mean.getAxes() == axes && mean.getInput() == sub.getOperand(0)
             ? sub.getOperand(0)
             : Value();
}

/// If the only user of `last` applies a parameter of `sizes` to it, moves on to
/// that.
static Value takeParameter(Value &last, ElementwiseKind kind,
                           ArrayRef<Size> sizes) {
  auto user =
      last.hasOneUse() ? dyn_cast<ElementwiseOp>(*last.user_begin()) : nullptr;
  if (!user || !definedBy(user, kind) || user.getType() != last.getType())
    return {};
  Value parameter = user.getOperand(user.getOperand(0) == last ? 1 : 0);
  Sizes own = sizesOf(parameter);
  if (ArrayRef(own).take_back(sizes.size()) != sizes ||
      product(own) != product(sizes))
    return {};
  last = user;
  return parameter;
}

/// The nodes that compute `last` from `inputs`, so that each still has a name.
static Location locOfSteps(Value last, ArrayRef<Value> inputs) {
  SetVector<Value> values;
  values.insert(last);
  SmallVector<Operation *> steps;
  for (size_t i = 0; i < values.size(); ++i)
    if (Operation *op = values[i].getDefiningOp();
        op && !isConstant(values[i]) &&
        !llvm::is_contained(inputs, values[i])) {
      steps.push_back(op);
      values.insert_range(op->getOperands());
    }
  llvm::sort(steps, std::mem_fn(&Operation::isBeforeInBlock));
  return FusedLoc::get(
      last.getContext(),
      llvm::map_to_vector(steps, std::mem_fn(&Operation::getLoc)));
}

namespace {
struct Recognizer : OpRewritePattern<ElementwiseOp> {
  Recognizer(MLIRContext *context, Target target)
      : OpRewritePattern(context), target(std::move(target)) {}

  bool has(StringRef type) const {
    return !target.op(type).aiCoreKernels.empty();
  }
  bool fusesSpelledSwish(Value x) const;
  LogicalResult formActivation(ElementwiseOp op, double coefficient, Value x,
                               Value gate, PatternRewriter &rewriter) const;
  LogicalResult formNorm(ElementwiseOp op, Value x, Value root,
                         PatternRewriter &rewriter) const;

  LogicalResult matchAndRewrite(ElementwiseOp op,
                                PatternRewriter &rewriter) const override {
    if ((!definedBy(op, Mul) && !definedBy(op, Div)) ||
        !isFloat(dataTypeOf(op)))
      return failure();
    Product product(op);
    ArrayRef<Value> factors = product.factors;
    if (factors.size() == 1 && product.divisors.size() == 1 &&
        product.coefficient == 1)
      return formNorm(op, factors[0], product.divisors[0], rewriter);
    return success(
        factors.size() == 2 && product.divisors.empty() &&
        (succeeded(formActivation(op, product.coefficient, factors[0],
                                  factors[1], rewriter)) ||
         succeeded(formActivation(op, product.coefficient, factors[1],
                                  factors[0], rewriter))));
  }

  Target target;
};
} // namespace

bool Recognizer::fusesSpelledSwish(Value x) const {
  return x.getDefiningOp<ConvOp>() && x.hasNUses(2) && isStatic(sizesOf(x)) &&
         llvm::any_of(target.fusionRules(), [](const FusionRule &rule) {
           return rule.steps[0].types == std::vector<std::string>{"Conv2D"} &&
                  llvm::is_contained(rule.steps[1].types, "Sigmoid");
         });
}

LogicalResult Recognizer::formActivation(ElementwiseOp op, double coefficient,
                                         Value x, Value gate,
                                         PatternRewriter &rewriter) const {
  if (x.getType() != op.getType() || !gate.hasOneUse())
    return failure();
  auto replace = [&](ElementwiseKind kind, ArrayRef<float> params = {}) {
    rewriter.replaceOp(
        op, createElementwise(rewriter, locOfSteps(op, x), kind, x, params));
    return success();
  };
  double slope = std::sqrt(2 / std::numbers::pi);
  if (coefficient == 0.5 && has("GeluV2") &&
      isGate(gate, x, Erf, {0, 1 / std::numbers::sqrt2}))
    return replace(Gelu);
  if (coefficient == 0.5 && has("Gelu") &&
      isGate(gate, x, Tanh, {0, slope, 0, slope * 0.044715}))
    return replace(GeluTanh);
  ElementwiseOp sigmoid = definedBy(gate, Sigmoid);
  if (!sigmoid || coefficient != 1 || !has("Swish") || fusesSpelledSwish(x))
    return failure();
  Cubic argument = cubicOf(sigmoid.getOperand(0), x);
  auto scale = static_cast<float>(argument[1]);
  return std::isfinite(scale) && argument == Cubic{0, argument[1]}
             ? replace(Swish, scale)
             : failure();
}

LogicalResult Recognizer::formNorm(ElementwiseOp op, Value x, Value root,
                                   PatternRewriter &rewriter) const {
  ElementwiseOp sqrt = definedBy(root, Sqrt);
  auto [variance, epsilon] = splitSum(sqrt ? sqrt.getOperand(0) : Value());
  ReduceOp mean = trailingMean(variance);
  if (!mean || x.getType() != op.getType() || !root.hasOneUse() ||
      !variance.hasOneUse())
    return failure();
  // Some exporters subtract the mean twice over.
  Value source = uncentered(x, mean.getAxes());
  Product square(mean.getInput());
  Sizes sizes(ArrayRef(sizesOf(x)).take_back(mean.getAxes().size()));
  if (square.coefficient != 1 || !square.divisors.empty() ||
      square.factors.size() != 2 ||
      !llvm::all_of(square.factors,
                    [&](Value factor) {
                      return factor == x ||
                             (source &&
                              uncentered(factor, mean.getAxes()) == source);
                    }) ||
      !isStatic(sizes) || !has(source ? "LayerNorm" : "RmsNorm"))
    return failure();

  // The kernel computes in float32 itself.
  Value input = source ? source : x, last = op;
  auto widening = input.getDefiningOp<CastOp>();
  auto narrowing =
      last.hasOneUse() ? dyn_cast<CastOp>(*last.user_begin()) : nullptr;
  if (widening && narrowing && dataTypeOf(widening) == DataType::Float32 &&
      isFloat(dataTypeOf(narrowing)) && bitWidth(dataTypeOf(narrowing)) == 16 &&
      widening.getInput().getType() == narrowing.getType()) {
    input = widening.getInput();
    last = narrowing;
  }
  Value scale = takeParameter(last, Mul, sizes),
        shift = source ? takeParameter(last, Add, sizes) : Value();
  rewriter.setInsertionPoint(last.getDefiningOp());
  Location loc = locOfSteps(last, {input, scale, shift});
  Type element = getElementTypeOrSelf(last);
  auto parameter = [&](Value given, double neutral) -> Value {
    return given ? createReshape(rewriter, loc, given, sizes)
                 : ConstantOp::create(
                       rewriter, loc,
                       getSplat(getTensorType(sizes, element), neutral));
  };
  SmallVector<Type> statistics(
      source ? 2 : 1,
      mean.getType().clone(source ? element : rewriter.getF32Type()));
  scale = parameter(scale, 1);
  shift = source ? parameter(shift, 0) : Value();
  auto norm =
      NormOp::create(rewriter, loc, last.getType(), statistics,
                     source ? NormKind::Layer : NormKind::Rms, input, scale,
                     shift, APFloat(static_cast<float>(epsilon)), KernelAttr());
  rewriter.replaceOp(last.getDefiningOp(), norm.getOutput());
  return success();
}

namespace {
struct RecognizePass : tbe::impl::RecognizePassBase<RecognizePass> {
  void runOnOperation() override {
    if (!isGraph(getOperation()))
      return;
    FailureOr<Target> target = lookupTarget(getOperation());
    if (failed(target))
      return signalPassFailure();
    RewritePatternSet patterns(&getContext());
    patterns.add<Recognizer>(&getContext(), *target);
    bool changed = false;
    if (failed(
            applyPatternsGreedily(getOperation(), std::move(patterns),
                                  GreedyRewriteConfig()
                                      .setUseTopDownTraversal()
                                      .setRegionSimplificationLevel(
                                          GreedySimplifyRegionLevel::Disabled),
                                  &changed)))
      signalPassFailure();
    else if (!changed)
      markAllAnalysesPreserved();
  }
};
} // namespace
