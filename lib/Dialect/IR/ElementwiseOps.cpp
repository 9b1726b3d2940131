// tbe.elementwise, tbe.cast and tbe.batch_norm.

#include "RowBuilder.h"
#include "ShapeRules.h"

#include "ElementwiseKinds.h"
#include <cmath>

using namespace mlir;
using namespace tbe;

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
  bool selects = getKind() == ElementwiseKind::Select;
  Type element = getElementTypeOrSelf(getInputs().back()),
       flag = IntegerType::get(getContext(), 1);
  bool isFloat = isa<FloatType>(element), isBool = element == flag;
  if ((info.domain == Domain::Floats && !isFloat) ||
      (info.domain == Domain::Numbers && isBool) ||
      (info.domain == Domain::Integers && (isFloat || isBool)) ||
      (info.domain == Domain::Bools && !isBool))
    return emitOpError() << name << " does not take " << element;
  for (auto [index, input] : llvm::enumerate(getInputs()))
    if (Type wanted = selects && index == 0 ? flag : element;
        getElementTypeOrSelf(input) != wanted)
      return emitOpError() << name << " needs elements of " << wanted
                           << " in operand " << index << ", not "
                           << getElementTypeOrSelf(input);
  if (Type wanted = resultElement(getKind(), element);
      getType().getElementType() != wanted)
    return emitOpError() << name << " gives elements of " << wanted << ", not "
                         << getType().getElementType();
  return success();
}

Type ElementwiseOp::resultElement(ElementwiseKind kind, Type last) {
  return infoOf(kind).padding == PaddingRule::Unblocked &&
                 kind != ElementwiseKind::Select
             ? IntegerType::get(last.getContext(), 1)
             : last;
}

FailureOr<Sizes> ElementwiseOp::inferResultShape(unsigned,
                                                 Conditions &conditions) {
  FailureOr<Sizes> sizes = Sizes();
  for (Value input : getInputs())
    if (succeeded(sizes))
      sizes = broadcastSizes(*this, Sizes(*sizes), sizesOf(input), conditions);
  return sizes;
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
  Sizes sizes = sizesOf(value), whole = sizesOf(matrix);
  return whole.size() >= 2 && !sizes.empty() && sizes != whole &&
         sizes.back() == whole.back() && sizes.back().isMultipleOf(16) &&
         product(sizes) == sizes.back();
}

/// Add and Mul can apply a row-major vector to FRACTAL_NZ.
static void addMixedRows(ElementwiseOp op, RowBuilder &rows, DataType dtype) {
  for (unsigned matrix : {0, 1}) {
    if (bitWidth(dtype) != 16 ||
        sizesOf(op.getOperand(matrix)) != sizesOf(op.getResult()) ||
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
  if (infoOf(getKind()).padding == PaddingRule::Unblocked)
    return rowMajorRows(*this, target, dtype);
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
    if (bool padded = hasPadding(sizesOf(getResult()), blocking);
        !padded || !scalarNeedsAlignment)
      addBlockedRows(*this, rows, blocking, padded);
  if (hasOwnRule)
    addMixedRows(*this, rows, dtype);
  rows.addRowMajor(getDefaultOperator());
  return rows.take();
}

StringRef ElementwiseOp::getDefaultOperator() {
  // CANN's Div rounds integers down.
  if (getKind() == ElementwiseKind::Div &&
      !isa<FloatType>(getType().getElementType()))
    return "TruncateDiv";
  return infoOf(getKind()).type;
}

FusionPattern ElementwiseOp::getFusionPattern() {
  if (getKind() == ElementwiseKind::Identity)
    return FusionPattern::Opaque;
  bool broadcasts = llvm::any_of(getInputs(), [&](Value input) {
    return input.getType() != getType() &&
           sizesOf(input) != sizesOf(getResult());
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
      desc = withShape(desc, sizesOf(input).back());
  }
  for (auto [name, value] :
       llvm::zip_equal(info.params, getParams().value_or(ArrayRef<float>())))
    call.floatAttr(name, value);
  if (getKind() == ElementwiseKind::Gelu)
    call.stringAttr("approximate", "none");
  // In a fused kernel, CANN has no defaults for these.
  if (getKind() == ElementwiseKind::Elu)
    call.floatAttr("scale", 1).floatAttr("input_scale", 1);
  return call.output(info.output, getResult());
}

FailureOr<Sizes> CastOp::inferResultShape(unsigned, Conditions &) {
  return sizesOf(getInput());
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

FailureOr<Sizes> BatchNormOp::inferResultShape(unsigned,
                                               Conditions &conditions) {
  FailureOr<Sizes> sizes = sizesWithAxis(*this, getInput(), 1);
  for (Value parameter : getOperands().drop_front())
    if (succeeded(sizes) &&
        !conditions.equal(sizesOf(parameter), ArrayRef((*sizes)[1])))
      return emitOpError("has a parameter of shape ")
             << spell(parameter) << " for the input " << spell(*sizes);
  return sizes;
}
