// Elementwise kernels. Like TBE's, they see only storage shapes, so they
// compute on padding too.

#include "Operands.h"

#include <algorithm>
#include <cmath>

using namespace tbe;
using namespace tbe::kernels;

/// The storage shape of an input. A row-major vector beside FRACTAL_NZ is read
/// as one row of tiles.
static Shape shapeOf(const Call &call, size_t index) {
  const Shape &shape = call.input(index).storageShape;
  const Layout &output = call.output().layout;
  if (output.storage != Format::FRACTAL_NZ || shape.size() != 1 || !output.c0 ||
      shape[0] % *output.c0 != 0)
    return shape;
  return {shape[0] / *output.c0, 1, 1, *output.c0};
}

static absl::Status checkBroadcast(const Call &call) {
  Shape shape;
  for (size_t i = 0; i < call.numInputs(); ++i) {
    TBE_REQUIRE(call.input(i).dtype == call.output().dtype, "input ", i, " is ",
                call.input(i).dtype, ", but the output is ",
                call.output().dtype);
    TBE_ASSIGN_OR_RETURN(shape, broadcastShapes(shape, shapeOf(call, i)));
  }
  const Shape &output = call.output().storageShape;
  // CANN stores a scalar as [1].
  TBE_REQUIRE(shape == output ||
                  (numElements(shape) == 1 && numElements(output) == 1),
              "the output is stored as ", stringifyShape(output),
              ", but the inputs give ", stringifyShape(shape));
  return absl::OkStatus();
}

template <typename T, size_t... Index>
static void apply(const Call &call, const KernelBuffers &data, auto function,
                  std::index_sequence<Index...>) {
  std::vector<T> inputs[] = {
      broadcast(loadStored<T>(call.input(Index), data.inputs[Index]),
                shapeOf(call, Index), call.output().storageShape)...};
  for (size_t i = 0, end = inputs[0].size(); i < end; ++i)
    inputs[0][i] = static_cast<T>(function(inputs[Index][i]...));
  storeStored(call.output(), inputs[0], data.outputs[0]);
}

/// `configure` turns the call's attributes into a function of elements.
template <size_t Arity>
static Prototype configured(std::string_view type,
                            std::vector<AttributeSpec> attributes,
                            auto configure) {
  auto build = [configure](const Call &call) -> absl::StatusOr<Kernel> {
    TBE_RETURN_IF_ERROR(checkBroadcast(call));
    return [&call, function = configure(call)](const KernelBuffers &data) {
      withComputeType(call.output().dtype, [&]<typename T>(T) {
        apply<T>(call, data, function, std::make_index_sequence<Arity>());
      });
      return absl::OkStatus();
    };
  };
  return {type,
          Arity,
          Arity,
          std::move(attributes),
          anyFormat(),
          build,
          /*worksInPlace=*/true};
}

template <size_t Arity>
static Prototype plain(std::string_view type, auto function) {
  return configured<Arity>(type, {}, [=](const Call &) { return function; });
}

/// The larger and the smaller, with NaN if either is.
template <typename T>
static T larger(T a, T b) {
  return a < b || std::isnan(b) ? b : a;
}
template <typename T>
static T smaller(T a, T b) {
  return b < a || std::isnan(b) ? b : a;
}
template <typename T>
static T clip(T x, std::type_identity_t<T> low, std::type_identity_t<T> high) {
  return smaller(larger(x, low), high);
}

/// Integers as unsigned, so that overflow wraps.
template <typename T>
static auto wrapping(T x) {
  if constexpr (std::is_integral_v<T>)
    return static_cast<uint64_t>(x);
  else
    return x;
}

template <typename T>
static auto divide(T a, T b) {
  // These two divisors trap.
  if constexpr (std::is_integral_v<T>)
    return b == 0 || b == -1 ? wrapping(a) * wrapping(b) : wrapping(a / b);
  else
    return a / b;
}

void kernels::addElementwiseKernels(Registry &registry) {
  registry.insert(
      registry.end(),
      {plain<1>("Abs",
                [](auto x) { return x <= 0 ? 0 - wrapping(x) : wrapping(x); }),
       plain<1>("Erf", [](auto x) { return std::erf(x); }),
       plain<1>("Exp", [](auto x) { return std::exp(x); }),
       plain<1>("HardSwish", [](auto x) { return x * clip(x + 3, 0, 6) / 6; }),
       plain<1>("Log", [](auto x) { return std::log(x); }),
       plain<1>("Neg", [](auto x) { return -wrapping(x); }),
       plain<1>("Relu", [](auto x) { return larger(x, {}); }),
       plain<1>("Relu6", [](auto x) { return clip(x, 0, 6); }),
       plain<1>("Sigmoid", [](auto x) { return 1 / (1 + std::exp(-x)); }),
       plain<1>("Sqrt", [](auto x) { return std::sqrt(x); }),
       plain<1>("Tanh", [](auto x) { return std::tanh(x); }),
       configured<1>("LeakyRelu", {{"negative_slope", 0.0F}},
                     [](const Call &call) {
                       return [slope = call.get<float>("negative_slope")](
                                  auto x) { return x < 0 ? x * slope : x; };
                     }),
       configured<1>("HardSigmoid", {{"alpha", 1.0F / 6}, {"beta", 0.5F}},
                     [](const Call &call) {
                       return [alpha = call.get<float>("alpha"),
                               beta = call.get<float>("beta")](auto x) {
                         return clip(alpha * x + beta, 0, 1);
                       };
                     }),
       plain<2>("Add",
                [](auto a, auto b) { return wrapping(a) + wrapping(b); }),
       plain<2>("Sub",
                [](auto a, auto b) { return wrapping(a) - wrapping(b); }),
       plain<2>("Mul",
                [](auto a, auto b) { return wrapping(a) * wrapping(b); }),
       plain<2>("Div", [](auto a, auto b) { return divide(a, b); }),
       plain<2>("RealDiv", [](auto a, auto b) { return divide(a, b); }),
       plain<2>("Maximum", [](auto a, auto b) { return larger(a, b); }),
       plain<2>("Minimum", [](auto a, auto b) { return smaller(a, b); }),
       plain<2>("Pow", [](auto a, auto b) { return std::pow(a, b); }),
       plain<3>("ClipByValue", [](auto x, auto low, auto high) {
         return clip(x, low, high);
       })});
}
