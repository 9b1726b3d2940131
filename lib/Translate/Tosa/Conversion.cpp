#include "tbe/Translate/Tosa.h"

#include "Analysis/Stages.h"
#include "Converters.h"
#include "Idioms.h"
#include "tbe/Layout/Cast.h"
#include "tbe/Transforms/InputShapes.h"

#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::tosa_import;

Sizes Step::shape(unsigned index) {
  auto shape = operands[index].getDefiningOp<ShapeOp>();
  require(shape, "operand " + Twine(index) + " is no shape");
  return Sizes(shape.getValues());
}

double Step::number(unsigned index, StringRef what) {
  DenseElementsAttr value;
  require(matchPattern(operands[index], m_Constant(&value)) &&
              value.size() == 1,
          what + " must be one constant");
  double number = 0;
  castElements(dataTypeOf(operands[index]), toBytes(value).data(),
               DataType::Float64, &number, 1);
  return number;
}

void Step::refuse(const Twine &message) {
  ExprBuilder::refuse("cannot convert " + op->getName().getStringRef() + ": " +
                      message);
}

static bool isUsable(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  std::optional<DataType> dtype =
      tensor ? toDataType(tensor.getElementType()) : std::nullopt;
  return dtype && isCastable(*dtype);
}

static void checkTypes(Operation *op, Step &step) {
  for (Value value : llvm::concat<Value>(op->getOperands(), op->getResults())) {
    Type type = value.getType();
    step.require(!isa<UnrankedTensorType>(type),
                 "ranks must be known; run --tosa-infer-shapes");
    if (!isUsable(type) && !isa<tosa::shapeType>(type))
      step.refuse(llvm::formatv("the type {0} is not supported", type));
  }
}

static void checkResult(Value given, Type declared, Step &step) {
  auto tensor = dyn_cast<RankedTensorType>(declared);
  if (tensor &&
      (failed(verifyCompatibleShape(dimsOf(given), tensor.getShape())) ||
       getElementTypeOrSelf(given) != tensor.getElementType()))
    step.refuse(llvm::formatv("it gives {0} of {1}, but its type is {2}",
                              spell(sizesOf(given)),
                              getElementTypeOrSelf(given), declared));
}

namespace {
/// An op that cannot be converted leaves stand-ins, so that the conversion goes
/// on and reports the others too.
class ConvertOp : public ConversionPattern {
public:
  ConvertOp(MLIRContext *context, int64_t &refusals)
      : ConversionPattern(MatchAnyOpTypeTag(), /*benefit=*/1, context),
        refusals(refusals) {
    for (auto *add : {addArithmetic, addMovement, addWindows})
      add(converters);
  }

  LogicalResult
  matchAndRewrite(Operation *op, ArrayRef<Value> operands,
                  ConversionPatternRewriter &rewriter) const override {
    if (isa<func::ReturnOp>(op))
      rewriter.replaceOpWithNewOp<func::ReturnOp>(op, operands);
    else if (Value value = convert(op, operands, rewriter))
      rewriter.replaceOp(op, value);
    else
      rewriter.replaceOp(op, standIns(op, rewriter));
    return success();
  }

private:
  Value convert(Operation *op, ArrayRef<Value> operands,
                OpBuilder &rewriter) const try {
    ImplicitLocOpBuilder builder(op->getLoc(), rewriter);
    Step step(builder, op, operands);
    auto found = converters.byName.find(op->getName().getStringRef());
    step.require(found != converters.byName.end(),
                 "the tbe dialect has nothing for it");
    checkTypes(op, step);
    for (Value operand : operands) {
      // What follows from an earlier error is not another.
      if (operand.getDefiningOp<UnrealizedConversionCastOp>() &&
          !hasKnownSizes(operand.getType()))
        return {};
      step.require(hasKnownSizes(operand.getType()) && !blockingOf(operand),
                   "it needs row-major operands of known sizes");
    }
    Value value = found->second(op, step);
    checkResult(value, op->getResult(0).getType(), step);
    return value;
  } catch (const Refused &) {
    return {};
  }

  ValueRange standIns(Operation *op, OpBuilder &builder) const {
    std::string name = "refused" + std::to_string(++refusals);
    SmallVector<Type> types(op->getResultTypes());
    for (Type &type : types) {
      if (!isUsable(type))
        continue;
      Sizes sizes = sizesOf(type);
      for (Size &size : sizes)
        if (!size.isKnown())
          size = Size::symbol(name += "_", {});
      type = getTensorType(sizes, getElementTypeOrSelf(type));
    }
    return UnrealizedConversionCastOp::create(builder, op->getLoc(), types,
                                              ValueRange())
        .getResults();
  }

  Converters converters;
  int64_t &refusals;
};
} // namespace

static bool isTosa(Operation &op) {
  return isa_and_present<tosa::TosaDialect>(op.getDialect());
}

LogicalResult tbe::convertTosa(func::FuncOp function, bool recognizesIdioms) {
  if (llvm::none_of(function.getOps(), isTosa))
    return success();
  if (!function.getBody().hasOneBlock())
    return emitError(function.getLoc(), "control flow is not supported");
  // Each `?` becomes a symbol, of which the shape rules make formulas.
  if (failed(InputShapes().apply(function)))
    return failure();

  MLIRContext *context = function.getContext();
  ConversionTarget target(*context);
  target.addLegalDialect<TbeDialect>();
  target.addLegalOp<func::FuncOp, UnrealizedConversionCastOp>();
  target.addDynamicallyLegalOp<func::ReturnOp>(
      [old = &function.front().back()](Operation *op) { return op != old; });
  int64_t refusals = 0;
  RewritePatternSet patterns(context);
  patterns.add<ConvertOp>(context, refusals);
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::Never;
  if (failed(
          applyFullConversion(function, target, std::move(patterns), config)))
    return failure();
  retypeFunction(function);
  if (refusals != 0)
    return failure();
  for (ShapeOp shape : llvm::make_early_inc_range(function.getOps<ShapeOp>()))
    if (shape->use_empty())
      shape.erase();
  return recognizesIdioms ? recognizeIdioms(function) : success();
}

LogicalResult tbe::convertTosa(ModuleOp module) {
  bool converted = true;
  for (func::FuncOp function : module.getOps<func::FuncOp>())
    converted &= succeeded(convertTosa(function));
  return success(converted);
}

void tbe::registerTosaDialects(DialectRegistry &registry) {
  registry
      .insert<tosa::TosaDialect, quant::QuantDialect, tensor::TensorDialect>();
}

namespace {
struct ConvertTosaToTbePass
    : PassWrapper<ConvertTosaToTbePass, OperationPass<func::FuncOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ConvertTosaToTbePass)
  ConvertTosaToTbePass() = default;
  ConvertTosaToTbePass(const ConvertTosaToTbePass &other)
      : PassWrapper(other) {}

  StringRef getArgument() const override { return "convert-tosa-to-tbe"; }
  StringRef getDescription() const override {
    return "Turn a TOSA graph into a graph of the tbe dialect";
  }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<TbeDialect>();
  }
  void runOnOperation() override {
    if (failed(convertTosa(getOperation(), idioms)))
      signalPassFailure();
  }

  Option<bool> idioms{
      *this, "idioms", llvm::cl::init(true),
      llvm::cl::desc("Also recognise what TOSA spells out, such as a softmax")};
};
} // namespace

std::unique_ptr<Pass> tbe::createConvertTosaToTbePass() {
  return std::make_unique<ConvertTosaToTbePass>();
}
