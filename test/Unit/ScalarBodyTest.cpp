// The scalar body of each elementwise kind, folded by upstream, against the
// host device's kernel.

#include "Dialect/IR/ElementwiseKinds.h"
#include "DialectFixture.h"
#include "Transforms/Constants.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;
using namespace tbe;

static double numberOf(Attribute scalar) {
  if (auto real = dyn_cast<FloatAttr>(scalar))
    return real.getValueAsDouble();
  APInt whole = cast<IntegerAttr>(scalar).getValue();
  return whole.roundToDouble(/*isSigned=*/whole.getBitWidth() > 1);
}

namespace {
class ScalarBody : public DialectFixture {
protected:
  /// Says whether there was a number to compare. Upstream folds no logarithm of
  /// a negative number, and so on.
  bool compare(ElementwiseKind kind, Type element, ArrayRef<double> numbers) {
    context.loadDialect<arith::ArithDialect>();
    OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
    auto builder = ImplicitLocOpBuilder::atBlockEnd(loc, module->getBody());
    builder.setInsertionPointToEnd(
        func::FuncOp::create(builder, "f", builder.getFunctionType({}, {}))
            .addEntryBlock());
    SmallVector<Value> tensors, scalars;
    for (double number : numbers.take_front(infoOf(kind).inputs)) {
      Type type = kind == ElementwiseKind::Select && tensors.empty()
                      ? builder.getI1Type()
                      : element;
      TypedAttr scalar =
          isa<FloatType>(type)
              ? TypedAttr(builder.getFloatAttr(type, number))
              : builder.getIntegerAttr(
                    type, type.isInteger(1) ? number > 0
                                            : static_cast<int64_t>(number));
      scalars.push_back(arith::ConstantOp::create(builder, scalar));
      tensors.push_back(ConstantOp::create(
          builder,
          DenseElementsAttr::get(RankedTensorType::get({1}, type), scalar)));
    }
    auto op = createElementwise(
                  builder, loc, kind, tensors,
                  ArrayRef({0.3F, 0.6F}).take_front(infoOf(kind).params))
                  .getDefiningOp<ElementwiseOp>();
    DenseElementsAttr kernel = evaluateIfSmall(op).value_or(nullptr);
    EXPECT_TRUE(kernel) << errors;
    auto exit =
        func::ReturnOp::create(builder, op.buildScalarBody(builder, scalars));
    EXPECT_TRUE(
        succeeded(applyPatternsGreedily(*module, RewritePatternSet(&context))));
    Attribute folded;
    if (!kernel || !matchPattern(exit.getOperand(0), m_Constant(&folded)))
      return false;
    double expected = numberOf(kernel.getValues<Attribute>()[0]);
    EXPECT_THAT(numberOf(folded),
                testing::NanSensitiveDoubleNear(
                    expected, std::isfinite(expected)
                                  ? 1e-5 * std::abs(expected) + 1e-7
                                  : 0))
        << testing::PrintToString(numbers);
    return true;
  }
};
} // namespace

TEST_F(ScalarBody, AgreesWithTheKernels) {
  using enum ElementwiseKind;
  Builder builder(&context);
  for (uint32_t number = 0; number <= getMaxEnumValForElementwiseKind();
       ++number) {
    auto kind = static_cast<ElementwiseKind>(number);
    SCOPED_TRACE(stringifyEnum(kind).str());
    Domain domain = infoOf(kind).domain;
    int compared = 0;
    if (domain != Domain::Integers && domain != Domain::Bools)
      for (double x : {-7.25, -2.5, -0.5, 0.0, 0.75, 1.5, 6.5})
        for (double y : {-2.0, 0.75})
          compared += compare(kind, builder.getF32Type(), {x, y, 3});
    // A negative shift or power means nothing.
    bool counts = kind == LeftShift || kind == RightShift || kind == Pow;
    if (domain != Domain::Floats)
      for (double x : {-7, 0, 2, 7})
        for (double y : {counts ? 3 : -3, 2})
          compared += compare(
              kind, builder.getIntegerType(domain == Domain::Bools ? 1 : 32),
              {x, y, 5});
    EXPECT_GE(compared, 4);
  }
}
