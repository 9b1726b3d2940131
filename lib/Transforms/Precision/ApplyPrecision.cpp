// The rewrites that a precision plan asks for.

#include "Analysis/Crossings.h"
#include "Analysis/Formats/RowSource.h"
#include "Dialect/IR/Expr.h"
#include "Dialect/IR/UnderflowChecks.h"
#include "PrecisionPlan.h"
#include "tbe/Layout/Cast.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tbe;
using enum ElementwiseKind;

std::string Choice::describe() const {
  SmallVector<std::string> parts;
  if (isScaled())
    parts.push_back(
        llvm::formatv("scaled by 2^{0} and 2^{1}", scales[0], scales[1]));
  if (form == Form::Split)
    parts.emplace_back("three float16 products");
  if (form == Form::Unfolded)
    parts.emplace_back("a matrix product in float32");
  if (form == Form::Slices)
    parts.emplace_back("slices in float32");
  if (form == Form::Clipped)
    parts.emplace_back("clipped");
  if (guards[0] || guards[1])
    parts.emplace_back("checked for underflow");
  if (parts.empty())
    return precision == Precision::Mixed     ? "float32 result"
           : precision == Precision::Float16 ? "float16"
                                             : "float32";
  return llvm::join(parts, ", ");
}

namespace {
/// Builds in the place of one operator, under its name.
class Rewriter {
public:
  explicit Rewriter(Operation *op) : op(op), builder(op->getLoc(), op) {}

  /// A product of `a` and `b` like the operator, without its bias.
  Value multiply(Value a, Value b, Precision precision);
  Value multiplyInParts(Value a, Value b);
  Value multiplyUnfolded(Value input, Value filter);
  Value rewriteProduct(const Choice &choice);
  Value rewriteMaxPool();
  void clipOperand();
  /// Has float16 overflow if `factor` is not zero, yet all of it below
  /// kGuarded.
  void guard(Value factor, int scale);

  Value scaled(Value value, int exponent) {
    return exponent == 0 ? value : apply(Mul, value, std::ldexp(1, exponent));
  }

private:
  Value apply(ElementwiseKind kind, ValueRange operands) {
    return createElementwise(builder, builder.getLoc(), kind, operands);
  }
  Value apply(ElementwiseKind kind, Value value, double scalar) {
    return apply(kind, {value, scalarLike(value, scalar)});
  }
  Value scalarLike(Value value, double scalar) {
    return createScalar(builder, builder.getLoc(), getElementTypeOrSelf(value),
                        scalar);
  }
  Value cast(Value value, Type element) {
    return CastOp::create(builder, getTensorType(sizesOf(value), element),
                          value, KernelAttr());
  }
  template <typename Op, typename... Arguments>
  Value create(ArrayRef<Size> sizes, const Arguments &...arguments) {
    return Op::create(builder, getTensorType(sizes, builder.getF32Type()),
                      arguments..., KernelAttr());
  }

  Operation *op;
  ImplicitLocOpBuilder builder;
};
} // namespace

Value Rewriter::multiply(Value a, Value b, Precision precision) {
  Operation *product = builder.clone(*op);
  product->setOperands({a, b});
  setPrecision(product, precision);
  Value result = product->getResult(0);
  result.setType(getTensorType(sizesOf(result), builder.getF32Type()));
  return result;
}

Value Rewriter::multiplyInParts(Value a, Value b) {
  // What rounding drops is 2^11 times smaller, and would be subnormal.
  constexpr int kBits = 11;
  auto split = [&](Value x) {
    Value high = cast(cast(x, builder.getF16Type()), builder.getF32Type());
    return std::pair(high, scaled(apply(Sub, {x, high}), kBits));
  };
  auto [highA, lowA] = split(a);
  auto [highB, lowB] = split(b);
  Value rest = apply(Add, {multiply(lowA, highB, Precision::Mixed),
                           multiply(highA, lowB, Precision::Mixed)});
  return apply(
      Add, {multiply(highA, highB, Precision::Mixed), scaled(rest, -kBits)});
}

Value Rewriter::multiplyUnfolded(Value input, Value filter) {
  auto conv = mlir::cast<ConvOp>(op);
  ExprBuilder build(builder);
  Sizes result = sizesOf(conv), window = sizesOf(filter);
  ArrayRef<int64_t> pads = conv.getPads();
  // From C x N x H x W to C x kH x kW x N x H' x W'.
  Expr x = build(input).transpose({1, 0, 2, 3});
  for (int64_t i : {0, 1})
    x = x.pad(2 + i, pads[i], pads[2 + i]);
  for (int64_t i : {0, 1}) {
    SmallVector<Expr> taps;
    for (int64_t tap : llvm::seq(window[2 + i].dim()))
      taps.push_back(x.slice(2 + 2 * i, tap * conv.getDilations()[i],
                             result[2 + i], conv.getStrides()[i]));
    x = stack(taps, 1 + i);
  }
  Expr rows = build(filter).flatten(1, 4),
       columns = x.flatten(3, 6).flatten(0, 3);
  if (auto groups = static_cast<int64_t>(conv.getGroups()); groups != 1) {
    rows = rows.unflatten(0, {groups, Size::unknown()});
    columns = columns.unflatten(0, {groups, Size::unknown()});
  }
  std::swap(result[0], result[1]);
  return rows.matmul(columns).reshape(result).transpose({1, 0, 2, 3});
}

Value Rewriter::rewriteProduct(const Choice &choice) {
  Value a = scaled(op->getOperand(0), choice.scales[0]),
        b = scaled(op->getOperand(1), choice.scales[1]),
        sum = choice.form == Choice::Form::Split ? multiplyInParts(a, b)
              : choice.form == Choice::Form::Unfolded
                  ? multiplyUnfolded(a, b)
                  : multiply(a, b, choice.precision);
  for (int exponent : choice.scales)
    sum = scaled(sum, -exponent);
  if (op->getNumOperands() == 2)
    return sum;
  Value bias = op->getOperand(2);
  Sizes along(dimsOf(sum).size(), 1);
  (isa<MatMulOp>(op) ? along.back() : along[1]) = sizesOf(bias)[0];
  return apply(Add, {sum, createReshape(builder, op->getLoc(), bias, along)});
}

Value Rewriter::rewriteMaxPool() {
  auto pool = mlir::cast<PoolOp>(op);
  ArrayRef<int64_t> pads = pool.getPads();
  Value x = pool.getInput();
  Sizes sizes = sizesOf(x);
  for (size_t i : {0, 1})
    sizes[2 + i] = sizes[2 + i] + (pads[i] + pads[2 + i]);
  if (sizes != sizesOf(x))
    x = create<PadOp>(sizes, PadMode::Constant, x,
                      Sizes{0, 0, pads[0], pads[1]},
                      Sizes{0, 0, pads[2], pads[3]}, APFloat(-HUGE_VAL));
  for (size_t axis : {2, 3}) {
    auto larger = [&](int64_t distance, const Size &length, int64_t stride) {
      Sizes offsets(4);
      Dims strides(4, 1);
      sizes[axis] = length;
      strides[axis] = stride;
      Value first = create<SliceOp>(sizes, x, offsets, sizes, strides);
      offsets[axis] = distance;
      return distance == 0
                 ? first
                 : apply(Maximum, {first, create<SliceOp>(sizes, x, offsets,
                                                          sizes, strides)});
    };
    // Each step doubles the window that an element covers.
    int64_t window = pool.getWindow()[axis - 2], covered = 1;
    for (; 2 * covered < window; covered *= 2)
      x = larger(covered, sizes[axis] - covered, 1);
    x = larger(window - covered, sizesOf(pool)[axis],
               pool.getStrides()[axis - 2]);
  }
  return x;
}

void Rewriter::clipOperand() {
  Value x = op->getOperand(0);
  op->setOperand(0, apply(Maximum, x, -kLargestFloat16));
}

/// The input of the model that has the same elements as `value`, or null.
static BlockArgument inputBehind(Value value) {
  while (isa_and_present<ReshapeOp, TransposeOp>(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return dyn_cast<BlockArgument>(value);
}

void Rewriter::guard(Value factor, int scale) {
  Sizes sizes = sizesOf(factor);
  if (llvm::is_contained(sizes, Size(0)))
    return;
  builder.setLoc(NameLoc::get(builder.getStringAttr(
      sourceName(op->getLoc()) + " (the check for values too small)")));
  Value peak = apply(Abs, factor);
  // An image can stay in its tiles for this step, which leaves few numbers.
  if (isa<ConvOp>(op) && inputBehind(factor))
    peak = create<ReduceOp>(Sizes{1, sizes[1], 1, 1}, ReduceKind::Max, peak,
                            ArrayRef<int64_t>{0, 2, 3});
  if (Dims axes = llvm::to_vector(llvm::seq(std::ssize(sizes))); !axes.empty())
    peak = create<ReduceOp>(Sizes(sizes.size(), 1), ReduceKind::Max, peak,
                            ArrayRef(axes));
  // The largest of no elements is minus infinity.
  if (product(sizes).bounds().min <= 0)
    peak = apply(Relu, peak);
  // 8 / peak passes 65504 below kGuarded.
  cast(apply(Div, {apply(Sign, peak),
                   apply(Maximum, scaled(peak, scale - 3), 0x1p-20)}),
       builder.getF16Type());
  builder.setLoc(op->getLoc());
}

/// Whether `argument` is one of the caller's, which the runtime can look at. A
/// segment's may come from another, or from a loop's last step.
static bool isCallers(BlockArgument argument) {
  auto function = cast<func::FuncOp>(argument.getOwner()->getParentOp());
  if (!isSegment(function))
    return true;
  auto program = cast<func::FuncOp>(function->getBlock()->front());
  return llvm::any_of(program.getArguments(), [&](Value input) {
    return llvm::any_of(input.getUses(), [&](OpOperand &use) {
      auto run = dyn_cast<RunOp>(use.getOwner());
      return run &&
             run.getSegmentAttr() ==
                 function->getAttr(TbeDialect::kEntryAttr) &&
             use.getOperandNumber() == argument.getArgNumber();
    });
  });
}

void tbe::applyPrecision(func::FuncOp function, const PrecisionPlan &plan) {
  auto operators = llvm::to_vector(plan.keys());
  llvm::sort(operators, std::mem_fn(&Operation::isBeforeInBlock));
  DenseSet<std::pair<Value, int>> guarded;
  SmallVector<Attribute> checks;
  for (Operation *op : operators) {
    const Choice &choice = plan.find(op)->second;
    Rewriter rewriter(op);
    for (auto [factor, guard, scale] :
         llvm::zip(op->getOperands(), choice.guards, choice.scales)) {
      BlockArgument input = guard ? inputBehind(factor) : nullptr;
      if (!guard || !guarded.insert({input ? input : factor, scale}).second)
        continue;
      if (input)
        checks.push_back(
            UnderflowCheck{input.getArgNumber(),
                           static_cast<float>(std::ldexp(kGuarded, -scale)),
                           sourceName(op->getLoc())}
                .toAttribute(op->getContext()));
      if (!input || !isCallers(input))
        rewriter.guard(factor, scale);
    }
    if (choice.form == Choice::Form::Clipped) {
      rewriter.clipOperand();
    } else if (choice.form == Choice::Form::AsItIs && !choice.isScaled()) {
      setPrecision(op, choice.precision);
    } else {
      Value result = choice.form == Choice::Form::Slices
                         ? rewriter.rewriteMaxPool()
                         : rewriter.rewriteProduct(choice);
      // It may be pinned.
      result.setType(op->getResult(0).getType());
      op->getResult(0).replaceAllUsesWith(result);
      op->erase();
    }
  }
  if (!checks.empty())
    function->setDiscardableAttr(kCheckUnderflowAttr,
                                 ArrayAttr::get(function.getContext(), checks));
}

/// What `op` multiplies its other operand by, if that is below 1 in size.
static std::optional<double> smallFactor(ElementwiseOp op, Value other) {
  bool divides = op.getKind() == Div && op.getOperand(0) == other;
  if (!isUndecided(op) || op.getType() != other.getType() ||
      (!divides && op.getKind() != Mul))
    return std::nullopt;
  std::optional<double> scalar =
      getSplatFloat(op.getOperand(op.getOperand(0) == other ? 1 : 0));
  double factor = divides ? 1 / scalar.value_or(0) : scalar.value_or(0);
  return std::abs(factor) < 1 && std::abs(factor) > 0x1p-10
             ? std::optional(factor)
             : std::nullopt;
}

void tbe::foldScalarFactors(func::FuncOp function, const Target &target,
                            const Surroundings &surroundings) {
  std::optional<Hazards> hazards;
  for (KernelOpInterface op : function.getOps<KernelOpInterface>()) {
    Value result = op->getResult(0);
    auto user = result.hasOneUse()
                    ? dyn_cast<ElementwiseOp>(*result.user_begin())
                    : nullptr;
    if (!user || !isFloatProduct(op) || !isUndecided(op) ||
        dataTypeOf(op->getOperand(0)) != DataType::Float32)
      continue;
    std::optional<double> factor = smallFactor(user, result);
    bool hasWeights = isConstant(op->getOperand(1));
    if (!factor || (!hasWeights && !mixedRows(op, target).empty()))
      continue;
    // Even float32's last bit can flip a quantisation level.
    if (!hazards)
      hazards = Hazards::ofOperators(function, target, surroundings);
    if ((*hazards)[result].demand == Demand::Exact)
      continue;
    OpBuilder builder(op);
    Value scalar =
        createScalar(builder, user.getLoc(), builder.getF32Type(), *factor);
    for (OpOperand &operand : op->getOpOperands())
      if (operand.getOperandNumber() != (hasWeights ? 0 : 1))
        operand.set(createElementwise(builder, user.getLoc(), Mul,
                                      {operand.get(), scalar}));
    op->setLoc(builder.getFusedLoc({op.getLoc(), user.getLoc()}));
    user.replaceAllUsesWith(result);
    user.erase();
  }
}
