// tbe.elementwise, tbe.cast and tbe.batch_norm.

#include "RowBuilder.h"
#include "ShapeRules.h"

#include "mlir/IR/PatternMatch.h"

#include <cmath>

using namespace mlir;
using namespace tbe;

namespace {

/// What a function makes of padding.
enum class PaddingRule : uint8_t {
  /// Zero stays zero, and nothing finite overflows.
  Keeps,
  /// Only zero is safe, and stays zero.
  KeepsZero,
  /// Anything finite gives something finite.
  Bounded,
  /// Only zero is safe, and gives something finite.
  FiniteAtZero,
  /// Zero is neutral.
  Additive,
  /// Zero cancels anything finite.
  Multiplicative,
  Unsafe,
};

enum class Domain : uint8_t { Any, Numbers, Floats };

struct KindInfo {
  ElementwiseKind kind;
  StringRef type;
  Domain domain;
  PaddingRule padding;
  SmallVector<StringRef, 3> inputs = {"x"};
  SmallVector<StringRef, 2> params = {};
  StringRef output = "y";
};

} // namespace

static const KindInfo &infoOf(ElementwiseKind kind) {
  using K = ElementwiseKind;
  using enum PaddingRule;
  using enum Domain;
  // clang-format off
  static const KindInfo infos[] = {
    {K::Identity,    "TensorMove",  Any,     Keeps},
    {K::Abs,         "Abs",         Numbers, Keeps},
    {K::Erf,         "Erf",         Floats,  Keeps},
    {K::Exp,         "Exp",         Floats,  FiniteAtZero},
    {K::HardSigmoid, "HardSigmoid", Floats,  Bounded, {"input_x"}, {"alpha", "beta"}, "output_y"},
    {K::HardSwish,   "HardSwish",   Floats,  Keeps},
    {K::LeakyRelu,   "LeakyRelu",   Floats,  KeepsZero, {"x"}, {"negative_slope"}},
    {K::Log,         "Log",         Floats,  Unsafe},
    {K::Neg,         "Neg",         Numbers, Keeps},
    {K::Relu,        "Relu",        Numbers, Keeps},
    {K::Relu6,       "Relu6",       Numbers, Keeps},
    {K::Sigmoid,     "Sigmoid",     Floats,  Bounded},
    {K::Sqrt,        "Sqrt",        Floats,  KeepsZero},
    {K::Tanh,        "Tanh",        Floats,  Keeps},
    {K::Add,         "Add",         Numbers, Additive,       {"x1", "x2"}},
    {K::Div,         "RealDiv",     Numbers, Unsafe,         {"x1", "x2"}},
    {K::Maximum,     "Maximum",     Numbers, Keeps,          {"x1", "x2"}},
    {K::Minimum,     "Minimum",     Numbers, Keeps,          {"x1", "x2"}},
    {K::Mul,         "Mul",         Numbers, Multiplicative, {"x1", "x2"}},
    {K::Pow,         "Pow",         Numbers, Unsafe,         {"x1", "x2"}},
    {K::Sub,         "Sub",         Numbers, Additive,       {"x1", "x2"}},
    {K::Clip,        "ClipByValue", Numbers, Keeps, {"x", "clip_value_min", "clip_value_max"}},
  };
  // clang-format on
  return *std::ranges::find(infos, kind, &KindInfo::kind);
}

static Padding applyRule(PaddingRule rule, ArrayRef<Form> operands) {
  using enum Padding;
  auto [best, worst] = std::ranges::minmax(operands, {}, &Form::padding);
  switch (rule) {
  case PaddingRule::Keeps:
    return worst.padding;
  case PaddingRule::KeepsZero:
    return worst.padding == Zero ? Zero : Anything;
  case PaddingRule::Bounded:
    return std::max(worst.padding, Finite);
  case PaddingRule::FiniteAtZero:
    return worst.padding == Zero ? Finite : Anything;
  case PaddingRule::Additive:
    return best.padding == Zero ? worst.padding : Anything;
  case PaddingRule::Multiplicative:
    return best.padding == Zero && worst.padding != Anything ? Zero : Anything;
  case PaddingRule::Unsafe:
    break;
  }
  return Anything;
}

LogicalResult ElementwiseOp::verify() {
  const KindInfo &info = infoOf(getKind());
  ArrayRef<float> params = getParams().value_or(ArrayRef<float>());
  StringRef name = stringifyElementwiseKind(getKind());
  if (getInputs().size() != info.inputs.size() ||
      params.size() != info.params.size())
    return emitOpError() << name << " takes " << info.inputs.size()
                         << " operand(s) and " << info.params.size()
                         << " param(s)";
  if (!llvm::all_of(params, [](float param) { return std::isfinite(param); }))
    return emitOpError("needs finite params");
  Type element = getType().getElementType();
  if ((info.domain == Domain::Floats && !isa<FloatType>(element)) ||
      (info.domain == Domain::Numbers && element.isInteger(1)))
    return emitOpError() << name << " does not take " << element;
  return success();
}

FailureOr<Dims> ElementwiseOp::inferResultShape(unsigned) {
  FailureOr<Dims> dims = Dims();
  for (Value input : getInputs())
    if (succeeded(dims))
      dims = broadcastDims(*this, Dims(*dims), dimsOf(input));
  return dims;
}

/// CANN's scalars, which stay row-major beside blocked operands.
static bool isScalar(Value value) {
  return dimsOf(value).empty() || dimsOf(value) == ArrayRef<int64_t>{1};
}

/// What a scalar brings to the padding. One known only at run time may be
/// infinite, and so may a large one once it is rounded to float16.
static Padding paddingOfScalar(Value value) {
  constexpr double kLargestHalf = 65504;
  std::optional<double> known = getSplatFloat(value);
  if (known == 0.0)
    return Padding::Zero;
  return known && std::abs(*known) <= kLargestHalf ? Padding::Finite
                                                   : Padding::Anything;
}

/// Adds a row in `blocking` for each mix of padding from operand `next` on.
static void addBlockedRows(ElementwiseOp op, RowBuilder &rows,
                           LayoutAttr blocking, bool padded,
                           SmallVector<Padding, 3> chosen = {}) {
  if (chosen.size() < op.getInputs().size()) {
    Value input = op.getInputs()[chosen.size()];
    chosen.emplace_back();
    for (Padding padding : kPaddings) {
      chosen.back() = isScalar(input) ? paddingOfScalar(input) : padding;
      addBlockedRows(op, rows, blocking, padded, chosen);
      if (isScalar(input) || !padded)
        break;
    }
    return;
  }
  auto layouts = llvm::map_to_vector(op.getInputs(), [&](Value input) {
    return isScalar(input) ? LayoutAttr() : blocking;
  });
  Row *row = rows.add(op.getDefaultOperator(), layouts, blocking);
  if (!row)
    return;
  for (auto [form, padding] : llvm::zip_equal(row->operands, chosen))
    form.padding = padding;
  row->results[0].padding =
      applyRule(infoOf(op.getKind()).padding, row->operands);
}

Rows ElementwiseOp::getRows(const Target &target, DataType dtype) {
  RowBuilder rows(*this, target, dtype);
  ArrayRef<int64_t> dims = dimsOf(getResult());
  // Only Add and Mul have a rule of their own, which lets a scalar meet
  // padding.
  bool scalarNeedsAlignment =
      llvm::any_of(getInputs(), isScalar) &&
      (target.op(getDefaultOperator()).selector != Selector::Rule ||
       (getKind() == ElementwiseKind::Add && isScalar(getInputs()[0])));
  // The kernel broadcasts storage shapes, so the tiled dims must not broadcast.
  auto offer = [&](LayoutAttr blocking, auto agrees) {
    bool padded = hasPadding(dims, blocking);
    if (llvm::all_of(
            getInputs(),
            [&](Value x) { return isScalar(x) || agrees(dimsOf(x)); }) &&
        !(padded && scalarNeedsAlignment))
      addBlockedRows(*this, rows, blocking, padded);
  };
  if (dims.size() == 4) {
    auto sameChannels = [&](ArrayRef<int64_t> x) {
      return x.size() == 4 && x[1] == dims[1];
    };
    offer(rows.fiveHD(), sameChannels);
    if (int64_t c0 = target.chip().cubeC0(dtype); c0 != target.chip().c0(dtype))
      offer(rows.layout(Format::NCHW, Format::NC1HWC0, c0), sameChannels);
  }
  // Only matrix products of 16-bit floats would have a use for FRACTAL_NZ.
  if (dims.size() >= 2 && bitWidth(dtype) == 16)
    offer(rows.nz(), [&](ArrayRef<int64_t> x) {
      return x.take_back(2) == dims.take_back(2);
    });
  rows.addRowMajor(getDefaultOperator());
  return rows.take();
}

StringRef ElementwiseOp::getDefaultOperator() {
  if (getKind() == ElementwiseKind::Div &&
      !isa<FloatType>(getType().getElementType()))
    return "Div";
  return infoOf(getKind()).type;
}

FusionPattern ElementwiseOp::getFusionPattern() {
  if (getKind() == ElementwiseKind::Identity)
    return FusionPattern::Opaque;
  bool broadcasts = llvm::any_of(getInputs(), [&](Value input) {
    return dimsOf(input) != dimsOf(getResult());
  });
  return broadcasts ? FusionPattern::Broadcast : FusionPattern::ElemWise;
}

OperatorCall ElementwiseOp::getCall(StringRef) {
  const KindInfo &info = infoOf(getKind());
  OperatorCall call(getContext());
  for (auto [name, input] : llvm::zip_equal(info.inputs, getInputs()))
    call.input(name, input);
  for (auto [name, value] :
       llvm::zip_equal(info.params, getParams().value_or(ArrayRef<float>())))
    call.floatAttr(name, value);
  return call.output(info.output, getResult());
}

/// Gives each operand the result's rank, or makes it a scalar, since only such
/// operands can be blocked together.
static LogicalResult alignRanks(ElementwiseOp op, PatternRewriter &rewriter) {
  if (!isUndecided(op))
    return failure();
  size_t rank = dimsOf(op.getResult()).size();
  bool allSingle = op.getType().getNumElements() == 1;
  bool changed = false;
  for (OpOperand &operand : op.getInputsMutable()) {
    Dims dims(dimsOf(operand.get()));
    if (ShapedType::getNumElements(dims) == 1 && !allSingle)
      dims.truncate(std::min<size_t>(dims.size(), 1));
    else if (!isScalar(operand.get()))
      dims.insert(dims.begin(), rank - dims.size(), 1);
    if (dims == dimsOf(operand.get()))
      continue;
    Value aligned = createReshape(rewriter, op.getLoc(), operand.get(), dims);
    rewriter.modifyOpInPlace(op, [&] { operand.set(aligned); });
    changed = true;
  }
  return success(changed);
}

/// Relu and Relu6 fuse into a convolution, where a general clip does not.
static LogicalResult recognizeRelu(ElementwiseOp op,
                                   PatternRewriter &rewriter) {
  ValueRange inputs = op.getInputs();
  if (!isUndecided(op) || inputs[0].getType() != op.getType())
    return failure();
  std::optional<ElementwiseKind> kind;
  if (op.getKind() == ElementwiseKind::Maximum &&
      getSplatFloat(inputs[1]) == 0.0)
    kind = ElementwiseKind::Relu;
  if (op.getKind() == ElementwiseKind::Clip &&
      getSplatFloat(inputs[1]) == 0.0 && getSplatFloat(inputs[2]) == 6.0)
    kind = ElementwiseKind::Relu6;
  if (!kind)
    return failure();
  rewriter.replaceOpWithNewOp<ElementwiseOp>(op, op.getType(), *kind, inputs[0],
                                             nullptr, nullptr);
  return success();
}

/// CANN's Add takes a scalar beside a blocked tensor only as its second
/// operand.
static LogicalResult moveScalarRight(ElementwiseOp op,
                                     PatternRewriter &rewriter) {
  ValueRange inputs = op.getInputs();
  if (op.getKind() != ElementwiseKind::Add || !isUndecided(op) ||
      !isScalar(inputs[0]) || isScalar(inputs[1]))
    return failure();
  rewriter.modifyOpInPlace(op,
                           [&] { op->setOperands({inputs[1], inputs[0]}); });
  return success();
}

void ElementwiseOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                                MLIRContext *) {
  patterns.add(alignRanks).add(recognizeRelu).add(moveScalarRight);
}

FailureOr<Dims> CastOp::inferResultShape(unsigned) {
  return Dims(dimsOf(getInput()));
}

// The model asked for these types, so the precision mode does not change them.
Rows CastOp::getRows(const Target &target, DataType) {
  DataType from = dataTypeOf(getInput()), to = dataTypeOf(getResult());
  if (!target.op("Cast").hasAiCoreKernel({from}, {to}))
    return {};
  return {Row{Engine::AiCore, "Cast", {{from}}, {{to}}}};
}

StringRef CastOp::getDefaultOperator() { return "Cast"; }

FusionPattern CastOp::getFusionPattern() { return FusionPattern::ElemWise; }

OperatorCall CastOp::getCall(StringRef) {
  return OperatorCall(getContext())
      .input("x", getInput())
      .output("y", getResult())
      .intAttr("dst_type", static_cast<int64_t>(dataTypeOf(getResult())));
}

OpFoldResult CastOp::fold(FoldAdaptor) {
  return getInput().getType() == getType() ? getInput() : Value();
}

FailureOr<Dims> BatchNormOp::inferResultShape(unsigned) {
  ArrayRef<int64_t> dims = dimsOf(getInput());
  if (failed(checkAxis(*this, 1, dims.size())))
    return failure();
  for (Value parameter : getOperands().drop_front())
    if (!llvm::equal(dimsOf(parameter), dims.slice(1, 1), mayEqual))
      return emitOpError("has a parameter of shape ")
             << spell(dimsOf(parameter)) << " for the input " << spell(dims);
  return Dims(dims);
}
