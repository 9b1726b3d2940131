#include "Idioms.h"

#include "Transforms/Constants.h"
#include "Transforms/Transformers/Patterns.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;
using namespace tbe;
using enum ElementwiseKind;

/// Gives what is to stand for a value or, having built nothing, null.
using Idiom = Value (*)(Expr);

/// The operands of the `kind` that gives `value`, or else two nulls.
static std::pair<Value, Value> operandsOf(Value value, ElementwiseKind kind) {
  ElementwiseOp op = undecided(value, kind);
  if (!op)
    return {};
  return {op.getOperand(0),
          op.getNumOperands() > 1 ? op.getOperand(1) : Value()};
}

static Value operandOf(Value value, ElementwiseKind kind) {
  return operandsOf(value, kind).first;
}

/// NaN unless `value` is one number.
static double numberOf(Value value) {
  return value ? getSplatFloat(value).value_or(NAN) : NAN;
}

/// The x and the number of `kind(x, number)` in either order, if x has the
/// shape of the result. Else null and NaN.
static std::pair<Value, double> withNumber(Value value, ElementwiseKind kind) {
  auto [a, b] = operandsOf(value, kind);
  if (!std::isnan(numberOf(a)))
    std::swap(a, b);
  if (std::isnan(numberOf(b)) || a.getType() != value.getType())
    return {Value(), NAN};
  return {a, numberOf(b)};
}

/// Whether `number` is `exact`, rounded to the elements of `like`.
static bool isRounded(double number, double exact, Value like) {
  auto bits = static_cast<int>(
      cast<FloatType>(getElementTypeOrSelf(like)).getFPMantissaWidth());
  return std::abs(number - exact) <=
         std::ldexp(std::abs(exact), 1 - std::min(bits, 24));
}

static ReduceOp reduction(Value value, ReduceKind kind) {
  auto op = undecided<ReduceOp>(value);
  return op && op.getKind() == kind ? op : nullptr;
}

static Value uncast(Value value) {
  auto op = undecided<CastOp>(value);
  return op ? op.getInput() : value;
}

//===----------------------------------------------------------------------===//
// Channels first
//===----------------------------------------------------------------------===//

static constexpr int64_t kToLast[] = {0, 2, 3, 1}, kToFirst[] = {0, 3, 1, 2};

static Value dropIdentity(Expr y) {
  auto op = undecided<TransposeOp>(y);
  return op && llvm::is_sorted(op.getPermutation()) ? op.getInput() : Value();
}

static bool wasChannelsFirst(Value value) {
  auto op = undecided<TransposeOp>(value);
  return op && op.getPermutation() == ArrayRef(kToLast);
}

/// Moves the transpose after a convolution down, until it meets the one before
/// the next.
static Value sinkTranspose(Expr y) {
  Operation *op = y.getDefiningOp();
  ExprBuilder &b = *y.owner;
  auto isFree = [](Value value) {
    Sizes sizes = sizesOf(value);
    return wasChannelsFirst(value) || isConstant(value) ||
           product(ArrayRef(sizes).drop_back(!sizes.empty())) == 1 ||
           (sizes.size() == 4 && (sizes[1] * sizes[2] == 1 || sizes[3] == 1));
  };
  if (!isa<ElementwiseOp, CastOp, ConcatOp, PadOp, ReduceOp, SliceOp>(op) ||
      llvm::none_of(op->getOperands(), wasChannelsFirst) || y.rank() != 4 ||
      !llvm::all_of(op->getOperands(), isFree))
    return {};
  auto operands =
      llvm::map_to_vector(op->getOperands(), [&](Value value) -> Value {
        Sizes sizes = sizesOf(value);
        if (wasChannelsFirst(value))
          return value.getDefiningOp()->getOperand(0);
        if (product(sizes) == 1)
          return value;
        sizes.insert(sizes.begin(), 4 - sizes.size(), 1);
        return b(value).reshape(sizes).transpose(kToFirst);
      });
  auto moved = [](auto values) {
    return applyPermutation(values, ArrayRef(kToFirst));
  };
  Operation *copy = b.builder.clone(*op);
  copy->setOperands(operands);
  copy->getResult(0).setType(
      getTensorType(moved(ArrayRef(y.sizes())), y.element()));
  if (auto concat = dyn_cast<ConcatOp>(copy)) {
    concat.setAxis(kToLast[concat.getAxis()]);
  } else if (auto pad = dyn_cast<PadOp>(copy)) {
    pad.setLow(moved(pad.getLow()));
    pad.setHigh(moved(pad.getHigh()));
  } else if (auto slice = dyn_cast<SliceOp>(copy)) {
    slice.setOffsets(moved(slice.getOffsets()));
    slice.setSizes(moved(slice.getSizes()));
    slice.setStrides(moved(slice.getStrides()));
  } else if (auto reduce = dyn_cast<ReduceOp>(copy)) {
    auto axes = llvm::map_to_vector(reduce.getAxes(),
                                    [](int64_t axis) { return kToLast[axis]; });
    llvm::sort(axes);
    reduce.setAxes(axes);
  }
  return b.finish(copy).transpose(kToLast);
}

//===----------------------------------------------------------------------===//
// Convolutions
//===----------------------------------------------------------------------===//

/// A window of TOSA's must end with its image, so producers cut off the rows
/// and columns that no window reaches.
template <typename Op>
static Value readUncut(Expr y) {
  auto op = undecided<Op>(y);
  auto slice = undecided<SliceOp>(op ? op.getInput() : Value());
  if (!slice || !hasStaticShapes(slice) ||
      slice.getOffsets() != ArrayRef(Sizes(4)) ||
      slice.getStrides() != ArrayRef(Dims(4, 1)))
    return {};
  ArrayRef<int64_t> whole = dimsOf(slice.getInput()), cut = dimsOf(slice);
  if (whole.take_front(2) != cut.take_front(2))
    return {};
  for (size_t i : {0, 1}) {
    int64_t reach = 0;
    if constexpr (std::is_same_v<Op, PoolOp>)
      reach = op.getWindow()[i];
    else
      reach = (dimsOf(op.getFilter())[2 + i] - 1) * op.getDilations()[i] + 1;
    if (whole[2 + i] != cut[2 + i] &&
        (op.getPads()[2 + i] != 0 ||
         y.size(2 + i) !=
             (whole[2 + i] + op.getPads()[i] - reach) / op.getStrides()[i] + 1))
      return {};
  }
  Operation *copy = y.owner->builder.clone(*op);
  copy->setOperand(0, slice.getInput());
  return copy->getResult(0);
}

/// TOSA has no groups, so producers convolve each slice of the channels.
static Value formGroups(Expr y) {
  auto concat = undecided<ConcatOp>(y);
  auto first = undecided<ConvOp>(concat ? concat.getOperand(0) : Value());
  auto start = undecided<SliceOp>(first ? first.getInput() : Value());
  if (!start || concat.getAxis() != 1 || first.getGroups() != 1)
    return {};
  ExprBuilder &b = *y.owner;
  Sizes whole = sizesOf(start), offsets(4);
  SmallVector<Value> filters, biases;
  for (Value part : concat.getInputs()) {
    auto conv = undecided<ConvOp>(part);
    auto slice = undecided<SliceOp>(conv ? conv.getInput() : Value());
    if (!slice || !part.hasOneUse() || slice.getInput() != start.getInput() ||
        slice.getOffsets() != ArrayRef(offsets) ||
        slice.getStrides() != ArrayRef(Dims(4, 1)) ||
        !llvm::equal(conv.getOperandTypes(), first.getOperandTypes()) ||
        conv.getProperties() != first.getProperties() ||
        !llvm::all_of(conv->getOperands().drop_front(), isConstant))
      return {};
    offsets[1] = offsets[1] + whole[1];
    filters.push_back(conv.getFilter());
    biases.push_back(conv.getBias());
  }
  whole[1] = offsets[1];
  if (whole != sizesOf(start.getInput()))
    return {};
  auto join = [&](ArrayRef<Value> parts) -> Value {
    return parts[0]
               ? b.create<ConcatOp>(getElementTypeOrSelf(parts[0]), parts, 0)
               : Value();
  };
  Value filter = join(filters), bias = join(biases);
  return b.create<ConvOp>(y.element(), start.getInput(), filter, bias,
                          first.getStridesAttr(), first.getPadsAttr(),
                          first.getDilationsAttr(),
                          b.builder.getI64IntegerAttr(std::ssize(filters)),
                          first.getPadValueAttr());
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

/// TOSA gives all operands one rank, but later passes look for scalars.
static Value useScalars(Expr y) {
  auto op = undecided<ElementwiseOp>(y);
  // One number for each channel may yet be folded into a product.
  auto isNumber = [](Value value) {
    ArrayRef<int64_t> dims = dimsOf(value);
    return getSplatFloat(value) && !dims.empty() &&
           std::ssize(dims) - llvm::count(dims, 1) != 1;
  };
  if (!op || llvm::none_of(op.getInputs(), isNumber) ||
      llvm::none_of(op.getInputs(), [&](Value value) {
        return !isNumber(value) && sizesOf(value) == y.sizes();
      }))
    return {};
  auto operands =
      llvm::map_to_vector(op.getInputs(), [&](Value value) -> Value {
        return isNumber(value) ? (*y.owner)(value).like(numberOf(value))
                               : value;
      });
  return y.owner->create<ElementwiseOp>(y.element(), op.getKind(), operands,
                                        op.getParamsAttr());
}

static Value formDivision(Expr y) {
  auto [a, b] = operandsOf(y, Mul);
  if (operandOf(a, Reciprocal))
    std::swap(a, b);
  Value divisor = operandOf(b, Reciprocal);
  return divisor && b.hasOneUse() ? (*y.owner)(a).apply(Div, divisor) : Value();
}

/// A convolution absorbs a sum, as of a batch norm, but no difference.
static Value addNegative(Expr y) {
  auto [x, constant] = operandsOf(y, Sub);
  if (!x || !x.getDefiningOp<WeightedOpInterface>() || !isConstant(constant) ||
      !isFloat(dataTypeOf(y)))
    return {};
  return (*y.owner)(x) + (*y.owner)(constant).apply(Neg);
}

static Value formClip(Expr y) {
  auto [inner, high] = withNumber(y, Minimum);
  auto [x, low] = withNumber(inner, Maximum);
  if (!x || !inner.hasOneUse() || low > high)
    return {};
  return (*y.owner)(x).apply(Clip, {y.like(low), y.like(high)});
}

/// `max(x, 0) + slope * min(x, 0)`, or `x >= 0 ? x : slope * x`.
static Value formLeakyRelu(Expr y) {
  auto [positive, scaled] = operandsOf(y, Add);
  auto [x, zero] = withNumber(positive, Maximum);
  ElementwiseOp choice = undecided(y, Select);
  auto [negative, slope] =
      withNumber(choice ? choice.getOperand(2) : scaled, Mul);
  if (choice) {
    auto [tested, bound] = operandsOf(choice.getOperand(0), GreaterEqual);
    x = choice.getOperand(1);
    if (tested != x || negative != x || numberOf(bound) != 0)
      return {};
  } else if (!x || zero != 0 ||
             withNumber(negative, Minimum) != std::pair(x, 0.0)) {
    return {};
  }
  return x.getType() == y.getType()
             ? (*y.owner)(x).apply(LeakyRelu, {}, static_cast<float>(slope))
             : Value();
}

/// The x of `clip(x + 3, 0, 6)`, or null.
static Value rampOf(Value value) {
  ElementwiseOp clip = undecided(value, Clip);
  if (!clip || numberOf(clip.getOperand(1)) != 0 ||
      numberOf(clip.getOperand(2)) != 6)
    return {};
  auto [x, shift] = withNumber(clip.getOperand(0), Add);
  return shift == 3 ? x : Value();
}

static Value formHardActivation(Expr y) {
  auto [inner, scale] = withNumber(y, Mul);
  if (!inner || !isRounded(scale, 1.0 / 6, y))
    return {};
  if (Value x = rampOf(inner))
    return (*y.owner)(x).apply(HardSigmoid, {}, {1.0F / 6, 0.5F});
  auto [x, gate] = operandsOf(inner, Mul);
  return x && rampOf(gate) == x ? (*y.owner)(x).apply(HardSwish) : Value();
}

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

/// Each of TOSA's has one axis.
static Value joinReductions(Expr y) {
  auto outer = undecided<ReduceOp>(y);
  ReduceOp inner =
      outer ? reduction(outer.getInput(), outer.getKind()) : nullptr;
  if (!inner || !inner->hasOneUse())
    return {};
  Dims axes;
  std::ranges::set_union(inner.getAxes(), outer.getAxes(),
                         std::back_inserter(axes));
  return (*y.owner)(inner.getInput()).reduce(outer.getKind(), axes);
}

static Value formMean(Expr y) {
  auto [total, scale] = withNumber(y, Mul);
  ReduceOp sum = reduction(total, ReduceKind::Sum);
  if (!sum || !total.hasOneUse())
    return {};
  Expr x = (*y.owner)(sum.getInput());
  Size count = 1;
  for (int64_t axis : sum.getAxes())
    count = count * x.size(axis);
  return count.dim() > 0 &&
                 isRounded(scale, 1.0 / static_cast<double>(count.dim()), y)
             ? x.reduce(ReduceKind::Mean, sum.getAxes())
             : Value();
}

/// torch-mlir takes a variance in float64, which no AI Core has. In two passes,
/// float32 is enough.
static Value narrowVariance(Expr y) {
  ReduceOp variance = reduction(uncast(y), ReduceKind::Mean);
  if (!variance || dataTypeOf(variance) != DataType::Float64 ||
      dataTypeOf(y) == DataType::Float64 || !isFloat(dataTypeOf(y)))
    return {};
  auto [centered, again] = operandsOf(variance.getInput(), Mul);
  auto [wide, middle] = operandsOf(centered, Sub);
  ReduceOp mean = reduction(middle, ReduceKind::Mean);
  if (!mean || centered != again || mean.getInput() != wide ||
      mean.getAxes() != variance.getAxes() ||
      getElementTypeOrSelf(uncast(wide)) != y.element())
    return {};
  Expr x = (*y.owner)(uncast(wide)).atLeastFloat32();
  x = x - x.reduce(ReduceKind::Mean, mean.getAxes());
  return (x * x).reduce(ReduceKind::Mean, mean.getAxes()).cast(y.element());
}

static Value formSoftmax(Expr y) {
  auto [powers, total] = operandsOf(y, Div);
  auto [shifted, logarithm] = operandsOf(y, Sub);
  ReduceOp sum =
      reduction(logarithm ? operandOf(logarithm, Log) : total, ReduceKind::Sum);
  if (!sum || sum.getAxes().size() != 1 ||
      (logarithm ? operandOf(sum.getInput(), Exp) != shifted
                 : sum.getInput() != powers))
    return {};
  auto [x, top] = operandsOf(operandOf(sum.getInput(), Exp), Sub);
  ReduceOp largest = reduction(top, ReduceKind::Max);
  if (!largest || largest.getInput() != x || largest.getAxes() != sum.getAxes())
    return {};
  return y.owner->create<SoftmaxOp>(y.element(), x, sum.getAxes()[0],
                                    !!logarithm);
}

/// PyTorch's attention gives zeros for a row of scores that are all -inf. This
/// says so as its ONNX exporter does, and only if there is a mask.
static Value restateHiddenRows(Expr y) {
  ElementwiseOp choice = undecided(y, Select);
  auto softmax = undecided<SoftmaxOp>(choice ? choice.getOperand(2) : Value());
  if (!softmax || softmax.getLog() || numberOf(choice.getOperand(1)) != 0 ||
      softmax.getType() != y.getType())
    return {};
  ReduceOp all = reduction(uncast(choice.getOperand(0)), ReduceKind::Min);
  auto [scores, bound] =
      operandsOf(all ? uncast(all.getInput()) : Value(), Equal);
  if (numberOf(bound) != -INFINITY || uncast(scores) != softmax.getInput() ||
      all.getAxes() != ArrayRef<int64_t>(softmax.getAxisAttr().getInt()))
    return {};
  Value source = softmax.getInput();
  if (auto reshape = undecided<ReshapeOp>(source))
    source = reshape.getInput();
  Expr weights = (*y.owner)(softmax);
  return undecided<MatMulOp>(source)
             ? weights
             : weights.apply(IsNan).apply(Select, {y.like(0), weights});
}

//===----------------------------------------------------------------------===//
// Products, which in TOSA have one batch dim
//===----------------------------------------------------------------------===//

static Value restoreBatches(Expr y) {
  auto reshape = undecided<ReshapeOp>(y);
  Value inner = reshape ? reshape.getInput() : Value();
  auto [biased, bias] = operandsOf(inner, Add);
  auto op = undecided<MatMulOp>(biased ? biased : inner);
  if (!op || !inner.hasOneUse() || !op->hasOneUse() ||
      !isFloat(dataTypeOf(op.getLhs())) || op.getBias() ||
      op.getTransposeLhs() || op.getTransposeRhs() || y.rank() < 3 ||
      y.rank() <= op.getType().getRank() || y.size(-1) != sizesOf(op).back() ||
      (bias &&
       (product(sizesOf(bias)) != y.size(-1) || dimsOf(bias).empty() ||
        sizesOf(bias).back() != y.size(-1) || inner.getType() != op.getType())))
    return {};
  Expr a = (*y.owner)(op.getLhs()), b = (*y.owner)(op.getRhs());
  Sizes left = y.sizes(), right = b.sizes();
  left.back() = a.size(-1);
  if (b.rank() == 2) {
    auto flattened = undecided<ReshapeOp>(a);
    if (!flattened || sizesOf(flattened.getInput()) != left)
      return {};
  } else {
    if (a.rank() != 3 || b.rank() != 3 || a.size(0) != b.size(0) ||
        a.size(1) != y.size(-2))
      return {};
    right.erase(right.begin());
    right.insert(right.begin(), left.begin(), left.end() - 2);
  }
  y.owner->builder.setLoc(
      y.owner->builder.getFusedLoc({op.getLoc(), inner.getLoc()}));
  Expr result = a.reshape(left).matmul(b.reshape(right));
  return bias ? result + (*y.owner)(bias).reshape(y.size(-1)) : result;
}

namespace {
struct ApplyIdioms : OpInterfaceRewritePattern<KernelOpInterface> {
  ApplyIdioms(MLIRContext *context, ArrayRef<Idiom> idioms)
      : OpInterfaceRewritePattern(context), idioms(idioms) {}

  LogicalResult matchAndRewrite(KernelOpInterface op,
                                PatternRewriter &rewriter) const override {
    if (op->getNumResults() != 1 || !isUndecided(op))
      return failure();
    ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
    ExprBuilder b(builder);
    for (Idiom idiom : idioms)
      if (Value value = idiom(b(op->getResult(0)))) {
        // Equal dims may have different formulas.
        rewriter.replaceOp(op, b(value).reshape(sizesOf(op->getResult(0))));
        return success();
      }
    return failure();
  }

  ArrayRef<Idiom> idioms;
};
} // namespace

static LogicalResult apply(func::FuncOp function, ArrayRef<Idiom> idioms) {
  RewritePatternSet patterns(function.getContext());
  patterns.add<ApplyIdioms>(function.getContext(), idioms);
  if (failed(
          applyPatternsGreedily(function, std::move(patterns),
                                GreedyRewriteConfig()
                                    .setUseTopDownTraversal()
                                    .setRegionSimplificationLevel(
                                        GreedySimplifyRegionLevel::Disabled))))
    return failure();
  return foldConstants(function.front());
}

LogicalResult tosa_import::recognizeIdioms(func::FuncOp function) {
  return failure(
      failed(foldConstants(function.front())) ||
      failed(apply(function, {dropIdentity, sinkTranspose})) ||
      failed(apply(function, {readUncut<ConvOp>, readUncut<PoolOp>, formGroups,
                              useScalars, formDivision, addNegative, formClip,
                              formLeakyRelu, formHardActivation, joinReductions,
                              formMean, narrowVariance, formSoftmax,
                              restateHiddenRows, restoreBatches})));
}
