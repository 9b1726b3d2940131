// Elementwise operators and casts.

#include "Broadcasting.h"
#include "Node.h"

#include <numbers>

using namespace mlir;
using namespace tbe;
using namespace tbe::onnx_import;
using enum ElementwiseKind;

/// Before opset 7, an attribute could place the second operand among the dims.
static Expr secondOperand(Node &node) {
  Expr b = node.input(1);
  if (node.opset >= 7 || !node.intAttr("broadcast", 0) || !node.has("axis"))
    return b;
  Sizes sizes = b.sizes();
  sizes.resize(std::max(b.rank(), node.input().rank() - node.axisAttr(0)), 1);
  return b.reshape(sizes);
}

/// Combines any number of inputs from left to right.
static Expr convertFolding(Node &node, ElementwiseKind kind) {
  Expr result = node.input();
  for (size_t index = 1; index < node.inputs.size(); ++index)
    result = applyBroadcasting(kind, {result, node.input(index)});
  return result;
}

static Value convertClip(Node &node) {
  Expr x = node.input();
  Value low = node.optionalInput(1), high = node.optionalInput(2);
  if (node.opset < 11) {
    low = node.has("min") ? x.like(node.floatAttr("min", 0)) : Value();
    high = node.has("max") ? x.like(node.floatAttr("max", 0)) : Value();
  }
  // Where the bounds cross, ONNX gives the upper one and CANN the lower.
  if (low && high)
    return x.apply(Clip, {Expr(node, low).apply(Minimum, high), high});
  return low || high ? x.apply(low ? Maximum : Minimum, low ? low : high) : x;
}

static Value convertPow(Node &node) {
  Expr x = node.input(), exponent = secondOperand(node);
  Type type = !isFloat(dataTypeOf(x)) && isFloat(dataTypeOf(exponent))
                  ? node.builder.getF64Type()
                  : x.element();
  return applyBroadcasting(Pow, {x.cast(type), exponent.cast(type)})
      .cast(x.element());
}

static Value convertPRelu(Node &node) {
  Expr x = node.input(), slope = node.input(1);
  // Before opset 7, a vector ran along the channels.
  if (Sizes sizes = slope.sizes();
      node.opset < 7 && slope.rank() == 1 && x.rank() > 2) {
    sizes.resize(x.rank() - 1, 1);
    slope = slope.reshape(sizes);
  }
  return x.apply(Relu) + x.apply(Minimum, x.like(0)) * slope;
}

static Value convertCast(Node &node, Type element) {
  // These two concern only 8-bit floats.
  node.has("saturate");
  node.has("round_mode");
  return node.input().cast(element);
}

static Value convertIsInf(Node &node) {
  Expr x = node.input();
  bool negative = node.intAttr("detect_negative", 1),
       positive = node.intAttr("detect_positive", 1);
  // Nothing equals NaN.
  return negative && positive ? x.apply(IsInf)
                              : x.apply(Equal, x.like(positive   ? INFINITY
                                                      : negative ? -INFINITY
                                                                 : NAN));
}

static Value convertShrink(Node &node) {
  Expr x = node.input();
  double bias = node.floatAttr("bias", 0),
         limit = node.floatAttr("lambd", 0.5F);
  Type element = x.element();
  if (!isa<FloatType>(element) && std::floor(bias) != bias)
    x = x.cast(node.builder.getF64Type());
  Expr upper =
      x.apply(Greater, x.like(limit)).apply(Select, {x - bias, x.like(0)});
  Expr result =
      -limit <= x.lowest()
          ? upper
          : x.apply(Less, x.like(-limit)).apply(Select, {x + bias, upper});
  return result.cast(element);
}

/// The choice that a string attribute makes, of which the first is the default.
static ElementwiseKind choose(Node &node, StringRef name, StringRef first,
                              ElementwiseKind a, StringRef second,
                              ElementwiseKind b) {
  std::string value = node.stringAttr(name, first);
  node.require(value == first || value == second,
               name + " '" + value + "' is unknown");
  return value == first ? a : b;
}

/// Spelled out, since not every chip has it. --tbe-recognize finds it.
static Expr exactGelu(Expr x) {
  return x * ((x * (1 / std::numbers::sqrt2)).apply(Erf) + 1) * 0.5;
}

static Expr withBias(Node &node) {
  return node.hasInput(1) ? node.input() + node.input(1) : node.input();
}

Expr onnx_import::applyFusedActivation(Expr x, ArrayRef<float> params) {
  std::string name = nodeOf(x).stringAttr("activation", "");
  if (name == "Clip" && params.size() == 2)
    return x.apply(Clip, {x.like(params[0]), x.like(params[1])});
  for (auto [kind, count] : {std::pair{Relu, 0U},
                             {Sigmoid, 0},
                             {Tanh, 0},
                             {LeakyRelu, 1},
                             {HardSigmoid, 2}})
    if (name == stringifyElementwiseKind(kind) && params.size() >= count)
      return x.apply(kind, {}, params.take_front(count));
  nodeOf(x).refuse("the activation '" + name + "' is not supported");
}

static void addActivations(Converters &converters) {
  auto add = [&](const char *name, Expr (*function)(Node &, Expr)) {
    converters[name] = {
        [=](Node &node) { return function(node, node.input()); }};
  };
  add("LeakyRelu", [](Node &node, Expr x) {
    return x.apply(LeakyRelu, {}, node.floatAttr("alpha", 0.01F));
  });
  add("Elu", [](Node &node, Expr x) {
    return x.apply(Elu, {}, node.floatAttr("alpha", 1));
  });
  add("Swish", [](Node &node, Expr x) {
    return x.apply(Swish, {}, node.floatAttr("alpha", 1));
  });
  add("HardSigmoid", [](Node &node, Expr x) {
    return x.apply(
        HardSigmoid, {},
        {node.floatAttr("alpha", 0.2F), node.floatAttr("beta", 0.5F)});
  });
  add("Selu", [](Node &node, Expr x) {
    return x.apply(Elu, {}, node.floatAttr("alpha", 1.6732632F)) *
           node.floatAttr("gamma", 1.050701F);
  });
  add("Celu", [](Node &node, Expr x) {
    double alpha = node.floatAttr("alpha", 1);
    return x.apply(Relu) +
           (((x / alpha).apply(Exp) - 1) * alpha).apply(Minimum, x.like(0));
  });
  add("Softsign", [](Node &, Expr x) { return x / (x.apply(Abs) + 1); });
  add("ThresholdedRelu", [](Node &node, Expr x) {
    return x.apply(Greater, x.like(node.floatAttr("alpha", 1)))
        .apply(Select, {x, x.like(0)});
  });
  add("Gelu", [](Node &node, Expr x) {
    return choose(node, "approximate", "none", Gelu, "tanh", GeluTanh) == Gelu
               ? exactGelu(x)
               : x.apply(GeluTanh);
  });
  add("com.microsoft.Gelu", [](Node &, Expr x) { return exactGelu(x); });
  add("com.microsoft.BiasGelu",
      [](Node &node, Expr) { return exactGelu(withBias(node)); });
  add("com.microsoft.FastGelu",
      [](Node &node, Expr) { return withBias(node).apply(GeluTanh); });
  add("com.microsoft.QuickGelu", [](Node &node, Expr x) {
    return x.apply(Swish, {}, node.floatAttr("alpha", 1.702F));
  });
}

void onnx_import::addMathConverters(Converters &converters) {
  auto unary = [&](StringRef name, ElementwiseKind kind) {
    converters[name.str()] = {
        [=](Node &node) { return node.input().apply(kind); }};
  };
  auto binary = [&](StringRef name, ElementwiseKind kind) {
    converters[name.str()] = {[=](Node &node) {
      return applyBroadcasting(kind, {node.input(), secondOperand(node)});
    }};
  };
  for (ElementwiseKind kind :
       {Abs,  Acos,     Acosh,      Asin, Asinh, Atan,      Atanh, Ceil,
        Cos,  Cosh,     Erf,        Exp,  Floor, HardSwish, Log,   Mish,
        Neg,  Not,      Reciprocal, Relu, Round, Sigmoid,   Sign,  Sin,
        Sinh, Softplus, Sqrt,       Tan,  Tanh})
    unary(stringifyElementwiseKind(kind), kind);
  for (ElementwiseKind kind : {Add, And, BitwiseAnd, BitwiseOr, BitwiseXor, Div,
                               Equal, Greater, Less, Mul, Or, Sub})
    binary(stringifyElementwiseKind(kind), kind);
  unary("BitwiseNot", Invert);
  unary("IsNaN", IsNan);
  binary("GreaterOrEqual", GreaterEqual);
  binary("LessOrEqual", LessEqual);
  binary("Xor", NotEqual);
  for (auto [name, kind] :
       {std::pair{"Max", Maximum}, {"Min", Minimum}, {"Sum", Add}})
    converters[name] = {[=](Node &node) { return convertFolding(node, kind); }};
  addActivations(converters);

  converters["BitShift"] = {[](Node &node) {
    return applyBroadcasting(
        choose(node, "direction", "LEFT", LeftShift, "RIGHT", RightShift),
        {node.input(), node.input(1)});
  }};
  converters["Cast"] = {
      [](Node &node) { return convertCast(node, node.typeAttr("to", {})); }};
  converters["CastLike"] = {
      [](Node &node) { return convertCast(node, node.input(1).element()); }};
  converters["Clip"] = {convertClip};
  converters["IsInf"] = {convertIsInf};
  converters["Mean"] = {[](Node &node) {
    return convertFolding(node, Add) / static_cast<double>(node.inputs.size());
  }};
  converters["Mod"] = {[](Node &node) {
    return applyBroadcasting(node.intAttr("fmod", 0) ? Mod : FloorMod,
                             {node.input(), node.input(1)});
  }};
  converters["Pow"] = {convertPow};
  converters["PRelu"] = {convertPRelu};
  converters["Shrink"] = {convertShrink};
  converters["Where"] = {[](Node &node) {
    return applyBroadcasting(Select,
                             {node.input(), node.input(1), node.input(2)});
  }};
}
