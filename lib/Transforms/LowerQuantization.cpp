#include "Analysis/Stages.h"
#include "Constants.h"
#include "tbe/Layout/Cast.h"
#include "tbe/Transforms/Passes.h"

#include <bit>

namespace tbe {
#define GEN_PASS_DEF_LOWERQUANTIZATIONPASS
#include "tbe/Transforms/Passes.h.inc"
} // namespace tbe

using namespace mlir;
using namespace tbe;
using enum ElementwiseKind;

/// What to subtract from an 8-bit value to make it an i8.
static double biasOf(Value quantized) {
  return dataTypeOf(quantized) == DataType::UInt8 ? 128 : 0;
}

/// The elements of a constant, repeated to `count` if it has just one. Empty
/// for another count, or a value that is no constant.
static std::vector<double> readConstant(Value value, int64_t count) {
  if (!isConstant(value) || blockingOf(value))
    return {};
  std::vector<double> values(ShapedType::getNumElements(dimsOf(value)));
  if (values.size() != 1 && std::ssize(values) != count)
    return {};
  FailureOr<ConstantBytes> stored = evaluateConstant(value);
  if (failed(stored))
    return {};
  castElements(dataTypeOf(value), stored->bytes.data(), DataType::Float64,
               values.data(), std::ssize(values));
  values.resize(count, double{values[0]});
  return values;
}

namespace {
class Lowering {
public:
  Lowering(MLIRContext *context, bool keepFloat32)
      : builder(UnknownLoc::get(context), context), keepFloat32(keepFloat32) {}

  /// Replaces a tbe.quantize or a tbe.dequantize by arithmetic.
  void expand(Operation *op);
  void formIntegerProduct(WeightedOpInterface op);

private:
  Value apply(ElementwiseKind kind, ValueRange operands) {
    return createElementwise(builder, builder.getLoc(), kind, operands);
  }
  Value cast(Value value, Type type) {
    return createCast(builder, builder.getLoc(), value, type);
  }
  Value wide(Value value) { return cast(value, builder.getF32Type()); }
  Value scalar(double value, Type type) {
    return createScalar(builder, builder.getLoc(), type, value);
  }
  template <typename Op, typename... Arguments>
  Value create(Value like, Type element, const Arguments &...arguments) {
    return Op::create(builder, getTensorType(sizesOf(like), element),
                      arguments..., KernelAttr());
  }

  Value along(ArrayRef<double> values, Type element, size_t rank, int64_t axis);
  Value levelsOf(Value quantized);
  Value toInt8(Value quantized);
  Value rescale(Value sums, ArrayRef<double> scales, int64_t axis,
                Type element);

  ImplicitLocOpBuilder builder;
  bool keepFloat32;
};
} // namespace

/// A constant that broadcasts along `axis` of a tensor of `rank`.
Value Lowering::along(ArrayRef<double> values, Type element, size_t rank,
                      int64_t axis) {
  Dims dims(rank, 1);
  dims[axis] = std::ssize(values);
  auto type = RankedTensorType::get(dims, builder.getF64Type());
  return cast(ConstantOp::create(builder, DenseElementsAttr::get(type, values)),
              element);
}

/// The integers as floats. Those that a tbe.quantize makes never become
/// integers.
Value Lowering::levelsOf(Value quantized) {
  auto op = quantized.getDefiningOp<QuantizeOp>();
  if (!op)
    return wide(quantized);
  DataType dtype = dataTypeOf(quantized);
  double count = std::ldexp(1, static_cast<int>(bitWidth(dtype)));
  double least = kindOf(dtype) == DataTypeKind::Signed ? -count / 2 : 0;
  Type f32 = builder.getF32Type();
  Value steps =
      apply(Round, apply(Div, {wide(op.getInput()), wide(op.getScale())}));
  return apply(Clip, {apply(Add, {steps, wide(op.getZeroPoint())}),
                      scalar(least, f32), scalar(least + count - 1, f32)});
}

void Lowering::expand(Operation *op) {
  builder.setInsertionPoint(op);
  builder.setLoc(op->getLoc());
  Value result = op->getResult(0);
  if (!result.use_empty()) {
    Value exact = isa<QuantizeOp>(op)
                      ? levelsOf(result)
                      : apply(Mul, {apply(Sub, {levelsOf(op->getOperand(0)),
                                                wide(op->getOperand(2))}),
                                    wide(op->getOperand(1))});
    Value replacement = cast(exact, getElementTypeOrSelf(result));
    replacement.setType(result.getType());
    result.replaceAllUsesWith(replacement);
  }
  op->erase();
}

Value Lowering::toInt8(Value quantized) {
  Type i8 = builder.getI8Type();
  if (auto op = quantized.getDefiningOp<QuantizeOp>(); op && !keepFloat32) {
    std::vector<double> scale = readConstant(op.getScale(), 1),
                        zero = readConstant(op.getZeroPoint(), 1);
    builder.setLoc(op.getLoc());
    if (!scale.empty() && !zero.empty())
      return create<AscendQuantOp>(
          quantized, i8, op.getInput(),
          APFloat(static_cast<float>(1 / scale[0])),
          APFloat(static_cast<float>(zero[0] - biasOf(quantized))));
  }
  if (biasOf(quantized) == 0)
    return quantized;
  return cast(apply(Sub, {levelsOf(quantized),
                          scalar(biasOf(quantized), builder.getF32Type())}),
              i8);
}

Value Lowering::rescale(Value sums, ArrayRef<double> scales, int64_t axis,
                        Type element) {
  if (keepFloat32)
    return cast(apply(Mul, {wide(sums), along(scales, builder.getF32Type(),
                                              dimsOf(sums).size(), axis)}),
                element);
  auto bits = llvm::map_to_vector(scales, [](double scale) -> double {
    return std::bit_cast<uint32_t>(static_cast<float>(scale));
  });
  return create<AscendDequantOp>(
      sums, element, sums,
      along(bits, builder.getIntegerType(64, /*isSigned=*/false), 4, 1), axis);
}

/// Whether `parameter` is the same along all of `weights` but `axis`.
static bool followsAxis(Value parameter, Value weights, int64_t axis) {
  ArrayRef<int64_t> dims = dimsOf(parameter);
  int64_t own = axis - (std::ssize(dimsOf(weights)) - std::ssize(dims));
  return isConstant(parameter) &&
         ShapedType::getNumElements(dims) == (own < 0 ? 1 : dims[own]);
}

void Lowering::formIntegerProduct(WeightedOpInterface op) {
  auto x = op->getOperand(0).getDefiningOp<DequantizeOp>(),
       w = op->getOperand(1).getDefiningOp<DequantizeOp>();
  auto matmul = dyn_cast<MatMulOp>(*op);
  if (!x || !w || !isUndecided(mlir::cast<KernelOpInterface>(*op)) ||
      !isConstant(w.getInput()) || bitWidth(dataTypeOf(x.getInput())) != 8 ||
      bitWidth(dataTypeOf(w.getInput())) != 8 ||
      (matmul && dimsOf(w).size() != 2))
    return;
  int64_t axis = op.getWeightChannelAxis(), channels = dimsOf(w)[axis];
  if (!followsAxis(w.getScale(), w, axis) ||
      !followsAxis(w.getZeroPoint(), w, axis))
    return;
  std::vector<double> xScale = readConstant(x.getScale(), 1),
                      xZero = readConstant(x.getZeroPoint(), 1),
                      scales = readConstant(w.getScale(), channels),
                      zeros = readConstant(w.getZeroPoint(), channels),
                      bias = op->getNumOperands() > 2
                                 ? readConstant(op->getOperand(2), channels)
                                 : std::vector<double>(channels);
  if (xScale.empty() || xZero.empty() || scales.empty() || zeros.empty() ||
      bias.empty())
    return;
  // What of a float bias lies between two multiples of the scale.
  std::vector<double> rests = bias;
  for (auto [scale, zero, sum, rest] :
       llvm::zip_equal(scales, zeros, bias, rests)) {
    scale *= xScale[0];
    zero -= biasOf(w.getInput());
    sum = std::nearbyint(sum / scale);
    // A bias of integers misses its multiple only by float32's rounding.
    rest = std::abs(rest - sum * scale) > 0x1p-21 * std::abs(rest)
               ? rest - sum * scale
               : 0;
    // Half of the accumulator is left for the products.
    if (std::isnan(sum) || std::abs(sum) > 1 << 30)
      return;
  }

  builder.setInsertionPoint(op);
  builder.setLoc(x.getLoc());
  Value input = toInt8(x.getInput());
  builder.setLoc(op->getLoc());
  Type i8 = builder.getI8Type(), i32 = builder.getI32Type();
  double pad = xZero[0] - biasOf(x.getInput());
  Value weights = toInt8(w.getInput());
  if (matmul && axis == 0) {
    weights = TransposeOp::create(
        builder, RankedTensorType::get({dimsOf(w)[1], channels}, i8), weights,
        Dims{1, 0}, KernelAttr());
    axis = 1;
  }
  size_t rank = dimsOf(w).size();
  auto multiply = [&](Value filter, Value addend) {
    Operation *product = builder.clone(*op);
    product->setOperands({input, filter});
    if (addend)
      mlir::cast<WeightedOpInterface>(product).getBiasMutable().assign(addend);
    if (matmul)
      mlir::cast<MatMulOp>(product).setTransposeRhs(false);
    else if (pad != 0)
      mlir::cast<ConvOp>(product).setPadValue(static_cast<int64_t>(pad));
    product->getResult(0).setType(
        getTensorType(sizesOf(op->getResult(0)), i32));
    return product->getResult(0);
  };

  // sum((x - pad) * (w - zero)) = sum(x * w) - sum(x * zero) - pad * sum(w -
  // zero)
  Dims others = llvm::to_vector(llvm::seq<int64_t>(rank));
  others.erase(others.begin() + axis);
  Value zero = along(zeros, i32, rank, axis);
  Value total = create<ReduceOp>(zero, i32, ReduceKind::Sum,
                                 apply(Sub, {cast(weights, i32), zero}),
                                 ArrayRef(others));
  Value correction =
      apply(Mul, {createReshape(builder, op->getLoc(), total, Size(channels)),
                  scalar(pad, i32)});
  Value sums =
      multiply(weights, apply(Sub, {along(bias, i32, 1, 0), correction}));
  if (llvm::any_of(zeros, [](double value) { return value != 0; }))
    sums = apply(
        Sub,
        {sums, multiply(create<ExpandOp>(weights, i8, cast(zero, i8)), {})});
  Type element = getElementTypeOrSelf(op->getResult(0));
  Value result = rescale(sums, scales, op.getChannelAxis(), element);
  if (llvm::any_of(rests, [](double value) { return value != 0; }))
    result = apply(Add, {result, along(rests, element, dimsOf(result).size(),
                                       op.getChannelAxis())});
  op->getResult(0).replaceAllUsesWith(result);
  op->erase();
}

namespace {
struct LowerQuantizationPass
    : tbe::impl::LowerQuantizationPassBase<LowerQuantizationPass> {
  using Base::Base;

  /// Users go first, so that they still see the ops that they read.
  LogicalResult expandAll(Lowering &lowering,
                          function_ref<bool(Operation *)> isChosen) {
    Block &block = getOperation().front();
    for (Operation *op :
         llvm::to_vector(llvm::make_pointer_range(llvm::reverse(block))))
      if (isa<QuantizeOp, DequantizeOp>(op) && hasKnownSizes(op) &&
          isChosen(op))
        lowering.expand(op);
    return foldConstants(block);
  }

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (!isGraph(function) || (function.getOps<QuantizeOp>().empty() &&
                               function.getOps<DequantizeOp>().empty()))
      return markAllAnalysesPreserved();
    Lowering lowering(&getContext(), keepFloat32);
    // Weights that the model quantises itself, and biases, become constants.
    auto isBiasOrWeight = [](Operation *op) {
      return isConstant(op->getOperand(0)) &&
             (isa<QuantizeOp>(op) ||
              dataTypeOf(op->getOperand(0)) == DataType::Int32);
    };
    if (failed(foldConstants(function.front())) ||
        failed(expandAll(lowering, isBiasOrWeight)))
      return signalPassFailure();
    FailureOr<Target> target = lookupTarget(function);
    if (failed(target))
      return signalPassFailure();
    using enum Format;
    if (target->allows(kGeBackend) &&
        (keepFloat32 || target->op("AscendDequant")
                            .hasAiCoreKernel({{DataType::Int32, NC1HWC0},
                                              {DataType::UInt64, NC1HWC0}},
                                             {DataType::Float16, NC1HWC0})))
      for (WeightedOpInterface op :
           llvm::to_vector(function.getOps<WeightedOpInterface>()))
        lowering.formIntegerProduct(op);
    if (failed(expandAll(lowering, [](Operation *) { return true; })))
      signalPassFailure();
  }
};
} // namespace
