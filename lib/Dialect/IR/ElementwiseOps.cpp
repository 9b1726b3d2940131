// tbe.elementwise, tbe.cast and tbe.batch_norm.

#include "RowBuilder.h"
#include "ShapeRules.h"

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

/// What a scalar brings to the padding. One known only at run time may be
/// infinite.
static Padding paddingOfScalar(Value value) {
  std::optional<double> known = getSplatFloat(value);
  if (known == 0.0)
    return Padding::Zero;
  return known && std::isfinite(*known) ? Padding::Finite : Padding::Anything;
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

/// Whether `value` is one number for each column of `matrix`, in whole tiles.
static bool isAlignedRow(Value value, Value matrix) {
  ArrayRef<int64_t> dims = dimsOf(value), whole = dimsOf(matrix);
  return whole.size() >= 2 && !dims.empty() && dims != whole &&
         dims.back() == whole.back() && dims.back() % 16 == 0 &&
         ShapedType::getNumElements(dims) == dims.back();
}

/// Add and Mul can apply a row-major vector to FRACTAL_NZ.
static void addMixedRows(ElementwiseOp op, RowBuilder &rows, DataType dtype) {
  for (unsigned matrix : {0, 1}) {
    if (bitWidth(dtype) != 16 ||
        dimsOf(op.getOperand(matrix)) != dimsOf(op.getResult()) ||
        !isAlignedRow(op.getOperand(1 - matrix), op.getResult()))
      continue;
    LayoutAttr layouts[2];
    layouts[matrix] = rows.nz();
    if (Row *row = rows.add(op.getDefaultOperator(), layouts, rows.nz()))
      row->operands[matrix].padding = row->results[0].padding =
          Padding::Anything;
  }
}

Rows ElementwiseOp::getRows(const Target &target, DataType dtype) {
  RowBuilder rows(*this, target, dtype);
  bool adds = getKind() == ElementwiseKind::Add;
  // Only the rules of Add and Mul let a scalar meet padding.
  bool hasOwnRule =
      (adds || getKind() == ElementwiseKind::Mul) &&
      target.op(getDefaultOperator()).selector() == Selector::Rule;
  bool scalarNeedsAlignment =
      llvm::any_of(getInputs(), isScalar) &&
      (!hasOwnRule || (adds && isScalar(getInputs()[0])));
  for (LayoutAttr blocking : broadcastLayouts(*this, target, dtype))
    if (bool padded = hasPadding(dimsOf(getResult()), blocking);
        !padded || !scalarNeedsAlignment)
      addBlockedRows(*this, rows, blocking, padded);
  if (hasOwnRule)
    addMixedRows(*this, rows, dtype);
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
  for (auto [name, input] : llvm::zip_equal(info.inputs, getInputs())) {
    call.input(name, input);
    // CANN takes the row-major operand of a mixed row only as a vector.
    if (TensorDescAttr &desc = call.inputs.back().tensors[0].desc;
        blockingOf(getResult()) && !blockingOf(input) &&
        isAlignedRow(input, getResult()))
      desc = withShape(desc, dimsOf(input).back());
  }
  for (auto [name, value] :
       llvm::zip_equal(info.params, getParams().value_or(ArrayRef<float>())))
    call.floatAttr(name, value);
  return call.output(info.output, getResult());
}

FailureOr<Dims> CastOp::inferResultShape(unsigned) {
  return Dims(dimsOf(getInput()));
}

// The model asked for these types, so the precision mode does not change them.
Rows CastOp::getRows(const Target &target, DataType) {
  DataType from = dataTypeOf(getInput()), to = dataTypeOf(getResult());
  const OpInfo &info = target.op("Cast");
  if (!info.hasAiCoreKernel({{from}}, {to}))
    return {};
  Rows rows = {Row{Engine::AiCore, "Cast", {{from}}, {{to}}}};
  if (target.chip().c0(from) != target.chip().c0(to))
    return rows;
  for (LayoutAttr blocking : broadcastLayouts(
           *this, target, bitWidth(from) < bitWidth(to) ? from : to)) {
    Format format = blocking.getValue().storage;
    if (!info.hasAiCoreKernel({{from, format}}, {to, format}))
      continue;
    for (Padding padding : {Padding::Zero, Padding::Anything})
      rows.push_back({Engine::AiCore,
                      "Cast",
                      {{from, blocking, padding}},
                      {{to, blocking, padding}}});
  }
  return rows;
}

StringRef CastOp::getDefaultOperator() { return "Cast"; }

FusionPattern CastOp::getFusionPattern() { return FusionPattern::ElemWise; }

OperatorCall CastOp::getCall(StringRef) {
  return OperatorCall(getContext())
      .input("x", getInput())
      .output("y", getResult())
      .intAttr("dst_type", static_cast<int64_t>(dataTypeOf(getResult())));
}

LogicalResult CastOp::verify() {
  if (getSaturate() && (!isa_and_present<DeferredOp>((*this)->getParentOp()) ||
                        !getType().getElementType().isF16()))
    return emitOpError("can saturate only to f16, in a tbe.deferred");
  return success();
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
