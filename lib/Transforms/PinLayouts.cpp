#include "Analysis/Stages.h"
#include "tbe/Transforms/Passes.h"

#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringExtras.h"

namespace tbe {
#define GEN_PASS_DEF_PINLAYOUTSPASS
#include "tbe/Transforms/Passes.h.inc"
} // namespace tbe

using namespace mlir;
using namespace tbe;

/// Inputs and outputs win over nodes. A node stands for its last operator.
static llvm::StringMap<Value> namedValues(func::FuncOp function) {
  llvm::StringMap<Value> values;
  for (KernelOpInterface op : function.getOps<KernelOpInterface>())
    for (const std::string &name : sourceNames(op.getLoc()))
      values[name] = op->getResult(0);
  for (OpOperand &result : function.front().back().getOpOperands())
    values[outputName(function, result.getOperandNumber())] = result.get();
  for (BlockArgument input : function.getArguments())
    values[inputName(function, input.getArgNumber())] = input;
  return values;
}

static FailureOr<LayoutAttr> parseLayout(StringRef text, Value value,
                                         EmitErrorFn emitError) {
  auto [first, second] = text.split('/');
  std::optional<Format> storage = parseFormat(second.empty() ? first : second),
                        origin = parseFormat(first);
  if (!storage || !origin)
    return emitError() << "CANN has no format '" << (origin ? second : first)
                       << "'";
  if (second.empty() && !isOriginFormat(*storage))
    origin = storage == Format::FRACTAL_NZ ? Format::ND : Format::NCHW;
  Layout layout{*origin, *storage};
  if (takesC0(*storage))
    layout.c0 = Chip::usualC0(dataTypeOf(value));
  auto attribute = LayoutAttr::get(value.getContext(), layout);
  if (failed(verifyTensorType(
          getTensorType(sizesOf(value), getElementTypeOrSelf(value), attribute),
          emitError)))
    return failure();
  return attribute;
}

static LogicalResult pinLayouts(func::FuncOp function, StringRef pins) {
  if (failed(verifySizedGraph(function)))
    return failure();
  llvm::StringMap<Value> values = namedValues(function);
  DenseMap<Value, StringRef> earlier;
  DenseSet<StringRef> pinned;
  for (StringRef pin : llvm::split(pins, ';')) {
    pin = pin.trim();
    if (pin.empty())
      continue;
    auto [name, format] = pin.rsplit(':');
    Value value = values.lookup(name.trim());
    auto fail = [&] {
      return emitError(value ? value.getLoc() : function.getLoc())
             << "the pin '" << pin << "': ";
    };
    if (!pin.contains(':'))
      return fail() << "write it as name:FORMAT";
    if (!value || isConstant(value))
      return fail() << "it names no input, output or node that is left after "
                       "folding; an inner tensor goes by its node's name";
    FailureOr<LayoutAttr> layout = parseLayout(format, value, fail);
    if (failed(layout))
      return failure();
    LayoutAttr own = layoutOf(value.getType());
    if (own && own != *layout) {
      if (earlier.contains(value))
        return fail() << "it conflicts with the pin '" << earlier[value]
                      << "' on the same value";
      return fail() << "it conflicts with the model's own " << own;
    }
    earlier[value] = pin;
    value.setType(
        getTensorType(sizesOf(value), getElementTypeOrSelf(value), *layout));
    pinned.insert(name.trim());
  }
  // Only a pin on an output's own name changes what the caller gets.
  Block &body = function.front();
  OpBuilder builder(&body.back());
  for (auto [result, type] :
       llvm::zip_equal(body.back().getOpOperands(), function.getResultTypes()))
    if (Value value = result.get();
        blockingOf(value) && !layoutOf(type) &&
        !pinned.contains(outputName(function, result.getOperandNumber())))
      result.set(TransDataOp::create(builder, value.getLoc(), type, value,
                                     KernelAttr()));
  function.setType(FunctionType::get(function.getContext(),
                                     body.getArgumentTypes(),
                                     body.back().getOperandTypes()));
  // A conversion, a view or a group may rely on the layout that a value had.
  return verify(function);
}

namespace {
struct PinLayoutsPass : tbe::impl::PinLayoutsPassBase<PinLayoutsPass> {
  using Base::Base;

  void runOnOperation() override {
    if (isGraph(getOperation()) && failed(pinLayouts(getOperation(), pins)))
      signalPassFailure();
  }
};
} // namespace
