#include "SpelledOps.h"

#include "Dialect/IR/Expr.h"

#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::ge;
using enum ElementwiseKind;

static constexpr char kOpKey[] = "_tbe_op", kInputsKey[] = "_tbe_op_inputs",
                      kOutputsKey[] = "_tbe_op_outputs",
                      kAttributePrefix[] = "_tbe_op_attr_";

static bool isSpelledOut(StringRef name) {
  return llvm::is_contained(
      {AddNormOp::getOperationName(), AttentionOp::getOperationName(),
       BatchNormOp::getOperationName(), DequantMatMulOp::getOperationName(),
       DequantizeOp::getOperationName(), QuantizeOp::getOperationName(),
       RotaryOp::getOperationName(), ShapeOp::getOperationName(),
       SwiGluOp::getOperationName()},
      name);
}

bool ge::isSpelledOut(Operation *op) {
  return ::isSpelledOut(op->getName().getStringRef());
}

static Expr spellBatchNorm(BatchNormOp op, ExprBuilder &b) {
  Expr x = b(op.getInput());
  Sizes channels(x.rank() - 1, 1);
  channels[0] = x.size(1);
  Type wide = x.like(0).atLeastFloat32().element();
  auto read = [&](Value vector) {
    return b(vector).cast(wide).reshape(channels);
  };
  Expr scale = read(op.getScale()) /
               (read(op.getVariance()) + op.getEpsilon().convertToDouble())
                   .apply(Sqrt),
       shift = read(op.getShift()) - read(op.getMean()) * scale,
       scaled = x * scale.cast(x.element());
  return scaled + shift.cast(x.element());
}

static Expr spellLinear(Operation *op, ExprBuilder &b) {
  auto read = [&](unsigned index) {
    return b(op->getOperand(index)).cast(b.builder.getF32Type());
  };
  Expr x = read(0), scale = read(1), zero = read(2),
       result = b(op->getResult(0));
  if (isa<DequantizeOp>(op))
    return ((x - zero) * scale).cast(result.element());
  double count = std::ldexp(1, static_cast<int>(bitWidth(dataTypeOf(result))));
  return ((x / scale).apply(Round) + zero)
      .apply(Clip,
             {x.like(result.lowest()), x.like(result.lowest() + count - 1)})
      .cast(result.element());
}

Decomposition ge::spellOut(Operation *op, Block &block) {
  auto kernel = dyn_cast<KernelOpInterface>(op);
  auto shape = dyn_cast<ShapeOp>(op);
  if (!hasStaticShapes(op) || (shape && !isStatic(shape.getValues())))
    return op->emitOpError(
        "needs static shapes to become a GE graph; give --input-shape");
  if (kernel && !isUndecided(kernel))
    return op->emitOpError(
        "is planned for another back end than GE's; export it before "
        "--tbe-infer-formats, or plan with backend=ge");
  ImplicitLocOpBuilder builder(op->getLoc(), op->getContext());
  builder.setInsertionPointToEnd(&block);
  ExprBuilder b(builder);
  Decomposition results = failure();
  if (shape)
    results = {{b.constant(DenseElementsAttr::get(
        cast<ShapedType>(shape.getType()),
        ArrayRef(llvm::map_to_vector(shape.getValues(),
                                     std::mem_fn(&Size::dim)))))}};
  else if (kernel)
    results = kernel.decompose(b);
  else if (auto norm = dyn_cast<BatchNormOp>(op))
    results = {{spellBatchNorm(norm, b)}};
  else
    results = {{spellLinear(op, b)}};
  if (failed(results))
    return op->emitOpError("cannot be spelled in GE's operators");
  for (auto [result, old] : llvm::zip_equal(*results, op->getResults()))
    result = b(result).reshape(sizesOf(old));
  if (b.hasFailed())
    return failure();
  return results;
}

void ge::writeNote(Operation *op, const SpelledEdges &edges, OpDef &last) {
  Attributes &note = *last.mutable_attr();
  note[kOpKey].set_s(op->getName().getStringRef().str());
  for (const std::string &edge : edges.inputs)
    note[kInputsKey].mutable_list()->add_s(edge);
  for (const std::string &edge : edges.outputs)
    note[kOutputsKey].mutable_list()->add_s(edge);
  for (NamedAttribute attribute : op->getAttrs()) {
    if (attribute.getNameDialect())
      continue;
    AttrDef &written = note[kAttributePrefix + attribute.getName().str()];
    llvm::TypeSwitch<Attribute>(attribute.getValue())
        .Case([&](UnitAttr) { written.set_b(true); })
        .Case([&](IntegerAttr number) { written.set_i(number.getInt()); })
        .Case([&](FloatAttr number) {
          written.set_f(number.getValue().convertToFloat());
        })
        .Case([&](DenseI32ArrayAttr counts) {
          for (int32_t count : counts.asArrayRef())
            written.mutable_list()->add_i(count);
        })
        .Case([&](SizesAttr sizes) {
          for (const Size &size : sizes.getValues())
            written.mutable_list()->add_i(size.dim());
        });
  }
}

static Attribute readNoted(const AttrDef &value, bool areSizes,
                           Builder &builder) {
  const auto &list = value.list().i();
  if (value.has_b())
    return builder.getUnitAttr();
  if (value.has_i())
    return builder.getI64IntegerAttr(value.i());
  if (value.has_f())
    return builder.getF32FloatAttr(value.f());
  if (areSizes)
    return SizesAttr::get(builder.getContext(),
                          Sizes(list.begin(), list.end()));
  return builder.getDenseI32ArrayAttr(
      SmallVector<int32_t>(list.begin(), list.end()));
}

LogicalResult ge::restoreOp(const OpDef &node, Location loc,
                            function_ref<Value(StringRef)> valueOf,
                            function_ref<void(Value, Value)> replace) {
  if (!node.attr().contains(kOpKey))
    return success();
  auto valuesOf = [&](StringRef key) {
    return llvm::map_to_vector(lookup(node.attr(), key).list().s(), valueOf);
  };
  StringRef name = lookup(node.attr(), kOpKey).s();
  SmallVector<Value> inputs = valuesOf(kInputsKey),
                     outputs = valuesOf(kOutputsKey);
  Value last = valueOf(node.name() + ":0");
  if (!::isSpelledOut(name) || !last || !last.getDefiningOp() ||
      outputs.empty() || llvm::is_contained(inputs, Value()) ||
      llvm::is_contained(outputs, Value()))
    return emitError(loc) << "the attribute " << kOpKey
                          << " does not fit this graph";

  OpBuilder builder(loc.getContext());
  builder.setInsertionPointAfterValue(last);
  NamedAttrList attributes;
  for (const auto &[key, value] : node.attr())
    if (StringRef own = key;
        own.consume_front(kAttributePrefix) && !own.empty())
      attributes.set(
          own, readNoted(value, name == ShapeOp::getOperationName(), builder));
  Operation *op =
      builder.create(loc, builder.getStringAttr(name), inputs,
                     ValueRange(outputs).getTypes(), attributes.getAttrs());
  if (failed(verify(op)))
    return failure();
  for (auto [old, result] : llvm::zip_equal(outputs, op->getResults()))
    replace(old, result);
  return success();
}
