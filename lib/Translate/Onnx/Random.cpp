// Random numbers, from CANN's two generators.

#include "Node.h"

#include <bit>

using namespace mlir;
using namespace tbe;
using namespace tbe::onnx_import;
using enum ElementwiseKind;

/// In float32.
static Expr draw(Node &node, StringRef type, ArrayRef<Size> sizes) {
  ImplicitLocOpBuilder &builder = node.builder;
  Type real = builder.getF32Type();
  // To CANN, two seeds of 0 mean none.
  int64_t seed = std::bit_cast<uint32_t>(node.floatAttr("seed", 0)),
          isSeeded = node.has("seed");
  Size count = product(sizes);
  auto op = GenericOp::create(
      builder, TypeRange(node.typeOf(count, real)), type,
      ValueRange(node.ints(count, 1)),
      builder.getDictionaryAttr(
          {NamedAttribute("dtype", TypeAttr::get(real)),
           NamedAttribute("seed", builder.getI64IntegerAttr(seed)),
           NamedAttribute("seed2", builder.getI64IntegerAttr(isSeeded))}),
      nullptr, nullptr);
  return node(op.getResult(0)).reshape(sizes);
}

static Value convertRandom(Node &node, bool isNormal, bool isLike) {
  Sizes sizes =
      isLike ? node.input().sizes() : Sizes(ArrayRef(node.intsAttr("shape")));
  Type element = node.typeAttr("dtype", isLike ? node.input().element()
                                               : node.builder.getF32Type());
  node.require(isa<FloatType>(element), "it gives only floats");
  node.typeOf(sizes, element);
  double shift = node.floatAttr(isNormal ? "mean" : "low", 0),
         scale = isNormal ? node.floatAttr("scale", 1)
                          : node.floatAttr("high", 1) - shift;
  return (draw(node, isNormal ? "RandomStandardNormal" : "RandomUniform",
               sizes) *
              scale +
          shift)
      .cast(element);
}

static Value convertBernoulli(Node &node) {
  Expr chances = node.input();
  Expr drawn = draw(node, "RandomUniform", chances.sizes());
  return drawn.apply(Less, chances.cast(drawn.element()))
      .cast(node.typeAttr("dtype", chances.element()));
}

/// The class whose share of the running sum a uniform number falls into.
static Value convertMultinomial(Node &node) {
  Expr logits = node.input(0, 2).cast(node.builder.getF32Type());
  Expr weights = (logits - logits.reduce(ReduceKind::Max, 1)).apply(Exp);
  Expr ends = node.create<CumSumOp>(weights.element(), weights, 1, false, false)
                  .flatten(1, 1);
  Size last = logits.size(1) - 1;
  Expr drawn = draw(node, "RandomUniform",
                    {logits.size(0), node.countAttr("sample_size", 1), 1}) *
               ends.slice(2, last, 1);
  Type i32 = node.builder.getI32Type();
  return ends.slice(2, 0, last)
      .apply(LessEqual, drawn)
      .cast(i32)
      .reduce(ReduceKind::Sum, 2)
      .unflatten(2, {})
      .cast(node.typeAttr("dtype", i32));
}

void onnx_import::addRandomConverters(Converters &converters) {
  for (bool isNormal : {false, true})
    for (bool isLike : {false, true})
      converters[std::string(isNormal ? "RandomNormal" : "RandomUniform") +
                 (isLike ? "Like" : "")] = {
          [=](Node &node) { return convertRandom(node, isNormal, isLike); }};
  converters["Bernoulli"] = {convertBernoulli};
  converters["Multinomial"] = {convertMultinomial};
}
