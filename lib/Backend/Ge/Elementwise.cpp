// Elementwise operators and casts in GE's terms.

#include "Dialect/IR/ElementwiseKinds.h"
#include "Operators.h"
#include "RowBuilder.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::ge;

namespace {
struct Prototype {
  ElementwiseKind kind;
  StringRef type;
  SmallVector<StringRef, 3> inputs = {"x"};
  SmallVector<StringRef, 2> params = {};
  StringRef output = "y";
};
} // namespace

static const Prototype &prototypeOf(ElementwiseKind kind) {
  using K = ElementwiseKind;
  static const SmallVector<StringRef, 3> two = {"x1", "x2"};
  // clang-format off
  static const Prototype prototypes[] = {
      {K::Identity,     "TensorMove"},
      {K::Abs,          "Abs"},
      {K::Acos,         "Acos"},
      {K::Acosh,        "Acosh"},
      {K::Asin,         "Asin"},
      {K::Asinh,        "Asinh"},
      {K::Atan,         "Atan"},
      {K::Atanh,        "Atanh"},
      {K::Ceil,         "Ceil"},
      {K::Cos,          "Cos"},
      {K::Cosh,         "Cosh"},
      {K::Elu,          "Elu", {"x"}, {"alpha"}},
      {K::Erf,          "Erf"},
      {K::Exp,          "Exp"},
      {K::Floor,        "Floor"},
      {K::Gelu,         "GeluV2"},
      {K::GeluTanh,     "Gelu"},
      {K::HardSigmoid,  "HardSigmoid", {"input_x"}, {"alpha", "beta"}, "output_y"},
      {K::HardSwish,    "HardSwish"},
      {K::LeakyRelu,    "LeakyRelu", {"x"}, {"negative_slope"}},
      {K::Log,          "Log"},
      {K::Mish,         "Mish"},
      {K::Neg,          "Neg"},
      {K::Reciprocal,   "Reciprocal"},
      {K::Relu,         "Relu"},
      {K::Relu6,        "Relu6"},
      {K::Round,        "Round"},
      {K::Sigmoid,      "Sigmoid"},
      {K::Sign,         "Sign"},
      {K::Sin,          "Sin"},
      {K::Sinh,         "Sinh"},
      {K::Softplus,     "Softplus"},
      {K::Sqrt,         "Sqrt"},
      {K::Swish,        "Swish", {"x"}, {"scale"}},
      {K::Tan,          "Tan"},
      {K::Tanh,         "Tanh"},
      {K::Add,          "Add", two},
      {K::Div,          "RealDiv", two},
      {K::FloorMod,     "FloorMod", two},
      {K::Maximum,      "Maximum", two},
      {K::Minimum,      "Minimum", two},
      {K::Mod,          "Mod", two},
      {K::Mul,          "Mul", two},
      {K::Pow,          "Pow", two},
      {K::Sub,          "Sub", two},
      {K::Clip,         "ClipByValue", {"x", "clip_value_min", "clip_value_max"}},
      {K::Invert,       "Invert"},
      {K::BitwiseAnd,   "BitwiseAnd", two},
      {K::BitwiseOr,    "BitwiseOr", two},
      {K::BitwiseXor,   "BitwiseXor", two},
      {K::LeftShift,    "LeftShift", {"x", "y"}, {}, "z"},
      {K::RightShift,   "RightShift", {"x", "y"}, {}, "z"},
      {K::Not,          "LogicalNot"},
      {K::And,          "LogicalAnd", two},
      {K::Or,           "LogicalOr", two},
      {K::IsInf,        "IsInf"},
      {K::IsNan,        "IsNan"},
      {K::Equal,        "Equal", two},
      {K::NotEqual,     "NotEqual", two},
      {K::Less,         "Less", two},
      {K::LessEqual,    "LessEqual", two},
      {K::Greater,      "Greater", two},
      {K::GreaterEqual, "GreaterEqual", two},
      {K::Select,       "SelectV2", {"condition", "then", "else"}, {}, "result"},
  };
  // clang-format on
  return *std::ranges::find(prototypes, kind, &Prototype::kind);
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
  case PaddingRule::Unblocked:
    break;
  }
  return Anything;
}

static PaddingRule ruleOf(ElementwiseOp op) {
  // A gentle slope makes nothing larger.
  if (op.getKind() == ElementwiseKind::LeakyRelu &&
      std::abs(op.getParamsAttr()[0]) <= 1)
    return PaddingRule::Keeps;
  return infoOf(op.getKind()).padding;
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
  Row *row = rows.add(ge::operatorOf(op), layouts, blocking);
  if (!row)
    return;
  for (auto [form, padding] : llvm::zip_equal(row->operands, chosen))
    form.padding = padding;
  row->results[0].padding = applyRule(ruleOf(op), row->operands);
}

/// Whether `value` is one number for each column of `matrix`, in whole tiles.
static bool isAlignedRow(Value value, Value matrix) {
  Sizes sizes = sizesOf(value), whole = sizesOf(matrix);
  return whole.size() >= 2 && !sizes.empty() && sizes != whole &&
         sizes.back() == whole.back() && sizes.back().isMultipleOf(16) &&
         product(sizes) == sizes.back();
}

/// Add and Mul can apply a row-major vector to FRACTAL_NZ.
static void addMixedRows(ElementwiseOp op, RowBuilder &rows) {
  for (unsigned matrix : {0, 1}) {
    if (!rows.wantsNz() ||
        sizesOf(op.getOperand(matrix)) != sizesOf(op.getResult()) ||
        !isAlignedRow(op.getOperand(1 - matrix), op.getResult()))
      continue;
    LayoutAttr layouts[2];
    layouts[matrix] = rows.nz();
    if (Row *row = rows.add(ge::operatorOf(op), layouts, rows.nz()))
      row->operands[matrix].padding = row->results[0].padding =
          Padding::Anything;
  }
}

static StringRef typeOf(ElementwiseOp op) {
  // CANN's Div rounds integers down.
  if (op.getKind() == ElementwiseKind::Div &&
      !isa<FloatType>(op.getType().getElementType()))
    return "TruncateDiv";
  return prototypeOf(op.getKind()).type;
}

static Rows rowsFor(ElementwiseOp op, const Target &target, DataType dtype) {
  if (infoOf(op.getKind()).padding == PaddingRule::Unblocked)
    return rowMajorRows(op, target, dtype);
  RowBuilder rows(op, target, dtype);
  bool adds = op.getKind() == ElementwiseKind::Add;
  // Only the rules of Add and Mul let a scalar meet padding.
  bool hasOwnRule = (adds || op.getKind() == ElementwiseKind::Mul) &&
                    target.op(typeOf(op)).selector() == Selector::Rule;
  bool scalarNeedsAlignment =
      llvm::any_of(op.getInputs(), isScalar) &&
      (!hasOwnRule || (adds && isScalar(op.getInputs()[0])));
  for (LayoutAttr blocking : broadcastLayouts(op, target, dtype))
    if (bool padded = hasPadding(sizesOf(op.getResult()), blocking);
        !padded || !scalarNeedsAlignment)
      addBlockedRows(op, rows, blocking, padded);
  if (hasOwnRule)
    addMixedRows(op, rows);
  rows.addRowMajor(typeOf(op));
  return rows.take();
}

static OperatorCall callFor(ElementwiseOp op, StringRef) {
  const Prototype &info = prototypeOf(op.getKind());
  OperatorCall call(op.getContext());
  for (auto [name, input] : llvm::zip_equal(info.inputs, op.getInputs())) {
    call.input(name, input);
    // CANN takes the row-major operand of a mixed row only as a vector.
    if (TensorDescAttr &desc = call.inputs.back().tensors[0].desc;
        blockingOf(op.getResult()) && !blockingOf(input) &&
        isAlignedRow(input, op.getResult()))
      desc = withShape(desc, sizesOf(input).back());
  }
  for (auto [name, value] :
       llvm::zip_equal(info.params, op.getParams().value_or(ArrayRef<float>())))
    call.floatAttr(name, value);
  if (op.getKind() == ElementwiseKind::Gelu)
    call.stringAttr("approximate", "none");
  // In a fused kernel, CANN has no defaults for these.
  if (op.getKind() == ElementwiseKind::Elu)
    call.floatAttr("scale", 1).floatAttr("input_scale", 1);
  return call.output(info.output, op.getResult());
}

static StringRef typeOf(CastOp) { return "Cast"; }

// The model asked for these types, so the precision mode does not change them.
static Rows rowsFor(CastOp op, const Target &target, DataType) {
  DataType from = dataTypeOf(op.getInput()), to = dataTypeOf(op.getResult());
  const OpInfo &info = target.op("Cast");
  if (!info.hasAiCoreKernel({{from}}, {to}))
    return {};
  Rows rows = {Row{Engine::AiCore, "Cast", {{from}}, {{to}}}};
  if (target.chip().c0(from) != target.chip().c0(to))
    return rows;
  for (LayoutAttr blocking : broadcastLayouts(
           op, target, bitWidth(from) < bitWidth(to) ? from : to)) {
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

static OperatorCall callFor(CastOp op, StringRef) {
  return OperatorCall(op.getContext())
      .input("x", op.getInput())
      .output("y", op.getResult())
      .intAttr("dst_type", static_cast<int64_t>(dataTypeOf(op.getResult())));
}

void ge::addElementwise(Registry &registry) {
  registry.add<ElementwiseOp>(typeOf, rowsFor, callFor);
  registry.add<CastOp>(typeOf, rowsFor, callFor);
}
